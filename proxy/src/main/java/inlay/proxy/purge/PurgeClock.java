package inlay.proxy.purge;

import inlay.blocks.store.Position;
import inlay.blocks.store.Purges;

/**
 * The node's purge clock, tied to the journal's numbers. The mark of entry N is {@code base + (N <<
 * 24)}, and purges applied without the journal count in the low bits. Each unbroken run of entries
 * has its own base, chosen so that marks only grow.
 *
 * @param lastRead the last entry applied
 * @param start the mark at which this run began
 */
record PurgeClock(Position lastRead, long base, long start, long now) {
  static final PurgeClock BEGINNING = new PurgeClock(Position.NOWHERE, 0, 0, 0);

  private static final int LOCAL_BITS = 24;
  private static final long STEP = 1L << LOCAL_BITS;

  PurgeClock restartedAt(Position position) {
    long mark = now + STEP;
    return new PurgeClock(position, mark - (position.number() << LOCAL_BITS), mark, mark);
  }

  PurgeClock afterEntry(Position position) {
    return new PurgeClock(position, base, start, markOf(position.number()));
  }

  /** When the low bits are used up, a new run starts at the same journal position. */
  PurgeClock afterLocalPurge() {
    return now + 1 < markOf(lastRead.number() + 1)
        ? new PurgeClock(lastRead, base, start, now + 1)
        : restartedAt(lastRead);
  }

  /** The journal position with which other nodes can judge a page that has this mark. */
  Position share(long mark) {
    if (mark < start || lastRead.epoch().isEmpty()) {
      return Position.NOWHERE;
    }
    return new Position(lastRead.epoch(), (Math.min(mark, now) - base) >> LOCAL_BITS);
  }

  /**
   * The mark for a page that was stored with this journal position. A position that this node has
   * not reached maps to its last entry, so that the entries in between still apply.
   */
  long adopt(Position position) {
    if (position.epoch().isEmpty()
        || !position.epoch().equals(lastRead.epoch())
        || position.number() < (start - base) >> LOCAL_BITS) {
      return Purges.UNTRUSTED;
    }
    return markOf(Math.min(position.number(), lastRead.number()));
  }

  private long markOf(long number) {
    return base + (number << LOCAL_BITS);
  }
}
