package inlay.blocks.store;

import java.util.List;

/**
 * The purges that this node has applied. A <em>mark</em> is a moment on the node's own purge clock,
 * which only moves forward, and does so with every purge. Whatever is cached remembers the mark at
 * the start of its fetch. Every method is lock-free and may be called from any thread.
 */
public interface Purges {
  /** A mark older than anything that is trusted. */
  long UNTRUSTED = -1;

  /** The longest that anything stays fresh, in milliseconds, while the purge log cannot be read. */
  long LIFETIME_WHILE_DISCONNECTED = 30_000;

  /** The error for a purge that this node has applied, but would lose if it stopped. */
  String NOT_SAVED =
      "purged from this node's memory, but state-dir cannot be written; send the request again";

  /** The strongest purge that applies to a subject, in order of strength. */
  enum Verdict {
    VALID,
    /** May be served while one fetch runs. */
    SOFT,
    /** May be served only if the origin fails or is slow. */
    EXPIRED,
    /** May never be served again. */
    HARD
  }

  /** The present mark. Purges up to it are already visible to {@link #since}. */
  long now();

  /** Judges a subject by the purges after {@code mark}; HARD if some of those are unknown. */
  Verdict since(long mark, PurgeSubject subject);

  /** Whether any tag at all was purged after {@code mark}. */
  boolean anyTagSince(long mark);

  /**
   * Whether one of these tags is known to have been purged after {@code mark}. Unlike {@link
   * #since}, this ignores purges of everything and lost history: it is for pushed content, which
   * cannot be fetched again.
   */
  boolean tagsSince(long mark, List<String> tags);

  /** The journal position that other nodes may assume of something fetched at {@code mark}. */
  Position share(long mark);

  /**
   * The mark of something that any node fetched at {@code position}: never later than {@link #now},
   * and {@link #UNTRUSTED} for another epoch or while this node may be missing purges or holds some
   * that the journal lacks.
   */
  long adopt(Position position);

  /** Since when the journal could not be read, in epoch milliseconds; 0 while it can. */
  long disconnectedSince();
}
