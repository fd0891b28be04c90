package inlay.blocks.store.replica;

import inlay.blocks.store.Batches;
import inlay.blocks.store.Changes;
import inlay.blocks.store.Failures;
import inlay.blocks.store.OnDemandThreads;
import inlay.blocks.store.SiteLog;
import inlay.blocks.store.Tables;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Compares keys between Redis and {@code state.db}: those that {@link WriteNotices} names, and all
 * of them after a loss. Named keys are also taken between the batches of a long comparison.
 */
final class Reconciler {
  private static final Duration MIN_PAUSE = Duration.ofMillis(200);
  private static final Duration MAX_PAUSE = Duration.ofSeconds(10);

  /** Finds a loss of which Redis gives no sign, such as one evicted key. */
  private static final Duration COMPARE_ALL_EVERY = Duration.ofHours(1);

  /** More than the time between two comparisons, and than the error of any clock. */
  private static final Duration MARGIN = Duration.ofDays(1);

  private static final int KEYS_PER_NOTICE = 500;
  private static final String STATE = Replica.KEY_PREFIX + "state";
  private static final String COMPARED_AT = "compared-at";

  private final SiteLog logger = SiteLog.of(Reconciler.class);
  private final Map<String, ReplicatedTable> tables;
  private final WriteNotices notices;
  private final Tables local;
  private final Tables redis;
  private final InstantSource clock;
  private final ExecutorService thread = OnDemandThreads.named("reconcile", 1);
  private final AtomicBoolean queued = new AtomicBoolean();
  private volatile boolean closed;
  private long lossesRepaired;
  private long lossesWithDeletionsSent;
  private long comparedAtNanos = System.nanoTime();
  private boolean failing;
  private boolean inTouch;

  Reconciler(
      Map<String, ReplicatedTable> tables,
      WriteNotices notices,
      Tables local,
      Tables redis,
      InstantSource clock) {
    this.tables = tables;
    this.notices = notices;
    this.local = local;
    this.redis = redis;
    this.clock = clock;
  }

  void start() {
    notices.onWork(this::wake);
    wake();
  }

  /** Has whatever is due compared. It returns at once. */
  synchronized void wake() {
    if (!closed && queued.compareAndSet(false, true)) {
      thread.execute(this::run);
    }
  }

  void close() {
    synchronized (this) {
      closed = true;
      thread.shutdownNow();
    }
    try {
      thread.awaitTermination(1, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    queued.set(false);
    try {
      while (!closed) {
        long losses = notices.losses();
        long began = System.nanoTime();
        if (tryToCompare()) {
          return;
        }
        pauseAfterFailure(System.nanoTime() - began, losses);
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  /** The pause grows with the work that was wasted, as on a full Redis. Another loss ends it. */
  private void pauseAfterFailure(long wastedNanos, long losses) throws InterruptedException {
    long end = System.nanoTime() + Math.min(5 * wastedNanos, MAX_PAUSE.toNanos());
    do {
      Thread.sleep(MIN_PAUSE.toMillis());
    } while (System.nanoTime() - end < 0 && notices.losses() == losses);
  }

  private boolean tryToCompare() {
    try {
      if (!inTouch) {
        // Fails at once while Redis is away, before any work on state.db.
        redis.length(STATE).join();
        dropWhatMayHaveBeenDeleted();
        inTouch = true;
      }
      sendLatestDeletionsAfterALoss();
      compareDue();
      long losses = notices.losses();
      if (losses != lossesRepaired
          || System.nanoTime() - comparedAtNanos >= COMPARE_ALL_EVERY.toNanos()) {
        compareAll(losses);
        lossesRepaired = losses;
        comparedAtNanos = System.nanoTime();
        saveComparedAt();
      }
      failing = false;
    } catch (CancellationException startOver) {
      return true;
    } catch (RuntimeException e) {
      if (!failing && !closed) {
        logger.warn(
            "Could not compare stories and pushes with Redis, and will try again: {}",
            Failures.reason(e));
      }
      failing = true;
      inTouch = false;
    }
    return !failing;
  }

  /**
   * Takedowns go before all else. They also go alone, since a full Redis takes deletions but
   * refuses a batch that has any value.
   */
  private void sendLatestDeletionsAfterALoss() {
    long losses = notices.losses();
    if (losses != lossesWithDeletionsSent) {
      tables.forEach(
          (name, table) -> {
            int sent = table.upkeep().reconcile(table.upkeep().latestDeletions());
            if (sent > 0) {
              logger.info("Sent Redis {} deletions of {} that it lacked", sent, name);
            }
          });
      lossesWithDeletionsSent = losses;
    }
  }

  /** Keys that fail, as a push does on a full Redis, stay due and hold up no other kind. */
  private void compareDue() {
    RuntimeException failure = null;
    for (Map.Entry<WriteNotices.Due, Set<String>> due : notices.takeDue().entrySet()) {
      try {
        compareAndRemove(due.getKey(), due.getValue());
      } catch (RuntimeException e) {
        notices.add(due.getKey(), due.getValue());
        failure = e;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  private void compareAndRemove(WriteNotices.Due kind, Set<String> keys) {
    for (List<String> some : Batches.of(List.copyOf(keys), KEYS_PER_NOTICE)) {
      ReplicatedTable table = tables.get(kind.table());
      if (table != null && !closed) {
        table.upkeep().reconcile(some);
        notices.announce(kind.table(), kind.own() ? some : List.of()).join();
      }
      some.forEach(keys::remove);
    }
  }

  /** Throws CancellationException if there is another loss meanwhile, or the node stops. */
  private void compareAll(long losses) {
    tables.forEach(
        (name, table) -> {
          var sent = new AtomicLong();
          table
              .upkeep()
              .forAllKeys(
                  keys -> {
                    if (closed || notices.losses() != losses) {
                      throw new CancellationException();
                    }
                    sent.addAndGet(table.upkeep().reconcile(keys));
                    compareDue();
                  });
          if (sent.get() > 0) {
            logger.info("Sent Redis {} {} that it lacked, deletions included", sent, name);
          }
        });
  }

  /**
   * A node that was away for longer than deletions are kept cannot tell a deleted value from a lost
   * one. It trusts Redis, unless that is empty.
   */
  private void dropWhatMayHaveBeenDeleted() {
    long now = clock.millis();
    String saved = local.get(STATE, List.of(COMPARED_AT)).join().get(COMPARED_AT);
    long knownUntil = saved == null ? now : Long.parseLong(saved) + MARGIN.toMillis();
    if (now - knownUntil > Replica.DELETIONS_KEPT.minus(MARGIN.multipliedBy(2)).toMillis()) {
      tables.forEach(
          (name, table) -> {
            if (redis.length(name).join() > 0) {
              table.upkeep().dropWhatRedisLacks(knownUntil);
            }
          });
      // Now, or what this node goes on to restore would make an empty Redis look trustworthy.
      saveComparedAt();
    }
  }

  private void saveComparedAt() {
    local.apply(new Changes().put(STATE, COMPARED_AT, Long.toString(clock.millis()))).join();
  }
}
