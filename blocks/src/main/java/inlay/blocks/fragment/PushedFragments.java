package inlay.blocks.fragment;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.ClockDeadline;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import inlay.blocks.store.replica.ReplicatedTable;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The pushed fragments of all blocks in this node's memory. They outlive a reload.
 *
 * <p>There is a cell for each key in use, which is read again when the key is written or one of its
 * tags is purged. Reads can finish out of order, so each takes a sequence number, and a lower one
 * never replaces a higher.
 */
public final class PushedFragments {
  /**
   * A node can die between storing a push and announcing it; this bounds how long the others miss
   * it.
   */
  private static final long RECHECK_MILLIS = 10_000;

  private static final Duration MAX_WAIT = Duration.ofDays(365);

  private record LocalCopy(Fragment fragment, long from, List<String> tagKeys, long sequence) {
    static LocalCopy none(long sequence) {
      return new LocalCopy(Fragment.NONE, 0, List.of(), sequence);
    }
  }

  private static final class Cell {
    volatile LocalCopy copy = LocalCopy.none(-1);
    volatile long readAt;
    volatile CompletableFuture<?> reading = completedFuture(true);
  }

  private final PushStore store;
  private final Purges purges;
  private final InstantSource clock;

  private final Cache<String, Cell> cells;
  private final AtomicLong sequence = new AtomicLong();
  private volatile Consumer<String> listener = key -> {};

  public PushedFragments(PushStore store, Purges purges, InstantSource clock, long maxBytes) {
    this.store = store;
    this.purges = purges;
    this.clock = clock;

    this.cells =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .weigher(
                (String key, Cell cell) ->
                    300 + cell.copy.fragment().weight() + 80 * cell.copy.tagKeys().size())
            .build();
    store.listen(new Rereader(keys -> keys), new Rereader(this::keysTagged));
  }

  /** The listener is given the key of each fragment in memory that may have changed. */
  public void onChange(Consumer<String> listener) {
    this.listener = listener;
  }

  /** The hit path. Returns null while the key has to be read from the store. */
  @Nullable Fragment getIfLoaded(String key, long now) {
    Cell cell = cells.getIfPresent(key);
    Fragment fragment = cell == null ? null : current(cell, now);
    // The absolute difference, since the clock may have been set back.
    if (cell != null && fragment != null && Math.abs(now - cell.readAt) >= RECHECK_MILLIS) {
      read(key, cell);
    }
    return fragment;
  }

  /** See {@link Block#currentUntil}. Showing nothing is no fallback, unless the store failed. */
  long currentUntil(String key, Fragment shown, long now) {
    Cell cell = cells.getIfPresent(key);
    LocalCopy copy = cell == null ? LocalCopy.none(0) : cell.copy;
    Fragment held = copy.fragment();
    if (copy.sequence() <= 0 || held.stamp().tagPurged(purges)) {
      return now;
    }
    if (now < copy.from() || now >= held.until()) {
      return !shown.isNone() ? now : now < copy.from() ? copy.from() : Long.MAX_VALUE;
    }
    return shown.stamp().equals(held.stamp()) ? held.until() : now;
  }

  CompletableFuture<Fragment> follow(String key) {
    Fragment loaded = getIfLoaded(key, clock.millis());
    return loaded == null ? get(key) : completedFuture(loaded);
  }

  CompletableFuture<Fragment> get(String key) {
    Cell cell = cells.get(key, absent -> new Cell());
    CompletableFuture<?> reading = cell.reading;
    // A read under way may have begun before the purge, so it is followed by another if need be.
    CompletableFuture<Boolean> loaded =
        load(key, cell, reading).thenCompose(first -> load(key, cell, cell.reading));
    return ClockDeadline.in(Block.DEADLINE_MILLIS, clock)
        .orElse(loaded, false)
        .thenApply(read -> requireNonNullElse(current(cell, clock.millis()), Fragment.NONE));
  }

  List<Fragment> inMemory(String block, int limit) {
    String prefix = PushStore.KEY_PREFIX + block + ":";
    return cells.asMap().values().stream()
        .map(cell -> cell.copy.fragment())
        .filter(fragment -> fragment.key().startsWith(prefix))
        .limit(limit)
        .toList();
  }

