package inlay.proxy.flow;

import static java.util.Objects.requireNonNull;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Placeholder;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cdn.PageParts;
import inlay.proxy.http.Request;
import inlay.proxy.members.Member;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of filling one reader's page, with all its includes. It is written from whichever
 * thread an include completes on, and read once all have.
 */
final class RenderContext {
  private final Request request;
  private final boolean preview;
  private final long now;
  private volatile boolean hasPrivateInclude;
  private volatile List<CacheEntry> included = List.of();
  private int includes;
  private @Nullable Member member;
  private @Nullable PageParts parts;

  RenderContext(Request request, boolean preview, long now) {
    this.request = request;
    this.preview = preview;
    this.now = now;
  }

  /** For a group's page, which is private once it has the member's values. */
  void fillFor(Member reader) {
    member = reader;
  }

  /** The member's own content for a placeholder, if it is for that. */
  @Nullable Piece ownValue(Placeholder placeholder) {
    return member == null ? null : member.valueFor(placeholder);
  }

  /** Has what goes into the page recorded from now on, which only a site behind a CDN needs. */
  void trackParts(PageSource.Cached page) {
    parts = new PageParts();
    notePage(page);
  }

  PageParts parts() {
    return requireNonNull(parts);
  }

  void notePage(PageSource.Cached page) {
    if (parts != null) {
      parts.addPage(page.entry(), page.status());
    }
  }

  void noteFragment(Block block, BlockRef ref, Fragment fragment) {
    if (parts != null) {
      parts.addFragment(block, ref, fragment);
    }
  }

  void noteFailedInclude() {
    if (parts != null) {
      parts.addFailure();
    }
  }

  Request request() {
    return request;
  }

  boolean isPreview() {
    return preview;
  }

  long now() {
    return now;
  }

  /** Whether no cache may store the assembled page. */
  boolean isPrivate() {
    return member != null || hasPrivateInclude;
  }

  /** Whether an include was the reader's own, or failed. */
  boolean hasPrivateInclude() {
    return hasPrivateInclude;
  }

  void markPrivate() {
    hasPrivateInclude = true;
  }

  /** Notes a stored page whose pieces are in this one. */
  synchronized void include(CacheEntry entry) {
    included = Stream.concat(included.stream(), Stream.of(entry)).toList();
  }

  List<CacheEntry> included() {
    return included;
  }

  /** Counts one more include, and gives how many there have been. */
  synchronized int countInclude() {
    return ++includes;
  }
}
