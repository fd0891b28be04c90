package inlay.blocks.fragment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import inlay.blocks.store.Journal;
import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.Position;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;

/**
 * Pushed fragments in the store, changed by compare-and-swap. The stored value is authoritative,
 * and the journal only names keys that changed, so nodes that take pushes at once agree on the
 * last.
 *
 * @param changes absent on a single node, which has nobody to tell
 */
public record PushStore(KeyValueStore values, Optional<Journal> changes, Executor workers) {
  static final String KEY_PREFIX = "push:";

  private static final int MAX_SWAPS = 20;

  /** Writes a value from another store under its key there, unless this store has a newer one. */
  public CompletableFuture<?> merge(String storeKey, byte[] value, Duration ttl) {
    Optional<StoredFragment> offered = StoredFragment.unpack(value);
    return update(
        storeKey.substring(KEY_PREFIX.length()),
        ttl,
        old -> offered.filter(push -> old.isEmpty() || push.supersedes(old.get())));
  }

  /** Erases a value that was read from this store if one of its tags was purged after its push. */
  public CompletableFuture<?> eraseIfPurged(
      String storeKey, byte[] value, BiPredicate<Position, List<String>> purgedAfter) {
    return StoredFragment.unpack(value)
        .filter(push -> purgedAfter.test(push.position(), push.subject().tags()))
        .map(
            push ->
                update(
                    storeKey.substring(KEY_PREFIX.length()),
                    Duration.ofMillis(push.until() - push.madeAt()),
                    old -> old.filter(push::equals).map(StoredFragment::erased)))
        .orElse(completedFuture(Optional.empty()));
  }

  CompletableFuture<Optional<StoredFragment>> read(String key) {
    return values
        .get(KEY_PREFIX + key)
        .thenApplyAsync(value -> value.flatMap(StoredFragment::unpack), workers);
  }

  /**
   * Stores and returns what {@code change} makes of the old value. An empty result stores nothing.
   */
  CompletableFuture<Optional<StoredFragment>> update(
      String key, Duration ttl, UnaryOperator<Optional<StoredFragment>> change) {
    return update(key, ttl, change, MAX_SWAPS);
  }

  private CompletableFuture<Optional<StoredFragment>> update(
      String key, Duration ttl, UnaryOperator<Optional<StoredFragment>> change, int triesLeft) {
    if (triesLeft == 0) {
      return failedFuture(new IllegalStateException("too many pushes to " + key + " at once"));
    }
    return values
        .get(KEY_PREFIX + key)
        .thenComposeAsync(
            old -> {
              Optional<StoredFragment> next = change.apply(old.flatMap(StoredFragment::unpack));
              if (next.isEmpty()) {
                return completedFuture(next);
              }
              return values
                  .swap(KEY_PREFIX + key, old.orElse(null), next.get().pack(), ttl)
                  .thenCompose(
                      swapped ->
                          swapped
                              ? announce(key).thenApply(position -> next)
                              : update(key, ttl, change, triesLeft - 1));
            },
            workers);
  }

  private CompletableFuture<Position> announce(String key) {
    return changes
        .map(journal -> journal.append(key.getBytes(UTF_8)))
        .orElse(completedFuture(Position.NOWHERE));
  }
}
