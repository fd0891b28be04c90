package inlay.proxy.purge;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.store.Journal;
import inlay.blocks.store.JournalFollower;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import inlay.blocks.store.SiteLog;
import inlay.blocks.store.sqlite.PendingPurges;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * The purges of all nodes, applied on this one in the journal's order. It follows the journal into
 * a {@link PurgeHistory}, and hands this node's own purges to a {@link PurgeSender}.
 */
public final class PurgeLog implements Purges, AutoCloseable {
  private final SiteLog logger = SiteLog.of(PurgeLog.class);
  private final InstantSource clock;
  private final Journal journal;
  private final Outbox outbox;
  private final PurgeSender sender;
  private final JournalFollower follower;
  private final PurgeHistory history = new PurgeHistory();
  private final List<Consumer<AppliedPurge>> listeners = new CopyOnWriteArrayList<>();
  private final CountDownLatch firstOutcome = new CountDownLatch(1);
  private final AtomicLong disconnectedSince = new AtomicLong();

  private volatile boolean historyRead;
  private volatile Preparation preparation =
      (purge, ready) -> CompletableFuture.completedFuture(true);

  /** Work that a purge must not overtake, such as hiding the pushed fragments that it names. */
  public interface Preparation {
    /**
     * Starts the work. The purge takes effect once {@code ready} has been run or the work has
     * ended, and its caller is answered only after the end. If the work fails, the purge still
     * applies, but its caller gets the failure.
     */
    CompletableFuture<?> start(Purge purge, Runnable ready);
  }

  /** Throws UncheckedIOException if a pending purge is from a later release. */
  public PurgeLog(Journal journal, PendingPurges pending, InstantSource clock) {
    this.clock = clock;
    this.journal = journal;
    this.outbox = new Outbox(pending, !journal.isLocal());
    this.sender = new PurgeSender(journal, outbox, history, clock, this::announce);
    this.follower = new JournalFollower("purges", journal, new JournalListener());
    noteDisconnected();
  }

