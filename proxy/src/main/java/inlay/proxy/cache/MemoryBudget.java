package inlay.proxy.cache;

import inlay.blocks.store.FairShares;
import inlay.proxy.policy.MediaType;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Divides {@code pages.memory}: 85% for pages, 10% for hot copies and 5% for rendered fragments.
 * Pushed fragments may take as much again, and at least 8 MB, on top of the total.
 *
 * <p>Bodies in transit, which are being read whole or wait unstored for their reader, reserve
 * memory here. A sixth of the pages' share, up to 32 MB, is always set aside for them; what they
 * reserve beyond 32 MB is taken from that share for as long as it is needed. Text may reserve far
 * more than other files, so downloads cannot keep a page from being stored.
 */
public final class MemoryBudget {
  /** For bodies that the cache has dropped while slow clients are still receiving them. */
  public static final long FOR_SLOW_CLIENTS = 48 << 20;

  private static final long SET_ASIDE = 32 << 20;
  private static final long FOR_FILES = 24 << 20;
  private static final long LEAST_FOR_TEXT = 96 << 20;

  /** Text up to this size is never refused. */
  private static final long USUAL_PAGE = 256 << 10;

  private static final long RESIZE_STEP = 4 << 20;

  private final long total;
  private LongConsumer resizePages = bytes -> {};
  private volatile long reserved;

  // What other sites leave of the limits below.
  private long pagesAllowed = Long.MAX_VALUE;
  private volatile long textAllowed = LEAST_FOR_TEXT;
  private volatile long filesAllowed = FOR_FILES;

  public MemoryBudget(long total) {
    this.total = total;
  }

  public long total() {
    return total;
  }

  public long forHotCopies() {
    return total / 10;
  }

  public long forFragments() {
    return total / 20;
  }

  /** Shares the memory for pages, and for bodies in transit, with the node's other sites. */
  public void share(FairShares.Member shares, LongSupplier pageBytes) {
    shares.share(
        "pages", mostForPages(), () -> pageBytes.getAsLong() + borrowed(), this::allowPages);
    shares.share("text in transit", LEAST_FOR_TEXT, () -> reserved, limit -> textAllowed = limit);
    shares.share("files in transit", FOR_FILES, () -> reserved, limit -> filesAllowed = limit);
  }

  private synchronized void allowPages(long limit) {
    pagesAllowed = limit;
    resizePages.accept(forPages());
  }

  private long mostForPages() {
    long share = total - forHotCopies() - forFragments();
    return share - Math.min(share / 6, SET_ASIDE);
  }

  private long borrowed() {
    return Math.max(0, reserved - SET_ASIDE) / RESIZE_STEP * RESIZE_STEP;
  }

  synchronized long forPages() {
    long least = Math.min((total - forHotCopies() - forFragments()) / 4, pagesAllowed / 3);
    return Math.max(least, Math.min(mostForPages(), pagesAllowed) - borrowed());
  }

  synchronized void onPagesResized(LongConsumer listener) {
    resizePages = listener;
  }

  /** An empty reservation for a body of this type. */
  public Reservation reserve(MediaType type) {
    return type.isCompressible()
        ? new Reservation(
            () -> Math.max(textAllowed, Math.min(total / 2, pagesAllowed / 4 * 3)), USUAL_PAGE)
        : new Reservation(() -> filesAllowed, 0);
  }

  /** The memory of one body. Any thread may use it. */
  public final class Reservation {
    private final LongSupplier limitOfAll;
    private final long neverRefused;
    private long size;

    private Reservation(LongSupplier limitOfAll, long neverRefused) {
      this.limitOfAll = limitOfAll;
      this.neverRefused = neverRefused;
    }

    /** Gives false, and changes nothing, if there is no room. A body that is alone always fits. */
    public boolean resize(long wanted) {
      synchronized (MemoryBudget.this) {
        long others = reserved - size;
        if (wanted > Math.max(size, neverRefused)
            && others > 0
            && others + wanted > limitOfAll.getAsLong()) {
          return false;
        }
        long before = forPages();
        reserved = others + wanted;
        size = wanted;
        if (forPages() != before) {
          resizePages.accept(forPages());
        }
        return true;
      }
    }

    public void release() {
      resize(0);
    }
  }
}
