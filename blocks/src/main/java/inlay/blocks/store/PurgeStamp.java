package inlay.blocks.store;

import inlay.blocks.store.Purges.Verdict;

/**
 * Remembers the mark up to which a page or fragment is known not to be purged, so that a hit
 * compares two numbers unless a purge has arrived since the last one. Threads may race to move the
 * mark; every value that they write is true, so the loser only costs one more check.
 */
public final class PurgeStamp {
  private final PurgeSubject subject;
  private volatile long validThrough;

  public PurgeStamp(PurgeSubject subject, long mark) {
    this.subject = subject;
    this.validThrough = mark;
  }

  public PurgeSubject subject() {
    return subject;
  }

  public Verdict verdict(Purges purges) {
    long now = purges.now();
    long known = validThrough;
    if (known == now) {
      return Verdict.VALID;
    }
    Verdict verdict = purges.since(known, subject);
    if (verdict == Verdict.VALID) {
      validThrough = now;
    }
    return verdict;
  }

  /** The verdict for pushed content, which only a purge of one of its own tags removes. */
  public boolean tagPurged(Purges purges) {
    long now = purges.now();
    long known = validThrough;
    if (known == now) {
      return false;
    }
    boolean purged = purges.tagsSince(known, subject.tags());
    if (!purged) {
      validThrough = now;
    }
    return purged;
  }
}