  /** Follows the journal, and waits at most this long to catch up with it or fail to. */
  public void start(Duration longestWait) {
    unsent().forEach(history::applyDirectly);
    follower.start();

    try {
      if (!firstOutcome.await(longestWait.toMillis(), MILLISECONDS) || !historyRead) {
        logger.warn("Starting without the purge log; pages get short lifetimes until it is read");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Purges without blocking. Completes once the purge is in force on this node: with true if the
   * journal has it, and false if it is on disk until the journal takes it. Fails with
   * RejectedExecutionException, if too much is waiting, the log is closed, or the disk cannot take
   * it.
   */
  public CompletableFuture<Boolean> submit(Purge purge) {
    var ready = new CompletableFuture<Purge>();
    CompletableFuture<?> prepared = preparation.start(purge, () -> ready.complete(purge));
    prepared.whenComplete((done, failure) -> ready.complete(purge));
    return ready.thenCompose(sender::submit).thenCombine(prepared, (logged, done) -> logged);
  }

  public void beforeEachPurge(Preparation work) {
    preparation = work;
  }

  /**
   * Adds a listener, which must be quick. It is told of each purge once it is in force here, except
   * for the history that is read at start.
   */
  public void onApplied(Consumer<AppliedPurge> listener) {
    listeners.add(listener);
  }

  /**
   * Consecutive purges of the log.
   *
   * @param after the position just before the first; a reader who asked for another has missed some
   * @param head the number of the log's newest entry
   */
  public record Excerpt(Position after, List<Purge> purges, long head) {}

  /** Reads some of the purges after a position, without waiting for any. */
  public CompletableFuture<Excerpt> read(Position after) {
    return journal
        .read(after, Duration.ZERO)
        .thenApply(
            batch ->
                new Excerpt(
                    batch.after(),
                    batch.entries().stream().map(bytes -> decode(bytes).purge()).toList(),
                    batch.head()));
  }

  /** How far this node has applied the log. */
  public Position lastRead() {
    return history.clock().lastRead();
  }

  /** The purges that wait on this node for the journal to take them. */
  public List<Purge> unsent() {
    return outbox.nextToSend(Integer.MAX_VALUE).stream()
        .map(item -> decode(item.bytes()).purge())
        .toList();
  }

  /** How many purges wait on this node for the journal to take them. */
  public int pending() {
    return outbox.unsent();
  }

  @Override
  public long now() {
    return history.clock().now();
  }

  @Override
  public Verdict since(long mark, PurgeSubject subject) {
    return history.index().since(mark, subject);
  }

  @Override
  public boolean anyTagSince(long mark) {
    return history.index().anyTagSince(mark);
  }

  @Override
  public boolean tagsSince(long mark, List<String> tags) {
    return history.index().tagsSince(mark, tags);
  }

  @Override
  public Position share(long mark) {
    return history.clock().share(mark);
  }

  @Override
  public long adopt(Position position) {
    PurgeClock present = history.clock();
    return sender.isAllLoggedBy(present.lastRead()) ? present.adopt(position) : UNTRUSTED;
  }

  @Override
  public long disconnectedSince() {
    long since = disconnectedSince.get();
    if (since != 0 && since > clock.millis()) {
      // The clock was set back, which must not lengthen the short lifetimes of an outage.
      disconnectedSince.compareAndSet(since, clock.millis());
      return disconnectedSince.get();
    }
    return since;
  }

  @Override
  public void close() {
    follower.close();
    sender.close();
  }

  private void noteDisconnected() {
    disconnectedSince.compareAndSet(0, Math.max(1, clock.millis()));
  }

  private void announce(PurgeLogEntry entry) {
    Duration lag = Duration.between(entry.submitted(), clock.instant());
    UUID id = entry.id();
    var applied =
        new AppliedPurge(
            entry.purge(),
            entry.submitted(),
            lag.isNegative() ? Duration.ZERO : lag,
            () -> outbox.isUnsent(id));
    for (Consumer<AppliedPurge> listener : listeners) {
      try {
        listener.accept(applied);
      } catch (RuntimeException e) {
        logger.error("A purge listener failed", e);
      }
    }
  }

  /** An unreadable entry may have named any page, so it counts as a purge of everything. */
  private PurgeLogEntry decode(byte[] bytes) {
    try {
      return PurgeLogEntry.decode(bytes);
    } catch (IOException e) {
      logger.warn("Purging everything in place of an unreadable purge: {}", e.toString());
      return new PurgeLogEntry(UUID.randomUUID(), clock.instant(), Purge.EVERYTHING);
    }
  }

  private final class JournalListener implements JournalFollower.Listener {
    private boolean whole;

    @Override
    public void entry(Position position, byte[] bytes) {
      PurgeLogEntry entry = decode(bytes);
      boolean isNew = history.apply(position, entry);
      boolean own = sender.readBack(position, entry.id());
      if (isNew && !own && historyRead) {
        announce(entry);
      }
    }

    @Override
    public void endedWhole() {
      whole = true;
    }

    @Override
    public void restarted(Position position) {
      sender.fellBehind();
      PurgeHistory.Pages pages = history.restartAt(position, whole);
      whole = false;
      sender.restartedAt(position);
      if (historyRead) {
        logger.warn(
            switch (pages) {
              case VALID ->
                  "Redis was restarted or replaced with its purge log whole, so pages in memory stay valid";
              case SOFTLY_PURGED ->
                  "Part of the purge log may be lost, so pages in memory are refreshed and purges repeated";
              case DROPPED ->
                  "Unread purges were trimmed from the log, so no page from before now is trusted";
            });
      }
    }

    @Override
    public void caughtUp() {
      sender.caughtUp();
      disconnectedSince.set(0);
      historyRead = true;
      firstOutcome.countDown();
    }

    @Override
    public void lost() {
      sender.fellBehind();
      noteDisconnected();
      firstOutcome.countDown();
    }
  }
}
