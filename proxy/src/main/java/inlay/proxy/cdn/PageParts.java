package inlay.proxy.cdn;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.http.CacheStatus;
import inlay.proxy.http.Outcome;
import java.util.ArrayList;
import java.util.List;

/**
 * What went into one response. Its tags at the CDN are those of all its parts, and its lifetime the
 * shortest of theirs. Parts are added from whichever thread they arrive on, and read once all have.
 */
public final class PageParts {
  record Shown(Block block, BlockRef ref, Fragment fragment) {}

  private final List<CacheEntry> pages = new ArrayList<>(1);
  private final List<Shown> fragments = new ArrayList<>(2);
  private boolean provisional;

  /** Adds the page itself, which comes first, or one of its includes. */
  public synchronized void addPage(CacheEntry page, CacheStatus status) {
    pages.add(page);
    provisional |= status.outcome() == Outcome.STALE;
  }

  public synchronized void addFragment(Block block, BlockRef ref, Fragment fragment) {
    fragments.add(new Shown(block, ref, fragment));
  }

  /** Notes that an include failed, so that something else stands in its place. */
  public synchronized void addFailure() {
    provisional = true;
  }

  synchronized List<CacheEntry> pages() {
    return List.copyOf(pages);
  }

  synchronized List<Shown> fragments() {
    return List.copyOf(fragments);
  }

  /** Whether a page was stale, or an include failed. */
  synchronized boolean isProvisional() {
    return provisional;
  }
}
