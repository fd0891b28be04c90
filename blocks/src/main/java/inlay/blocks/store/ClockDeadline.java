package inlay.blocks.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/**
 * A deadline on an injected clock, which has no timers and so is polled. It also passes if the
 * clock is set back, so that a correction never lengthens a wait.
 */
public record ClockDeadline(InstantSource clock, long startMillis, long endMillis) {
  private static final long POLL_MILLIS = 50;

  public static ClockDeadline in(long millis, InstantSource clock) {
    long now = clock.millis();
    return new ClockDeadline(clock, now, now + millis);
  }

  public boolean hasPassed() {
    long now = clock.millis();
    return now >= endMillis || now < startMillis;
  }

  /** Completes {@code future} with {@code value} if it is not done by this deadline. */
  public <T> CompletableFuture<T> orElse(CompletableFuture<T> future, T value) {
    ifNotDone(future, () -> future.complete(value));
    return future;
  }

  /** Fails {@code future} if it is not done by this deadline. */
  public <T> CompletableFuture<T> orFail(CompletableFuture<T> future) {
    ifNotDone(
        future,
        () ->
            future.completeExceptionally(
                new TimeoutException("no result within " + (endMillis - startMillis) + " ms")));
    return future;
  }

  /** Runs a task if {@code future} is not done by this deadline. */
  public void ifNotDone(CompletableFuture<?> future, Runnable expire) {
    if (future.isDone()) {
      return;
    }
    if (hasPassed()) {
      expire.run();
    } else {
      long wait = Math.min(POLL_MILLIS, endMillis - clock.millis());
      CompletableFuture.delayedExecutor(wait, MILLISECONDS, Runnable::run)
          .execute(() -> ifNotDone(future, expire));
    }
  }
}
