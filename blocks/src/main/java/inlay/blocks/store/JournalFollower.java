package inlay.blocks.store;

import static java.util.Map.entry;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reads a journal for as long as it is open, and passes its entries to a listener. It holds no
 * thread while it waits.
 */
public final class JournalFollower implements AutoCloseable {
  private static final Duration MAX_WAIT = Duration.ofSeconds(10);
  private static final long MAX_READ_SECONDS = 5;
  private static final long FIRST_PAUSE_MILLIS = 10;
  private static final long MAX_PAUSE_MILLIS = 100;
  private static final int FAILURES_BEFORE_WARNING = 100;
  private static final long PAUSE_AFTER_BUG_MILLIS = 1_000;

  /** For all followers, since a node may have thousands and none of them blocks. */
  private static final ScheduledExecutorService THREADS = OnDemandThreads.named("follow", 2);

  private final SiteLog logger = SiteLog.of(JournalFollower.class);
  private final String name;
  private final Journal journal;
  private final Listener listener;
  private boolean closed;

  private Position position = Position.NOWHERE;
  private boolean caughtUp;
  private int failures;

  /** Called by one thread at a time, in the journal's order. It must not block. */
  public interface Listener {
    /** The entry at this position, which is one past the last position given. */
    void entry(Position position, byte[] entry);

    /** Entries up to this position are unknown: the first contact, a gap or a new epoch. */
    void restarted(Position position);

    /** Comes before {@link #restarted} if the old epoch ended at the last position given. */
    default void endedWhole() {}

    /** The newest entry has been reached, for the first time since a restart or a loss. */
    default void caughtUp() {}

    /** The journal cannot be read. Called once for each outage. */
    default void lost() {}
  }

  public JournalFollower(String name, Journal journal, Listener listener) {
    this.name = name;
    this.journal = journal;
    this.listener = listener;
  }

  public void start() {
    THREADS.execute(this::read);
  }

  /** The listener is not called once this has returned. */
  @Override
  public synchronized void close() {
    closed = true;
  }

  private synchronized void read() {
    if (!closed) {
      Duration maxWait = caughtUp ? MAX_WAIT : Duration.ZERO;
      completedFuture(position)
          .thenCompose(after -> journal.read(after, maxWait))
          .orTimeout(maxWait.toSeconds() + MAX_READ_SECONDS, TimeUnit.SECONDS)
          .whenCompleteAsync(this::onRead, THREADS);
    }
  }

  private synchronized void onRead(Journal.Batch batch, @Nullable Throwable failure) {
    if (closed) {
      return;
    }
    long pauseMillis = 0;
    try {
      if (failure == null) {
        deliver(batch);
        failures = 0;
      } else {
        pauseMillis = backOff(failure);
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      // The listener may have missed an entry, so it starts over rather than go on with a gap.
      logger.error("Could not apply the {} journal; reading it again", name, e);
      position = Position.NOWHERE;
      pauseMillis = backOff(e) + PAUSE_AFTER_BUG_MILLIS;
    }
    THREADS.schedule(this::read, pauseMillis, TimeUnit.MILLISECONDS);
  }

  private void deliver(Journal.Batch batch) {
    if (!batch.after().equals(position)) {
      position = batch.after();
      caughtUp = false;
      if (batch.whole()) {
        listener.endedWhole();
      }
      listener.restarted(position);
    }
    for (byte[] entry : batch.entries()) {
      position = new Position(position.epoch(), position.number() + 1);
      listener.entry(position, entry);
    }
    if (!caughtUp && position.number() >= batch.head()) {
      caughtUp = true;
      listener.caughtUp();
    }
  }

  /** Gives the pause before the next read, in milliseconds. */
  private long backOff(Throwable cause) {
    caughtUp = false;
    if (++failures == 1) {
      listener.lost();
    } else if (failures == FAILURES_BEFORE_WARNING) {
      logger.warn("Cannot read the {} journal: {}", name, Failures.reason(cause));
    }
    return Math.min(MAX_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * failures);
  }
}
