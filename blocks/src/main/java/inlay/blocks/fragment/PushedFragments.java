package inlay.blocks.fragment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.ClockDeadline;
import inlay.blocks.store.Failures;
import inlay.blocks.store.JournalFollower;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * This node's copies of the pushed fragments of all blocks. They outlive a reload.
 *
 * <p>There is a cell for each key in use, which is read again when the push journal names the key.
 * Reads and pushes can finish out of order, so each takes a sequence number, and a lower one never
 * replaces a higher.
 *
 * <p>A purge of one of its tags hides a fragment at once. The purge log can be lost or trimmed
 * while the value is not, so a node that knows that the purge came after the push also erases the
 * value.
 */
public final class PushedFragments implements JournalFollower.Listener {
  /**
   * A node can die between storing a push and announcing it; this bounds how long the others miss
   * it.
   */
  private static final long RECHECK_MILLIS = 10_000;

  private static final long RETRY_MILLIS = 1_000;

  /** {@code ordered} if the push's exact place in the purge log is known. */
  private record LocalCopy(Fragment fragment, boolean ordered, long sequence) {
    static LocalCopy none(long sequence) {
      return new LocalCopy(Fragment.NONE, true, sequence);
    }
  }

  private static final class Cell {
    volatile LocalCopy copy = LocalCopy.none(-1);
    volatile long readAgainAt;
    volatile CompletableFuture<?> reading = completedFuture(true);

    boolean isLoaded() {
      return copy.sequence() >= 0;
    }
  }

  private final PushStore store;
  private final Purges purges;
  private final InstantSource clock;
  private final Executor workers;
  private final Cache<String, Cell> cells;
  private final AtomicLong sequence = new AtomicLong();
  private volatile boolean sweepDue;
  private long sweptAt;

  public PushedFragments(
      PushStore store, Purges purges, InstantSource clock, Executor workers, long maxBytes) {
    this.store = store;
    this.purges = purges;
    this.clock = clock;
    this.workers = workers;
    this.cells =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .weigher((String key, Cell cell) -> 300 + cell.copy.fragment().weight())
            .build();
  }

  /** The hit path. Returns null until the key has been read from the store. */
  @Nullable Fragment getIfLoaded(String key, long now) {
    Cell cell = cells.getIfPresent(key);
    if (cell == null || !cell.isLoaded()) {
      return null;
    }
    if (now >= cell.readAgainAt) {
      read(key, cell);
    }
    return visible(cell, now);
  }

  CompletableFuture<Fragment> get(String key) {
    Cell cell = cells.get(key, absent -> new Cell());
    CompletableFuture<?> loaded = completedFuture(true);
    if (!cell.isLoaded()) {
      CompletableFuture<?> reading = cell.reading;
      loaded = reading.isDone() ? read(key, cell) : reading;
    }
    return ClockDeadline.in(Block.DEADLINE_MILLIS, clock)
        .orElse(loaded.thenApply(read -> true), false)
        .thenApply(read -> visible(cell, clock.millis()));
  }

  List<Fragment> inMemory(String block, int limit) {
    String prefix = PushStore.KEY_PREFIX + block + ":";
    return cells.asMap().values().stream()
        .map(cell -> cell.copy.fragment())
        .filter(fragment -> fragment.until() > 0 && fragment.key().startsWith(prefix))
        .limit(limit)
        .toList();
  }

  CompletableFuture<PushResult> put(
      String key, String html, List<String> tags, OptionalLong version, Duration maxAge) {
    return write(key, html, tags, version, maxAge, clock.millis() + maxAge.toMillis());
  }

  CompletableFuture<PushResult> delete(String key, OptionalLong version, Duration maxAge) {
    return write(key, "", List.of(), version, maxAge, 0);
  }

  private CompletableFuture<PushResult> write(
      String key, String html, List<String> tags, OptionalLong version, Duration ttl, long until) {
    long mark = purges.now();
    long now = clock.millis();
    LongFunction<StoredFragment> withVersion =
        number ->
            new StoredFragment(
                html, PurgeSubject.tagged(tags), purges.share(mark), number, now, until);
    return store
        .update(
            key,
            ttl,
            old -> {
              long stored = old.map(StoredFragment::version).orElse(StoredFragment.UNVERSIONED);
              return version.isPresent() && version.getAsLong() <= stored
                  ? Optional.empty()
                  : Optional.of(withVersion.apply(version.orElse(stored)));
            })
        .handleAsync(
            (written, failure) -> {
              if (failure == null && written.isEmpty()) {
                return new PushResult.Outdated();
              }
              Cell cell = cells.get(key, absent -> new Cell());
              Fragment fragment = withVersion.apply(0).toFragment(PushStore.KEY_PREFIX + key, mark);
              install(key, cell, new LocalCopy(fragment, true, sequence.incrementAndGet()));
              if (failure != null) {
                return new PushResult.NotStored(Failures.reason(failure));
              }
              // Another push may have been stored after this one but installed before it.
              read(key, cell);
              return new PushResult.Stored();
            },
            workers);
  }

