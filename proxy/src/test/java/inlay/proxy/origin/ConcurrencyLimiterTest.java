package inlay.proxy.origin;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.origin.ConcurrencyLimiter.Load;
import inlay.proxy.origin.OriginFailure.Kind;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConcurrencyLimiterTest implements OriginEvents {
  /** Its event loop runs tasks, and its clock moves, only when a test says so. */
  private final EmbeddedChannel channel = new EmbeddedChannel();

  private final List<CompletableFuture<String>> started = new ArrayList<>();
  private final List<Kind> failures = new ArrayList<>();

  @Override
  public void answered(int status, long nanos) {}

  @Override
  public void failed(Kind kind) {
    failures.add(kind);
  }

  private ConcurrencyLimiter limiter(int limit, int queue) {
    channel.freezeTime();
    return new ConcurrencyLimiter(limit, queue, Duration.ofSeconds(30), this);
  }

  private CompletableFuture<String> submit(ConcurrencyLimiter limiter) {
    return limiter.run(
        channel.eventLoop(),
        () -> {
          var job = new CompletableFuture<String>();
          started.add(job);
          return job;
        });
  }

  private void advance(long millis) {
    channel.advanceTimeBy(millis, TimeUnit.MILLISECONDS);
    channel.runPendingTasks();
    channel.runPendingTasks();
  }

  @ParameterizedTest
  @CsvSource({
    "2, 3, 1, 1, 0, 0",
    "2, 3, 2, 2, 0, 0",
    "2, 3, 5, 2, 3, 0",
    "2, 3, 7, 2, 3, 2",
    "1, 0, 2, 1, 0, 1"
  })
  void jobsRunThenWaitThenAreRefused(
      int limit, int queue, int jobs, int running, int waiting, int refused) {
    ConcurrencyLimiter limiter = limiter(limit, queue);
    var results = IntStream.range(0, jobs).mapToObj(i -> submit(limiter)).toList();
    assertThat(started).hasSize(running);
    assertThat(limiter.load()).isEqualTo(new Load(running, waiting));
    assertThat(results).filteredOn(CompletableFuture::isCompletedExceptionally).hasSize(refused);
    assertThat(failures).isEqualTo(Collections.nCopies(refused, Kind.BUSY));
  }

  @Test
  void aJobThatEndsEitherWayAdmitsTheOldestWaiter() {
    ConcurrencyLimiter limiter = limiter(1, 2);
    var results = List.of(submit(limiter), submit(limiter), submit(limiter));
    started.get(0).completeExceptionally(new IOException("failed"));
    advance(0);
    started.get(1).complete("second");
    advance(0);
    started.get(2).complete("third");
    assertThat(results.get(0)).isCompletedExceptionally();
    assertThat(results.get(1)).isCompletedWithValue("second");
    assertThat(results.get(2)).isCompletedWithValue("third");
    assertThat(limiter.load()).isEqualTo(new Load(0, 0));
  }

  @Test
  void aWaiterIsRefusedAtTheTimeoutAndNeverStarts() {
    ConcurrencyLimiter limiter = limiter(1, 1);
    submit(limiter);
    CompletableFuture<String> waiter = submit(limiter);
    advance(29_999);
    assertThat(waiter).isNotDone();
    advance(1);
    assertThat(waiter).isCompletedExceptionally();
    assertThat(failures).containsExactly(Kind.BUSY);
    started.get(0).complete("late");
    advance(0);
    assertThat(started).hasSize(1);
    assertThat(limiter.load()).isEqualTo(new Load(0, 0));
  }

  @Test
  void aJobThatThrowsFreesItsPlace() {
    ConcurrencyLimiter limiter = limiter(1, 0);
    CompletableFuture<String> result =
        limiter.run(
            channel.eventLoop(),
            () -> {
              throw new IllegalStateException("a bug");
            });
    assertThat(result).isCompletedExceptionally();
    assertThat(limiter.load()).isEqualTo(new Load(0, 0));
  }
}
