package inlay.blocks.store.replica;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import inlay.blocks.store.Batches;
import inlay.blocks.store.Changes;
import inlay.blocks.store.Failures;
import inlay.blocks.store.Tables;
import inlay.blocks.store.replica.VersionedHash.Snapshot;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * Values by key, in Redis and in each node's {@code state.db}. See {@link Replica}. Keys are ASCII
 * with no spaces. No public call blocks or throws, unless it says so.
 */
public final class ReplicatedTable {
  private static final int MAX_ATTEMPTS = 50;

  /** How long an expired value stays stored, so that a clock that runs fast removes none early. */
  static final Duration CLOCK_ERROR = Duration.ofHours(2);

  /**
   * A table's name and limits.
   *
   * @param batch how many keys one call to a store may carry
   * @param maxExpiring how many values and deletions that expire are kept
   */
  public record Spec(String name, int batch, long maxExpiring) {}

  /** Decides a key's next value. It runs again if another write came between. */
  public interface Edit {
    /** Returns {@code old} to change nothing. {@code time} is the one for a new write. */
    Versioned apply(String key, Versioned old, long time);
  }

  /** Hears of other nodes' writes and of {@link #merge}, and must be quick. */
  public interface Listener {
    void changed(List<String> keys);

    /** Any key may have changed. */
    void missedChanges();
  }

  private final Spec spec;
  private final VersionedHash local;
  private final Optional<VersionedHash> redis;
  private final WriteNotices notices;
  private final InstantSource clock;
  private volatile Supplier<Indexer> restorer = () -> Indexer.NONE;

  ReplicatedTable(
      Spec spec, Tables local, Optional<Tables> redis, WriteNotices notices, InstantSource clock) {
    this.spec = spec;
    this.local = new VersionedHash(local, spec.name());
    this.redis = redis.map(tables -> new VersionedHash(tables, spec.name()));
    this.notices = notices;
    this.clock = clock;
  }

  /** Sets what indexes the values that are sent to Redis again. */
  public void restoreWith(Supplier<Indexer> indexers) {
    restorer = indexers;
  }

  public void listen(Listener listener) {
    notices.listen(spec.name(), listener);
  }

  /**
   * Each key's newer value of Redis's and this node's, or this node's while Redis is away. The node
   * keeps what it reads, so that it never goes back to an older value.
   */
  public CompletableFuture<Map<String, Versioned>> read(List<String> keys) {
    if (keys.isEmpty()) {
      return completedFuture(Map.of());
    }
    return redis
        .map(copy -> copy.read(keys).exceptionally(away -> Snapshot.EMPTY))
        .orElse(completedFuture(Snapshot.EMPTY))
        .thenCompose(
            shared ->
                local
                    .read(keys)
                    .thenCompose(
                        own -> {
                          Map<String, Versioned> newest = newest(keys, shared, own);
                          return keep(newest, own, MAX_ATTEMPTS).handle((kept, full) -> newest);
                        }));
  }

  /**
   * Completes once Redis and {@code state.db} have the values. If it fails, they may still take
   * effect. The indexer is left for the caller to purge.
   */
  public CompletableFuture<Void> write(List<String> keys, Edit edit, Indexer indexer) {
    return inBatches(keys, some -> writeAndAnnounce(some, edit, indexer));
  }

  /**
   * Like {@link #write}, but what Redis does not take is written to {@code state.db}, and sent
   * later. Returns why Redis did not take it.
   */
  public CompletableFuture<Optional<String>> writeOrQueue(List<String> keys, Edit edit) {
    return writeOrQueue(keys, edit, () -> {});
  }

  /**
   * Also runs {@code onShared} as soon as Redis has all the values, so that the caller can go on
   * while {@code state.db} is synced. It is not run if Redis does not take them, or there is none.
   */
  public CompletableFuture<Optional<String>> writeOrQueue(
      List<String> keys, Edit edit, Runnable onShared) {
    var unshared = new AtomicInteger(keys.size());
    IntConsumer shared =
        count -> {
          if (unshared.addAndGet(-count) == 0) {
            onShared.run();
          }
        };
    CompletableFuture<Optional<String>> written =
        inBatches(keys, some -> writeAndAnnounce(some, edit, Indexer.NONE, shared))
            .thenApply(done -> Optional.empty());
    return redis.isEmpty()
        ? written
        : written.exceptionallyCompose(
            failure ->
                writeLocally(keys, edit)
                    .thenRun(() -> notices.sendLater(spec.name(), keys))
                    .thenApply(queued -> Optional.of(Failures.reason(failure))));
  }

  /** Takes values that already have versions into {@code state.db}, except over newer ones. */
  public CompletableFuture<Void> merge(Map<String, Versioned> values) {
    List<String> keys = List.copyOf(values.keySet());
    return writeLocally(
            keys, (key, old, time) -> Versioned.newer(old, values.getOrDefault(key, old)))
        .thenRun(
            () -> {
              notices.sendLater(spec.name(), keys);
              notices.tellListener(spec.name(), keys);
            });
  }

  /** The size of this node's copy. */
  public CompletableFuture<Long> bytes() {
    return local.bytes();
  }

  /** Gives all keys of this node's copy, a batch at a time. It blocks. */
  public void forEachBatch(Consumer<List<String>> action) {
    local.forEachPage(spec.batch(), page -> action.accept(List.copyOf(page.keySet())));
  }

