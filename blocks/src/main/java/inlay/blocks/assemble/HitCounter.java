package inlay.blocks.assemble;

/**
 * Counts a page's hits since its content last changed. Event loops race on it without locks; a lost
 * write only moves the moment at which a copy is made.
 */
public final class HitCounter {
  private long version;
  private int hits;
  private int copied;

  int hit(long currentVersion) {
    if (version != currentVersion) {
      version = currentVersion;
      hits = 0;
      copied = 0;
    }
    if (hits < HotCopies.VERY_HOT) {
      hits++;
    }
    return hits;
  }

  boolean wasCopied(Coding coding) {
    return coding.isIn(copied);
  }

  /** After a repeated copy, the page must become very hot again before it gets another. */
  void copied(long ofVersion, Coding coding) {
    if (ofVersion == version) {
      hits = wasCopied(coding) ? HotCopies.HOT : hits;
      copied |= coding.bit();
    }
  }
}
