package inlay.blocks.store;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The hashes and sorted sets that all nodes of a site share. One that does not exist reads as
 * empty. No call blocks or throws, and futures complete on worker threads. A failed {@link #apply}
 * may or may not have taken effect, so a write that must not happen twice carries an expectation.
 */
public interface Tables {
  /** Where a {@link #scan} starts, and the cursor of its last page. */
  String START = "0";

  /** The prefix of keys that only coordinate nodes, and hold nothing of a user's. */
  String TRANSIENT = "tmp:";

  /** Those of the fields that exist. */
  CompletableFuture<Map<String, String>> get(String hash, List<String> fields);

  /** How many fields a hash has. */
  CompletableFuture<Long> length(String hash);

  /** Some fields. A whole scan yields, at least once, each field that was there throughout. */
  CompletableFuture<Page> scan(String hash, String cursor);

  /** For each range, its first {@code limit} members in {@link Scored#BEST_FIRST} order. */
  CompletableFuture<List<List<Scored>>> top(List<Range> ranges, int limit);

  /** How many members each range has. */
  CompletableFuture<List<Long>> count(List<Range> ranges);

  /** The scores of those of the members that exist. */
  CompletableFuture<Map<String, Long>> scores(String set, List<String> members);

  /** Makes all the changes at once, or none and answers false if an expectation does not hold. */
  CompletableFuture<Boolean> apply(Changes changes);

  /** Whether what never expires has reached its bound. Writers must then add no more of it. */
  default boolean isFull() {
    return false;
  }

  /** Whether the room that is left should be kept for what matters most. */
  default boolean isNearlyFull() {
    return false;
  }

  /** A step of a scan. */
  record Page(Map<String, String> fields, String cursor) {}

  /** The members of a sorted set whose scores lie between two bounds, both included. */
  record Range(String set, long min, long max) {
    /** Redis keeps scores as doubles, which are exact up to here. */
    public static final long MOST = 1L << 53;

    public static Range all(String set) {
      return new Range(set, -MOST, MOST);
    }
  }

  /** A member of a sorted set. Members are ASCII, so that Java and Redis break ties alike. */
  record Scored(String member, long score) {
    public static final Comparator<Scored> BEST_FIRST =
        Comparator.comparingLong(Scored::score).thenComparing(Scored::member).reversed();
  }
}
