package inlay.blocks.fragment;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.page.BlockRef;
import inlay.blocks.store.ClockDeadline;
import inlay.blocks.store.Failures;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.blocks.store.SiteLog;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A block that a {@link Source} renders once per time slot.
 *
 * <p>Each set of parameters has a cell that holds its newest fragment. Hits read the cell without a
 * lock; starting a render and installing its result lock the cell. Deadlines count from the start
 * of a render, not from each reader's arrival, so a slow source delays only the first few readers.
 *
 * <p>The readers of a busy cell do not wait at all: they get the previous slot's fragment until the
 * next is ready. Rendering ahead would not do, since a source reads its own clock and data, and
 * yesterday's date would then stand for a whole slot.
 */
public final class SlottedBlock implements Block {
  private static final long DEADLINE_WITH_FALLBACK_MILLIS = 50;

  /** A cell is busy for this long into a slot, if it was read this near the end of the last. */
  private static final long BUSY_MILLIS = 500;

  /** Telling the eviction policy of every read would double the cost of each block in a page. */
  private static final long COUNT_USE_EVERY_MILLIS = 100;

  private static final long MAX_BACK_OFF_MILLIS = 30_000;
  private static final int MAX_RENDERS_PER_TICK = 32;

  private final SiteLog logger = SiteLog.of(SlottedBlock.class);
  private final FragmentRenderer renderer;
  private final SharedFragments shared;
  private final Purges purges;
  private final InstantSource clock;
  private final BlockEvents events;
  private final Cache<String, SlotCell> cells;

  /** {@code maxBytes} bounds the fragments that this block keeps in memory. */
  public SlottedBlock(
      FragmentRenderer renderer,
      SharedFragments shared,
      Purges purges,
      InstantSource clock,
      BlockEvents events,
      long maxBytes) {
    this.renderer = renderer;
    this.shared = shared;
    this.purges = purges;
    this.clock = clock;
    this.events = events;
    this.cells =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .weigher((String key, SlotCell cell) -> 600 + cell.newest.weight())
            .build();
  }

  private record RenderAttempt(long slot, long mark, long startedAt, CompletableFuture<?> done) {}

  private static final class SlotCell {
    final BlockRef ref;
    final long length;
    volatile Fragment newest = Fragment.NONE;

    // The ends of the last slots in which the cell was read, and in which it was read so late that
    // it counts as busy. Hits write them only on a change, to keep them in each core's cache.
    volatile long usedInSlotEnding;
    volatile long busyInSlotEnding;

    /** When the eviction policy was last told of a read. */
    volatile long countedAt;

    @Nullable RenderAttempt attempt;
    long retryAt;
    long backOff;

    SlotCell(BlockRef ref, long length) {
      this.ref = ref;
      this.length = length;
    }

    BlockSlot slot(long now) {
      return BlockSlot.at(now, ref, length);
    }

    /** Whether a fragment is of a slot that has not begun, because the clock has been set back. */
    boolean isFromLaterSlot(Fragment fragment, long now) {
      return fragment.until() - length > now;
    }

    boolean isBackingOff(long now) {
      return now < retryAt && retryAt - now <= backOff;
    }
  }

  @Override
  public List<String> params() {
    return renderer.params();
  }

  @Override
  public @Nullable Fragment ready(BlockRef ref, long now) {
    SlotCell cell = cellOnHit(renderer.identity(ref), now);
    if (cell == null) {
      return null;
    }
    Fragment newest = cell.newest;
    long end = newest.until();
    if (cell.usedInSlotEnding != end) {
      cell.usedInSlotEnding = end;
    }
    if (isCurrent(cell, newest, now)) {
      if (end - now <= BUSY_MILLIS && cell.busyInSlotEnding != end) {
        cell.busyInSlotEnding = end;
      }
      return newest;
    }
    boolean busy = cell.busyInSlotEnding == end && now >= end && now - end < BUSY_MILLIS;
    if (!busy || newest.stamp().verdict(purges) != Verdict.VALID) {
      return null;
    }
    attempt(cell, now);
    return newest;
  }

  private @Nullable SlotCell cellOnHit(String identity, long now) {
    SlotCell cell = cells.policy().getIfPresentQuietly(identity);
    if (cell == null || Math.abs(now - cell.countedAt) < COUNT_USE_EVERY_MILLIS) {
      return cell;
    }
    cell.countedAt = now;
    return cells.getIfPresent(identity);
  }

  @Override
  public CompletableFuture<Fragment> resolve(BlockRef ref) {
    return follow(ref).thenApply(this::countFallback);
  }

  @Override
  public CompletableFuture<Fragment> follow(BlockRef ref) {
    long now = clock.millis();
    SlotCell cell =
        cells.get(
            renderer.identity(ref), key -> new SlotCell(ref, renderer.slot(ref, now).length()));
    cell.usedInSlotEnding = cell.slot(now).end();
    return await(cell, now + DEADLINE_MILLIS);
  }

  private CompletableFuture<Fragment> await(SlotCell cell, long readerDeadline) {
    long now = clock.millis();
    RenderAttempt attempt = attempt(cell, now);
    if (attempt == null) {
      return completedFuture(usable(cell, now));
    }
    Fragment old = usable(cell, now);
    boolean worthWaiting = old.isNone() || old.stamp().verdict(purges) == Verdict.EXPIRED;
    long wait = worthWaiting ? DEADLINE_MILLIS : DEADLINE_WITH_FALLBACK_MILLIS;
    return new ClockDeadline(clock, now, Math.min(attempt.startedAt() + wait, readerDeadline))
        .orElse(attempt.done().handle((result, failure) -> true), false)
        .thenCompose(
            ended ->
                // A purge during the render may apply to its result.
                ended && attempt.mark() < purges.now() && clock.millis() < readerDeadline
                    ? await(cell, readerDeadline)
                    : completedFuture(usable(cell, clock.millis())));
  }

