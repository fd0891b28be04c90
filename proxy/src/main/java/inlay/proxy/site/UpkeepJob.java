package inlay.proxy.site;

import inlay.blocks.store.Failures;
import inlay.blocks.store.SiteLog;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;

/** Blocking work that repeats after a pause. It logs only the first of a run of failures. */
final class UpkeepJob {
  private final SiteLog logger = SiteLog.of(UpkeepJob.class);
  private final String what;
  private final Duration pause;
  private final BooleanSupplier work;
  private volatile boolean waiting = true;
  private long dueAtNanos = System.nanoTime();
  private boolean failing;

  /** {@code work} gives whether it is to be repeated. A failure always is. */
  UpkeepJob(String what, Duration pause, BooleanSupplier work) {
    this.what = what;
    this.pause = pause;
    this.work = work;
  }

  /** For one thread at a time. */
  void startIfDue(ExecutorService thread) {
    if (waiting && System.nanoTime() - dueAtNanos >= 0) {
      waiting = false;
      thread.execute(() -> run(thread));
    }
  }

  private void run(ExecutorService thread) {
    boolean again = true;
    try {
      again = work.getAsBoolean();
      failing = false;
    } catch (RuntimeException e) {
      if (!failing && !thread.isShutdown()) {
        logger.warn("Could not {}, and will try again: {}", what, Failures.reason(e));
      }
      failing = true;
    }
    dueAtNanos = System.nanoTime() + pause.toNanos();
    waiting = again;
  }
}