  /** The push journal names a key that has changed. */
  @Override
  public void entry(Position position, byte[] entry) {
    String key = new String(entry, UTF_8);
    Cell cell = cells.asMap().get(key);
    if (cell != null) {
      read(key, cell);
    }
  }

  /** The push journal may have lost entries, so each key is read again on its next use. */
  @Override
  public void restarted(Position position) {
    cells.asMap().values().forEach(cell -> cell.readAgainAt = 0);
  }

  /**
   * Erases from the store the fragments in memory that have been purged. Cheap if there are none.
   */
  public synchronized CompletableFuture<?> erasePurged() {
    List<CompletableFuture<?>> work = new ArrayList<>();
    long mark = purges.now();
    if (sweepDue || purges.anyTagSince(sweptAt)) {
      sweepDue = false;
      sweptAt = mark;
      cells
          .asMap()
          .forEach(
              (key, cell) -> {
                LocalCopy copy = cell.copy;
                if (copy.fragment().stamp().tagPurged(purges)) {
                  work.add(copy.ordered() ? erase(key, cell, copy.fragment()) : read(key, cell));
                }
              });
    }
    return CompletableFuture.allOf(work.toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<?> erase(String key, Cell cell, Fragment purged) {
    return store
        .update(
            key,
            Duration.ofMillis(purged.until() - purged.madeAt()),
            old -> old.filter(stored -> stored.isSameAs(purged)).map(StoredFragment::erased))
        .whenComplete((erased, failure) -> sweepDue = sweepDue || failure != null)
        .thenRun(() -> read(key, cell));
  }

  private CompletableFuture<?> read(String key, Cell cell) {
    long number = sequence.incrementAndGet();
    // On a single node every change passes through this object.
    cell.readAgainAt = store.changes().isEmpty() ? Long.MAX_VALUE : clock.millis() + RECHECK_MILLIS;
    CompletableFuture<?> reading =
        store
            .read(key)
            .thenApply(
                stored ->
                    stored
                        .map(found -> toCopy(key, found, cell.copy, number))
                        .orElse(LocalCopy.none(number)))
            .exceptionally(
                unreachable -> {
                  cell.readAgainAt = clock.millis() + RETRY_MILLIS;
                  // The lowest number ends readers' waiting and replaces nothing that is loaded.
                  return LocalCopy.none(0);
                })
            .thenAccept(copy -> install(key, cell, copy));
    cell.reading = reading;
    return reading;
  }

  private LocalCopy toCopy(String key, StoredFragment stored, LocalCopy old, long number) {
    if (old.ordered() && stored.isSameAs(old.fragment())) {
      return new LocalCopy(old.fragment(), true, number);
    }
    String epoch = purges.share(purges.now()).epoch();
    // A push from an earlier epoch of the purge log comes before every purge of this one.
    boolean earlier =
        !stored.position().epoch().isEmpty() && !stored.position().epoch().equals(epoch);
    Position position = earlier ? new Position(epoch, 0) : stored.position();
    long mark = purges.adopt(position);
    boolean ordered = mark != Purges.UNTRUSTED && purges.share(mark).equals(position);
    return new LocalCopy(stored.toFragment(PushStore.KEY_PREFIX + key, mark), ordered, number);
  }

  private void install(String key, Cell cell, LocalCopy copy) {
    synchronized (cell) {
      if (copy.sequence() > cell.copy.sequence()) {
        cell.copy = copy;
      }
    }
    if (copy.fragment().stamp().tagPurged(purges)) {
      sweepDue = true;
    }
    // Putting the same cell again makes the cache weigh it anew.
    cells.asMap().replace(key, cell, cell);
  }

  private Fragment visible(Cell cell, long now) {
    Fragment fragment = cell.copy.fragment();
    return now < fragment.until() && !fragment.stamp().tagPurged(purges) ? fragment : Fragment.NONE;
  }
}
