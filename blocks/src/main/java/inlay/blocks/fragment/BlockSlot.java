package inlay.blocks.fragment;

import inlay.blocks.page.BlockRef;
import java.time.Duration;

/** One block in one time slot. Slots are {@code length} milliseconds long and count from 1970. */
record BlockSlot(BlockRef ref, long number, long length) {
  static BlockSlot at(long now, BlockRef ref, long length) {
    return new BlockSlot(ref, now / length, length);
  }

  long start() {
    return number * length;
  }

  long end() {
    return start() + length;
  }

  BlockSlot previous() {
    return new BlockSlot(ref, number - 1, length);
  }

  /** Two slots, because a fragment is also the next slot's fallback. */
  Duration ttl() {
    return Duration.ofMillis(2 * length);
  }
}