  /**
   * Returns the current slot's render, starting it if needed; null if the cell is fresh or backing
   * off.
   */
  private @Nullable RenderAttempt attempt(SlotCell cell, long now) {
    BlockSlot slot = cell.slot(now);
    var done = new CompletableFuture<Boolean>();
    var attempt = new RenderAttempt(slot.number(), purges.now(), now, done);
    synchronized (cell) {
      RenderAttempt running = cell.attempt;
      if (running != null && running.slot() == slot.number()) {
        return running;
      }
      if (isCurrent(cell, cell.newest, now) || cell.isBackingOff(now)) {
        return null;
      }
      cell.attempt = attempt;
    }
    CompletableFuture<?> fallback =
        cell.newest.until() >= slot.start()
            ? completedFuture(true)
            : shared
                .find(renderer, slot.previous())
                .thenAccept(old -> old.ifPresent(f -> install(cell, f)));
    shared
        .findOrRender(renderer, slot)
        .thenAccept(fragment -> install(cell, fragment))
        .whenComplete(
            (installed, failure) -> {
              finish(cell, attempt, slot, failure);
              (failure == null ? completedFuture(true) : fallback)
                  .whenComplete((found, ignored) -> done.complete(true));
            });
    return attempt;
  }

  private void install(SlotCell cell, Fragment fragment) {
    synchronized (cell) {
      if (fragment.until() >= cell.newest.until()
          || cell.isFromLaterSlot(cell.newest, clock.millis())) {
        cell.newest = fragment;
      }
    }
    // Putting the same cell again makes the cache weigh it anew.
    cells.asMap().replace(renderer.identity(cell.ref), cell, cell);
  }

  private void finish(
      SlotCell cell, RenderAttempt attempt, BlockSlot slot, @Nullable Throwable failure) {
    boolean wasHealthy;
    synchronized (cell) {
      if (attempt.equals(cell.attempt)) {
        cell.attempt = null;
      }
      wasHealthy = cell.backOff == 0;
      cell.backOff =
          failure == null ? 0 : Math.min(Math.max(1_000, 2 * cell.backOff), MAX_BACK_OFF_MILLIS);
      cell.retryAt = failure == null ? 0 : Math.min(clock.millis() + cell.backOff, slot.end());
    }
    if (failure != null && wasHealthy) {
      logger.warn("Block {} shows its fallback: {}", cell.ref.key(), Failures.reason(failure));
    }
  }

  private boolean isCurrent(SlotCell cell, Fragment fragment, long now) {
    long disconnectedSince = purges.disconnectedSince();
    return now < fragment.until()
        && !cell.isFromLaterSlot(fragment, now)
        && (disconnectedSince == 0
            || now
                < Math.max(fragment.madeAt(), disconnectedSince)
                    + Purges.LIFETIME_WHILE_DISCONNECTED)
        && fragment.stamp().verdict(purges) == Verdict.VALID;
  }

  /** The newest fragment, unless it is older than the previous slot or was hard-purged. */
  private Fragment usable(SlotCell cell, long now) {
    Fragment newest = cell.newest;
    boolean recent = now < newest.until() + cell.length;
    return recent && newest.stamp().verdict(purges) != Verdict.HARD ? newest : Fragment.NONE;
  }

  private Fragment countFallback(Fragment fragment) {
    if (clock.millis() >= fragment.until()) {
      events.fellBack(renderer.name(), fragment.isNone());
    }
    return fragment;
  }

  @Override
  public CompletableFuture<Fragment> preview(BlockRef ref) {
    BlockSlot slot = renderer.slot(ref, clock.millis());
    long mark = purges.now();
    CompletableFuture<Fragment> rendered =
        renderer
            .proposeMode(slot)
            .thenCompose(
                mode ->
                    renderer
                        .render(slot, mode, purges.share(mark))
                        .thenApply(made -> made.toFragment(renderer.key(slot, mode), mark)))
            .exceptionally(failure -> Fragment.NONE);
    return ClockDeadline.in(DEADLINE_MILLIS, clock).orElse(rendered, Fragment.NONE);
  }

  @Override
  public long currentUntil(BlockRef ref, Fragment shown, long now) {
    return shown.stamp().verdict(purges) == Verdict.VALID ? shown.until() : now;
  }

  @Override
  public long slotEnd(BlockRef ref, long now) {
    return renderer.slot(ref, now).end();
  }

  @Override
  public void tick(long now) {
    int started = 0;
    for (SlotCell cell : cells.asMap().values()) {
      long slotStart = now - now % cell.length;
      boolean due = cell.usedInSlotEnding == slotStart && cell.newest.until() == slotStart;
      if (due && attempt(cell, now) != null && ++started == MAX_RENDERS_PER_TICK) {
        return;
      }
    }
  }

  @Override
  public List<Fragment> fragments(int limit) {
    return cells.asMap().values().stream()
        .map(cell -> cell.newest)
        .filter(fragment -> !fragment.isNone())
        .limit(limit)
        .toList();
  }

  /** The fragments in memory, for their bound to be shared with other sites. */
  public Cache<?, ?> memory() {
    return cells;
  }
}
