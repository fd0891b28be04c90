package inlay.proxy.purge;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.store.ClockDeadline;
import inlay.blocks.store.Journal;
import inlay.blocks.store.OnDemandThreads;
import inlay.blocks.store.Position;
import inlay.blocks.store.Purges;
import inlay.blocks.store.SiteLog;
import inlay.proxy.purge.Backlog.Item;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gets this node's purges into the journal, and into each later epoch of it.
 *
 * <p>A node applies its own purge when it reads it back from the journal, like any other, so the
 * purge takes effect once and pages fetched after it are valid on every node. Only if the journal
 * fails or is slow does the node apply the purge directly. Either way, the purge is in the outbox
 * on disk before its caller is answered.
 *
 * <p>State changes under this object's lock. One worker writes the disk, and blocks while it is
 * synced. So a purge is appended on its caller's thread, where no earlier purge holds it up.
 */
final class PurgeSender implements AutoCloseable {
  private static final long READ_BACK_MILLIS = 500;
  private static final long RETRY_MILLIS = 500;
  private static final int RETRY_BATCH = 128;
  private static final int MOST_TARGETS_WAITING = 100_000;

  /** What a waiting purge costs besides its targets, counted in targets. */
  private static final int PURGE_OVERHEAD = 4;

  private final SiteLog logger = SiteLog.of(PurgeSender.class);
  private final Journal journal;
  private final Outbox outbox;
  private final PurgeHistory history;
  private final InstantSource clock;
  private final Consumer<PurgeLogEntry> onApplied;
  private final Map<UUID, Submission> waiting = new ConcurrentHashMap<>();
  private final Semaphore waitingTargets = new Semaphore(MOST_TARGETS_WAITING);
  private final ScheduledExecutorService worker = OnDemandThreads.named("purges", 1);
  private final AtomicBoolean retryDue = new AtomicBoolean();

  private volatile boolean caughtUp;

  /** The highest number that the present epoch has given to a purge of this node's. */
  private volatile long awaitedNumber;

  private String epoch = Position.NOWHERE.epoch();
  private boolean resending;

  /**
   * A purge that this node has accepted.
   *
   * @param overdue completes when the node stops waiting to read the purge back from the journal
   */
  private record Submission(
      PurgeLogEntry entry, CompletableFuture<Boolean> overdue, CompletableFuture<Boolean> done) {}

  /** {@code onApplied} is told of each submitted purge once it is in force here. */
  PurgeSender(
      Journal journal,
      Outbox outbox,
      PurgeHistory history,
      InstantSource clock,
      Consumer<PurgeLogEntry> onApplied) {
    this.journal = journal;
    this.outbox = outbox;
    this.history = history;
    this.clock = clock;
    this.onApplied = onApplied;
    outbox.onChange(this::retrySoon);
  }

  /** See {@link PurgeLog#submit}. */
  CompletableFuture<Boolean> submit(Purge purge) {
    int permits = PURGE_OVERHEAD + purge.targets().size();
    if (!waitingTargets.tryAcquire(permits)) {
      return CompletableFuture.failedFuture(
          new RejectedExecutionException("too many purges are waiting; send this one again"));
    }
    var submission =
        new Submission(
            new PurgeLogEntry(UUID.randomUUID(), clock.instant(), purge),
            new CompletableFuture<>(),
            new CompletableFuture<>());
    submission.done().whenComplete((shared, failure) -> waitingTargets.release(permits));
    if (startWaiting(submission)) {
      send(submission);
    } else {
      submission.done().completeExceptionally(new RejectedExecutionException("shutting down"));
    }
    return submission.done().copy();
  }

  /**
   * Whether the journal, as far as this position, has every purge of this node's. None is missed: a
   * purge enters the outbox before the clock moves, and raises awaitedNumber before it counts as
   * sent.
   */
  boolean isAllLoggedBy(Position lastRead) {
    return caughtUp && outbox.unsent() == 0 && lastRead.number() >= awaitedNumber;
  }

  /** Takes an entry that has been read and applied, and returns whether it is this node's own. */
  boolean readBack(Position position, UUID id) {
    Submission submission;
    synchronized (this) {
      submission = waiting.remove(id);
      if (submission == null) {
        return acknowledged(id, position);
      }
      outbox.delivered(Item.of(submission.entry()), position);
    }
    finish(submission, true);
    return true;
  }

  /** Waiting purges may now never be read back, so they are applied directly. */
  void fellBehind() {
    caughtUp = false;
    waiting.values().forEach(submission -> submission.overdue().complete(true));
  }

