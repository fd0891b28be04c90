package inlay.blocks.store;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * An ordered, bounded log that all nodes of a site append to and follow. Numbers are gapless within
 * an epoch. Whenever entries may have been lost (a flush, an eviction, a restart, a failover) the
 * journal starts a new epoch.
 */
public interface Journal {
  /** Completes with the new entry's position. */
  CompletableFuture<Position> append(byte[] entry);

  /**
   * Reads some of the entries that follow {@code after}, waiting up to {@code maxWait} for the
   * first. If {@code after} is of another epoch or has been trimmed away, reads from the oldest
   * entry kept. Only one caller at a time may wait.
   */
  CompletableFuture<Batch> read(Position after, Duration maxWait);

  /** Whether an entry is on this node's own disk once it is appended. */
  default boolean isLocal() {
    return false;
  }

  /**
   * Entries in order.
   *
   * @param after the position just before the first entry; a reader who asked for another one has
   *     missed something
   * @param head the number of the journal's newest entry
   * @param whole whether the reader's epoch has ended, and its last surviving entry is the last
   *     that the reader has
   */
  record Batch(Position after, List<byte[]> entries, long head, boolean whole) {
    public Batch(Position after, List<byte[]> entries, long head) {
      this(after, entries, head, false);
    }

    /** Whether it has anything for a reader at this position. */
    public boolean isNewsTo(Position reader) {
      return !entries.isEmpty() || !after.equals(reader);
    }
  }
}
