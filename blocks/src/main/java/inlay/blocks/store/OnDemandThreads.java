package inlay.blocks.store;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** Executors whose threads end when there is no work, so that an idle site has none. */
public final class OnDemandThreads {
  private static final long IDLE_SECONDS = 1;

  private OnDemandThreads() {}

  /** Daemon threads named {@code inlay-JOB}. A shutdown drops the tasks that are not due yet. */
  public static ScheduledExecutorService named(String job, int most) {
    var executor =
        new ScheduledThreadPoolExecutor(
            most,
            task -> {
              var thread = new Thread(task, "inlay-" + job);
              thread.setDaemon(true);
              return thread;
            });
    executor.setKeepAliveTime(IDLE_SECONDS, SECONDS);
    executor.allowCoreThreadTimeOut(true);
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return executor;
  }
}