  /** The journal is read from this position on, which may be in a new epoch. */
  synchronized void restartedAt(Position position) {
    if (!epoch.isEmpty()) {
      outbox.addRepeat(history.markArrival(clock.instant()));
    }
    if (!epoch.equals(position.epoch())) {
      epoch = position.epoch();
      awaitedNumber = 0;
    }
    outbox.repeatIn(epoch, clock.instant());
  }

  void caughtUp() {
    caughtUp = true;
    worker.execute(this::resend);
  }

  /** Purges that have not been read back from the journal are saved for the next start. */
  @Override
  public void close() {
    synchronized (this) {
      worker.shutdown();
    }
    try {
      if (!worker.awaitTermination(10_000, MILLISECONDS)) {
        logger.warn("Gave up waiting for pending purges to be written");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    List<Submission> unconfirmed = waiting.values().stream().filter(this::applyIfWaiting).toList();
    outbox.save();
    unconfirmed.forEach(submission -> submission.done().complete(false));
  }

  /** Returns false once closing has begun, since {@link #close} might then miss the purge. */
  private synchronized boolean startWaiting(Submission submission) {
    if (worker.isShutdown()) {
      return false;
    }
    waiting.put(submission.entry().id(), submission);
    return true;
  }

  private void send(Submission submission) {
    journal
        .append(submission.entry().encode())
        .whenCompleteAsync(
            (position, failure) -> {
              CompletableFuture<Boolean> overdue = submission.overdue();
              overdue.thenRunAsync(() -> applyUnconfirmed(submission, position), worker);
              if (failure != null || !caughtUp) {
                overdue.complete(true);
              } else {
                ClockDeadline.in(READ_BACK_MILLIS, clock)
                    .ifNotDone(submission.done(), () -> overdue.complete(true));
              }
            },
            worker);
  }

  private void applyUnconfirmed(Submission submission, @Nullable Position position) {
    if (applyIfWaiting(submission)) {
      if (position != null) {
        acknowledged(submission.entry().id(), position);
      }
      finish(submission, position != null);
    }
  }

  /** Applies a submission directly, unless it has been read back meanwhile. */
  private synchronized boolean applyIfWaiting(Submission submission) {
    if (waiting.remove(submission.entry().id()) == null) {
      return false;
    }
    outbox.addPending(submission.entry());
    history.applyDirectly(submission.entry().purge());
    return true;
  }

  private void finish(Submission submission, boolean logged) {
    onApplied.accept(submission.entry());
    // Queued behind other purges, so that a burst of them shares one write.
    Runnable saveAndAnswer =
        () -> {
          if (outbox.save() || (logged && journal.isLocal())) {
            submission.done().complete(logged);
          } else {
            submission
                .done()
                .completeExceptionally(new RejectedExecutionException(Purges.NOT_SAVED));
          }
        };
    try {
      worker.execute(saveAndAnswer);
    } catch (RejectedExecutionException closing) {
      saveAndAnswer.run();
    }
  }

  /**
   * Returns whether the outbox has this purge. A position in another epoch is ignored, since that
   * may be the epoch that was lost.
   */
  private synchronized boolean acknowledged(UUID id, Position position) {
    Optional<Item> item = outbox.find(id);
    if (item.isPresent() && position.epoch().equals(epoch)) {
      awaitedNumber = Math.max(awaitedNumber, position.number());
      outbox.delivered(item.get(), position);
    }
    return item.isPresent();
  }

  /** Goes on for as long as the outbox has something to send or to save. */
  private void retrySoon() {
    if (retryDue.compareAndSet(false, true)) {
      try {
        worker.schedule(this::retry, RETRY_MILLIS, MILLISECONDS);
      } catch (RejectedExecutionException closing) {
        // Closing saves the outbox.
      }
    }
  }

  private void retry() {
    retryDue.set(false);
    resend();
    if (!outbox.isSettled()) {
      retrySoon();
    }
  }

  private void resend() {
    List<Item> batch = caughtUp && !resending ? outbox.nextToSend(RETRY_BATCH) : List.of();
    if (batch.isEmpty()) {
      outbox.save();
      return;
    }
    resending = true;
    CompletableFuture.allOf(
            batch.stream()
                .map(
                    item ->
                        journal
                            .append(item.bytes())
                            .thenAcceptAsync(position -> acknowledged(item.id(), position), worker))
                .toArray(CompletableFuture<?>[]::new))
        .whenCompleteAsync(
            (sent, failure) -> {
              resending = false;
              if (batch.stream().noneMatch(item -> outbox.isUnsent(item.id()))) {
                resend();
              }
            },
            worker);
  }
}
