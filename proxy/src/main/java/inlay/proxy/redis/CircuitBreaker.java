package inlay.proxy.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A circuit breaker over the connections to Redis, so that no caller waits on one that is silent.
 *
 * <p>A command that times out or loses its connection opens the breaker: later commands fail at
 * once. After a timeout the keeper thread pings on the same connection, and an answer closes the
 * breaker, so a hiccup costs one round trip. Silence or a broken connection makes it dial again.
 * Only the keeper dials.
 *
 * <p>Timeouts run on the thread that reads responses, which reads before it runs timers. A pause of
 * this process therefore does not time out a command whose response has arrived.
 *
 * <p>Lane 0 carries ordinary commands. Each further lane is a connection for one blocking reader.
 * All lanes are dialled and dropped together, so they follow a failover together.
 */
final class CircuitBreaker implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofMillis(950);

  private static final Logger LOG = LoggerFactory.getLogger(CircuitBreaker.class);
  private static final int MOST_IN_FLIGHT = 10_000;
  private static final int MOST_EXTENSIONS = 3;
  private static final long HEARTBEAT_MILLIS = 500;
  private static final long GRACE_MILLIS = 2_000;
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long LONGEST_PAUSE_MILLIS = 500;

  private final RedisAddress address;
  private final @Nullable Path caFile;
  private final Thread keeper = new Thread(this::keep, "inlay-redis");
  private final Semaphore deadline = new Semaphore(0);
  private final Semaphore room = new Semaphore(MOST_IN_FLIGHT);
  private final AtomicLong responses = new AtomicLong();
  private final AtomicInteger lanes = new AtomicInteger(1);
  private final AtomicReference<@Nullable Fault> broken = new AtomicReference<>();
  private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();

  private volatile List<RedisConnection> wires = List.of();
  private volatile @Nullable String trouble = "not connected yet";
  private volatile boolean closed;

  /** A failure that no ping on lane 0 can clear. */
  private record Fault(RedisConnection wire, String reason) {}

  CircuitBreaker(RedisAddress address, @Nullable Path caFile) {
    this.address = address;
    this.caFile = caFile;
    keeper.setDaemon(true);
  }

  void start() {
    keeper.start();
  }

  boolean isUp() {
    return trouble == null && !closed;
  }

  /** Completes when the first attempt to connect has ended, either way. */
  CompletableFuture<Void> firstAttempt() {
    return firstAttempt;
  }

  int addLane() {
    int lane = lanes.getAndIncrement();
    deadline.release();
    return lane;
  }

  boolean hasLane(int lane) {
    return lane < wires.size();
  }

  <T> CompletableFuture<T> run(
      int lane,
      Duration timeout,
      Function<RedisClusterAsyncCommands<String, byte[]>, ? extends CompletionStage<T>> command) {
    List<RedisConnection> current = wires;
    String reason = trouble;
    if (reason != null || lane >= current.size()) {
      return CompletableFuture.failedFuture(unavailable(reason == null ? "not connected" : reason));
    }
    if (!room.tryAcquire()) {
      return CompletableFuture.failedFuture(unavailable(MOST_IN_FLIGHT + " commands are waiting"));
    }
    RedisConnection wire = current.get(lane);
    var response = new CompletableFuture<T>();
    try {
      command
          .apply(wire.commands())
          .whenComplete(
              (value, failure) -> {
                if (failure == null) {
                  responses.incrementAndGet();
                  response.complete(value);
                } else {
                  response.completeExceptionally(failure);
                }
              });
      // Queued behind the write, so that time spent waiting for the I/O thread does not count.
      wire.loop().execute(() -> watch(wire, response, timeout, MOST_EXTENSIONS));
    } catch (RuntimeException e) {
      response.completeExceptionally(e);
    }
    return response.handle(
        (value, failure) -> {
          room.release();
          if (failure != null) {
            throw judge(wire, failure);
          }
          return value;
        });
  }

  @Override
  public void close() {
    closed = true;
    trouble = "the link is closed";
    keeper.interrupt();
  }

  /** A command that is late while others are answered is in a queue, not in an outage. */
  private void watch(
      RedisConnection wire, CompletableFuture<?> response, Duration wait, int extensions) {
    long answered = responses.get();
    Runnable expire =
        () -> {
          if (extensions > 0 && isUp() && responses.get() != answered) {
            watch(wire, response, TIMEOUT, extensions - 1);
          } else {
            response.completeExceptionally(new TimeoutException());
          }
        };
    Future<?> timer = wire.loop().schedule(expire, wait.toMillis(), MILLISECONDS);
    response.whenComplete((value, failure) -> timer.cancel(false));
  }

  /**
   * An error response shows that Redis is there, unless it says that this is no master any more.
   */
  private RuntimeException judge(RedisConnection wire, Throwable failure) {
    Throwable cause =
        failure instanceof CompletionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    String reason = reason(cause);
    if (cause instanceof RedisCommandExecutionException refusal && !reason.contains("READONLY")) {
      return refusal;
    }
    int lane = wires.indexOf(wire);
    if (lane >= 0) {
      if (lane > 0 || !(cause instanceof TimeoutException)) {
        broken.set(new Fault(wire, reason));
      }
      trouble = reason;
      deadline.release();
    }
    return unavailable(reason);
  }

  private void keep() {
    try (var dialer = new RedisConnector(address, caFile)) {
      int failures = 0;
      while (!closed) {
        try {
          check(dialer);
          if (failures > 0) {
            LOG.info("Redis at {} answers again", address);
          }
          failures = 0;
          trouble = null;
          firstAttempt.complete(null);
          if (deadline.tryAcquire(HEARTBEAT_MILLIS, MILLISECONDS)) {
            deadline.drainPermits();
          }
        } catch (ExecutionException | TimeoutException | RuntimeException e) {
          trouble = reason(e);
          hangUp();
          if (++failures == 1 && !closed) {
            LOG.warn("Redis at {} is unavailable: {}", address, trouble);
          }
          firstAttempt.complete(null);
          Thread.sleep(Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * failures));
        }
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    } finally {
      trouble = "the link is closed";
      firstAttempt.complete(null);
    }
  }

  private void check(RedisConnector dialer)
      throws ExecutionException, InterruptedException, TimeoutException {
    Fault fault = broken.getAndSet(null);
    if (fault != null && wires.contains(fault.wire())) {
      throw new RedisException(fault.reason());
    }
    if (wires.stream().anyMatch(wire -> !wire.connection().isOpen())) {
      throw new RedisException("the connection was closed");
    }
    if (wires.isEmpty()) {
      dialer.survey();
    }
    while (wires.size() < lanes.get()) {
      List<RedisConnection> more = new ArrayList<>(wires);
      more.add(dialer.dial());
      wires = List.copyOf(more);
    }
    CompletableFuture<?> answer = wires.get(0).probe().get();
    // A ping may be queued too, but in a cluster the responses may all be from other nodes.
    for (int extensions = address.cluster() ? 0 : MOST_EXTENSIONS; ; extensions--) {
      long answered = responses.get();
      try {
        answer.get(TIMEOUT.toMillis(), MILLISECONDS);
        return;
      } catch (TimeoutException late) {
        if (extensions == 0 || responses.get() == answered) {
          trouble = reason(late);
          answer.get(GRACE_MILLIS, MILLISECONDS);
          return;
        }
      }
    }
  }

  private void hangUp() {
    List<RedisConnection> old = wires;
    wires = List.of();
    old.forEach(RedisConnection::close);
  }

  private RedisException unavailable(String reason) {
    return new RedisException("Redis at " + address + " is unavailable: " + reason);
  }

  private static String reason(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    if (root instanceof TimeoutException) {
      return "no answer in time";
    }
    if (root instanceof ClosedChannelException) {
      return "the connection was closed";
    }
    return root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
  }
}
