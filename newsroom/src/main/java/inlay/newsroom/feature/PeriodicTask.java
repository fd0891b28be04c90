package inlay.newsroom.feature;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Failures;
import inlay.blocks.store.SiteLog;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Background work that starts at the first tick of each period. Runs never overlap. Only the first
 * of a series of failures is logged.
 */
final class PeriodicTask {
  private final SiteLog logger = SiteLog.of(PeriodicTask.class);
  private final String name;
  private final long period;

  private final Supplier<CompletableFuture<?>> work;
  private CompletableFuture<Boolean> succeeded = completedFuture(true);
  private long lastNumber = -1;

  PeriodicTask(Duration period, String name, Supplier<CompletableFuture<?>> work) {
    this.name = name;
    this.period = period.toMillis();
    this.work = work;
  }

  /** A task that is retried until it has succeeded once. */
  static PeriodicTask once(String name, Supplier<CompletableFuture<?>> work) {
    var done = new AtomicBoolean();
    return new PeriodicTask(
        Duration.ofSeconds(5),
        name,
        () -> done.get() ? completedFuture(true) : work.get().thenRun(() -> done.set(true)));
  }

  void tick(long now) {
    long number = now / period;
    if (number == lastNumber || !succeeded.isDone()) {
      return;
    }
    boolean lastSucceeded = succeeded.join();

    lastNumber = number;
    succeeded =
        work.get()
            .handle(
                (result, failure) -> {
                  if (failure != null && lastSucceeded) {
                    logger.warn(
                        "{} failed, and will be tried again: {}", name, Failures.reason(failure));
                  }
                  return failure == null;
                });
  }
}
