package inlay.proxy.origin;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Limits how many jobs run at once. The rest wait in a bounded queue, for a bounded time. */
public final class ConcurrencyLimiter {
  private final int limit;
  private final int queueLimit;
  private final Duration queueTimeout;
  private final OriginEvents events;
  private final Set<Turn> waiting = new LinkedHashSet<>();
  private int running;

  private record Turn(CompletableFuture<Boolean> admitted) {}

  ConcurrencyLimiter(int limit, int queueLimit, Duration queueTimeout, OriginEvents events) {
    this.limit = limit;
    this.queueLimit = queueLimit;
    this.queueTimeout = queueTimeout;
    this.events = events;
  }

  /** Starts the job when its turn comes, and holds its place until its future completes. */
  public <T> CompletableFuture<T> run(EventLoop loop, Supplier<CompletableFuture<T>> job) {
    return enter(loop)
        .thenCompose(
            admitted -> {
              if (!admitted) {
                events.failed(OriginFailure.Kind.BUSY);
                throw new OriginFailure(
                    OriginFailure.Kind.BUSY, "too many requests are waiting for the origin");
              }
              return completedFuture(job)
                  .thenCompose(Supplier::get)
                  .whenComplete((result, failure) -> leave());
            });
  }

  public record Load(int running, int waiting) {}

  public synchronized Load load() {
    return new Load(running, waiting.size());
  }

  private synchronized CompletableFuture<Boolean> enter(EventLoop loop) {
    if (running < limit) {
      running++;
      return completedFuture(true);
    }
    if (waiting.size() >= queueLimit) {
      return completedFuture(false);
    }
    var turn = new Turn(new CompletableFuture<>());
    waiting.add(turn);
    var timer = loop.schedule(() -> giveUp(turn), queueTimeout.toMillis(), MILLISECONDS);
    // The job starts in a new task, so that a run of jobs that fail at once cannot overflow the
    // stack.
    return turn.admitted().whenCompleteAsync((admitted, never) -> timer.cancel(false), loop);
  }

  private synchronized void giveUp(Turn turn) {
    if (waiting.remove(turn)) {
      turn.admitted().complete(false);
    }
  }

  private synchronized void leave() {
    Iterator<Turn> next = waiting.iterator();
    if (next.hasNext()) {
      Turn turn = next.next();
      next.remove();
      turn.admitted().complete(true);
    } else {
      running--;
    }
  }
}