  CompletableFuture<PushResult> put(String key, Push push, Duration maxAge) {
    long now = clock.millis();
    long wait = Math.max(0, push.from() - now);
    if (wait > MAX_WAIT.toMillis()) {
      throw new IllegalArgumentException(
          "a push can start at most "
              + MAX_WAIT.toDays()
              + " days from now; is its time in seconds?");
    }
    Duration kept = maxAge.plusMillis(wait);
    var fragment =
        new StoredFragment(
            push.html(),
            PurgeSubject.tagged(push.tags()),
            Position.NOWHERE,
            0,
            now,
            Math.min(push.until(), now + kept.toMillis()),
            wait == 0 ? 0 : push.from());
    return write(key, Optional.of(fragment), push.version(), kept);
  }

  CompletableFuture<PushResult> delete(String key, OptionalLong version, Duration maxAge) {
    return write(key, Optional.empty(), version, maxAge);
  }

  private CompletableFuture<PushResult> write(
      String key, Optional<StoredFragment> fragment, OptionalLong version, Duration maxAge) {
    return store
        .write(key, fragment, version, maxAge)
        .thenCompose(
            result -> read(key, cells.get(key, absent -> new Cell())).thenApply(shown -> result));
  }

  /** Null if the cell is new, or a purge of one of its tags may have hidden its fragment. */
  private @Nullable Fragment current(Cell cell, long now) {
    LocalCopy copy = cell.copy;
    Fragment fragment = copy.fragment();
    if (copy.sequence() < 0 || fragment.stamp().tagPurged(purges)) {
      return null;
    }
    return copy.from() <= now && now < fragment.until() ? fragment : Fragment.NONE;
  }

  private CompletableFuture<Boolean> load(String key, Cell cell, CompletableFuture<?> reading) {
    return current(cell, clock.millis()) != null
        ? completedFuture(true)
        : (reading.isDone() ? read(key, cell) : reading).thenApply(read -> true);
  }

  private CompletableFuture<?> read(String key, Cell cell) {
    long number = sequence.incrementAndGet();
    long mark = purges.now();
    cell.readAt = clock.millis();
    CompletableFuture<?> reading =
        store
            .read(key)
            .thenApply(
                stored ->
                    stored
                        .map(found -> toCopy(key, found, cell.copy, mark, number))
                        .orElse(LocalCopy.none(number)))
            // The lowest number ends readers' waiting and replaces nothing that is loaded.
            .exceptionally(unreadable -> LocalCopy.none(0))
            .thenAccept(copy -> install(key, cell, copy));
    cell.reading = reading;
    return reading;
  }

  /** An unchanged fragment stays the same object, so that pages assembled with it stay valid. */
  private LocalCopy toCopy(
      String key, StoredFragment stored, LocalCopy old, long mark, long number) {
    Fragment held = old.fragment();
    return stored.isSameAs(held) && !held.stamp().tagPurged(purges)
        ? new LocalCopy(held, stored.from(), old.tagKeys(), number)
        : new LocalCopy(
            stored.toFragment(PushStore.KEY_PREFIX + key, mark),
            stored.from(),
            PushStore.tagKeys(stored.subject().tags()),
            number);
  }

  private void install(String key, Cell cell, LocalCopy copy) {
    LocalCopy old;
    synchronized (cell) {
      old = cell.copy;
      if (copy.sequence() > old.sequence()) {
        cell.copy = copy;
      }
    }
    // Putting the same cell again makes the cache weigh it anew.
    cells.asMap().replace(key, cell, cell);
    // A first reading is no change. The listener may have caused it, and would do so again if the
    // cell were evicted.
    if (old.sequence() >= 0) {
      listener.accept(key);
    }
  }

  private List<String> keysTagged(List<String> tagKeys) {
    Set<String> purged = Set.copyOf(tagKeys);
    return cells.asMap().entrySet().stream()
        .filter(entry -> entry.getValue().copy.tagKeys().stream().anyMatch(purged::contains))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Reads the cells again that another node's write concerns. */
  private final class Rereader implements ReplicatedTable.Listener {
    private final UnaryOperator<List<String>> concerned;

    Rereader(UnaryOperator<List<String>> concerned) {
      this.concerned = concerned;
    }

    @Override
    public void changed(List<String> keys) {
      cells.getAllPresent(concerned.apply(keys)).forEach(PushedFragments.this::read);
    }

    @Override
    public void missedChanges() {
      cells.asMap().values().forEach(cell -> cell.readAt = 0);
    }
  }

  public void share(FairShares.Member shares) {
    shares.share("pushed fragments", List.of(cells));
  }
}
