package inlay.newsroom.feature;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Background work that a tick starts when it is due. Runs never overlap, and one that fails is
 * tried again. An outage is logged once.
 */
final class PeriodicTask {
  private static final Logger LOG = LoggerFactory.getLogger(PeriodicTask.class);
  private static final long RETRY_MILLIS = 5000;

  private final String name;
  private final long period;
  private final boolean repeats;
  private final Supplier<CompletableFuture<?>> work;
  private CompletableFuture<Boolean> succeeded = completedFuture(true);
  private long lastTurn = -1;

  private PeriodicTask(
      String name, long period, boolean repeats, Supplier<CompletableFuture<?>> work) {
    this.name = name;
    this.period = period;
    this.repeats = repeats;
    this.work = work;
  }

  static PeriodicTask once(String name, Supplier<CompletableFuture<?>> work) {
    return new PeriodicTask(name, RETRY_MILLIS, false, work);
  }

  static PeriodicTask every(Duration period, String name, Supplier<CompletableFuture<?>> work) {
    return new PeriodicTask(name, period.toMillis(), true, work);
  }

  void tick(long now) {
    long turn = now / period;
    if (turn == lastTurn || !succeeded.isDone()) {
      return;
    }
    boolean wasWell = succeeded.join();
    if (!repeats && wasWell && lastTurn >= 0) {
      return;
    }
    lastTurn = turn;
    succeeded =
        work.get()
            .handle(
                (result, failure) -> {
                  if (failure != null && wasWell) {
                    LOG.warn(
                        "{} failed, and will be tried again: {}",
                        name,
                        StoreFailure.reason(failure));
                  }
                  return failure == null;
                });
  }
}