  TableUpkeep upkeep() {
    return new TableUpkeep(this, spec, local, redis, restorer, clock);
  }

  CompletableFuture<Void> writeLocally(List<String> keys, Edit edit) {
    return inBatches(keys, some -> swap(local, some, edit, Indexer.NONE, MAX_ATTEMPTS));
  }

  /** Returns the keys that changed in Redis. */
  CompletableFuture<List<String>> writeAndAnnounce(List<String> keys, Edit edit, Indexer indexer) {
    return writeAndAnnounce(keys, edit, indexer, count -> {});
  }

  private CompletableFuture<List<String>> writeAndAnnounce(
      List<String> keys, Edit edit, Indexer indexer, IntConsumer onShared) {
    if (redis.isEmpty()) {
      return swap(local, keys, edit, indexer, MAX_ATTEMPTS).thenApply(Swapped::changed);
    }
    long losses = notices.losses();
    return swap(redis.get(), keys, edit, indexer, MAX_ATTEMPTS)
        .thenCompose(
            swapped -> {
              // Queued first, so that a later read finds the values even if Redis fails by then.
              CompletableFuture<?> kept = keep(swapped.values(), swapped.own(), MAX_ATTEMPTS);
              CompletableFuture<?> announced = notices.announce(spec.name(), swapped.changed());
              onShared.accept(keys.size());
              return kept.thenCombine(announced, (first, second) -> swapped.changed());
            })
        .whenComplete(
            (changed, failure) -> {
              // After a loss, the comparison of all keys may have passed these before they were
              // kept.
              if (failure != null || notices.losses() != losses) {
                notices.sendLater(spec.name(), keys);
              }
            });
  }

  private record Swapped(Map<String, Versioned> values, List<String> changed, Snapshot own) {}

  /**
   * Edits the newer of the target's values and this node's, and stores the result in the target.
   */
  private CompletableFuture<Swapped> swap(
      VersionedHash target, List<String> keys, Edit edit, Indexer indexer, int attemptsLeft) {
    if (attemptsLeft == 0) {
      return tooManyWrites();
    }
    CompletableFuture<Snapshot> reading = local.read(keys);
    return (target.equals(local) ? reading : target.read(keys))
        .thenCombine(reading, List::of)
        .thenCompose(
            both -> {
              Snapshot stored = both.get(0);
              Snapshot own = both.get(1);
              long time = Math.max(clock.millis() * 1000, Math.max(stored.time(), own.time()) + 1);
              Map<String, Versioned> values = newest(keys, stored, own);
              values.replaceAll((key, old) -> edit.apply(key, old, time));
              Map<String, Versioned> changed = differing(values, stored);
              var changes = new Changes();
              if (changed.values().stream().noneMatch(Versioned::hasValue)) {
                // Changes nothing. A full Redis runs a script whose first write is a removal.
                changes.remove(spec.name(), "");
              }
              changed.forEach(
                  (key, next) ->
                      indexer.update(changes, key, stored.get(key).value(), next.value()));
              return target
                  .write(stored, changed, changes)
                  .thenCompose(
                      written ->
                          written
                              ? completedFuture(
                                  new Swapped(values, List.copyOf(changed.keySet()), own))
                              : swap(target, keys, edit, indexer, attemptsLeft - 1));
            });
  }

  /** Stores in {@code state.db} the values that are newer than it has. */
  private CompletableFuture<Void> keep(
      Map<String, Versioned> values, Snapshot own, int attemptsLeft) {
    if (attemptsLeft == 0) {
      return tooManyWrites();
    }
    Map<String, Versioned> newest = new HashMap<>(values);
    newest.replaceAll((key, value) -> Versioned.newer(value, own.get(key)));
    return local
        .write(own, differing(newest, own), new Changes())
        .thenCompose(
            written ->
                written
                    ? completedFuture(null)
                    : local
                        .read(List.copyOf(values.keySet()))
                        .thenCompose(again -> keep(values, again, attemptsLeft - 1)));
  }

  private static Map<String, Versioned> newest(List<String> keys, Snapshot first, Snapshot second) {
    Map<String, Versioned> newest = new LinkedHashMap<>();
    keys.forEach(key -> newest.put(key, Versioned.newer(first.get(key), second.get(key))));
    return newest;
  }

  /** Leaves out a value that the copy may have forgotten, or copies would keep handing it back. */
  private Map<String, Versioned> differing(Map<String, Versioned> values, Snapshot copy) {
    long forgotten = clock.millis() - CLOCK_ERROR.toMillis();
    Map<String, Versioned> differing = new LinkedHashMap<>(values);
    differing
        .entrySet()
        .removeIf(
            entry -> {
              Versioned stored = copy.get(entry.getKey());
              return stored.equals(entry.getValue())
                  || (stored.equals(Versioned.NONE) && entry.getValue().expires() < forgotten);
            });
    return differing;
  }

  private CompletableFuture<Void> inBatches(
      List<String> keys, Function<List<String>, CompletableFuture<?>> work) {
    CompletableFuture<Void> done = completedFuture(null);
    for (List<String> some : Batches.of(keys, spec.batch())) {
      done = done.thenCompose(before -> work.apply(some).thenRun(() -> {}));
    }
    return done;
  }

  private <T> CompletableFuture<T> tooManyWrites() {
    return failedFuture(
        new RejectedExecutionException("other calls keep changing these " + spec.name()));
  }
}
