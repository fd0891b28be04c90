package inlay.proxy.purge;

import inlay.blocks.store.Purges.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * When one target was last purged hard, and last purged at all.
 *
 * @param news like {@code latest}, but leaving out purges that this node had heard before
 */
record PurgeTimes(long hard, long latest, long news) {
  static final PurgeTimes NEVER = new PurgeTimes(Long.MIN_VALUE, Long.MIN_VALUE, Long.MIN_VALUE);

  static PurgeTimes of(long mark, boolean soft, boolean repeat) {
    return new PurgeTimes(soft ? Long.MIN_VALUE : mark, mark, repeat ? Long.MIN_VALUE : mark);
  }

  /** Both histories in one, so that a soft purge never hides a hard one before it. */
  PurgeTimes and(@Nullable PurgeTimes other) {
    return other == null
        ? this
        : new PurgeTimes(
            Math.max(hard, other.hard), Math.max(latest, other.latest), Math.max(news, other.news));
  }

  Verdict since(long mark) {
    if (hard > mark) {
      return Verdict.HARD;
    }
    return latest > mark ? Verdict.SOFT : Verdict.VALID;
  }
}
