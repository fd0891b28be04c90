package inlay.proxy.purge;

import inlay.blocks.store.Purges.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * When one target was last purged hard, and last purged at all.
 *
 * @param latestNew like {@code latest}, but leaving out repeats of purges that this node had
 *     already applied
 */
record PurgeTimes(long hard, long latest, long latestNew) {
  static final PurgeTimes NEVER = new PurgeTimes(Long.MIN_VALUE, Long.MIN_VALUE, Long.MIN_VALUE);

  static PurgeTimes of(Purge purge, long mark) {
    return new PurgeTimes(purge.soft() ? Long.MIN_VALUE : mark, mark, mark);
  }

  PurgeTimes asRepeat() {
    return new PurgeTimes(hard, latest, Long.MIN_VALUE);
  }

  /** Both histories in one, so that a soft purge never hides a hard one before it. */
  PurgeTimes and(@Nullable PurgeTimes other) {
    return other == null
        ? this
        : new PurgeTimes(
            Math.max(hard, other.hard),
            Math.max(latest, other.latest),
            Math.max(latestNew, other.latestNew));
  }

  Verdict since(long mark) {
    if (hard > mark) {
      return Verdict.HARD;
    }
    return latest > mark ? Verdict.SOFT : Verdict.VALID;
  }
}
