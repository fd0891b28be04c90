package inlay.proxy.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.store.Failures;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A circuit breaker over the connections to Redis, so that no caller waits on one that is silent.
 *
 * <p>A command that times out or loses its connection opens the breaker: later commands fail at
 * once. After a timeout the monitor thread pings on the same connection, and a response closes the
 * breaker, so a short stall costs one round trip. If the ping fails or the connection is broken, it
 * reconnects. Only the monitor thread connects.
 *
 * <p>Timeouts run on the thread that reads responses, which reads before it runs timers. A pause of
 * this process therefore does not time out a command whose response has arrived.
 *
 * <p>Connection 0 carries ordinary commands. Each further one serves one blocking reader. All are
 * opened and closed together, so they follow a failover together.
 */
final class CircuitBreaker implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofMillis(950);

  private static final Logger LOG = LoggerFactory.getLogger(CircuitBreaker.class);

  private static final int MOST_EXTENSIONS = 3;
  private static final long HEARTBEAT_MILLIS = 500;
  private static final long GRACE_MILLIS = 2_000;
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long LONGEST_PAUSE_MILLIS = 500;

  private final RedisAddress address;
  private final @Nullable Path caFile;
  private final Thread monitor = new Thread(this::monitorConnections, "inlay-redis");
  private final Semaphore wakeMonitor = new Semaphore(0);

  private final AtomicLong responses = new AtomicLong();
  private final AtomicInteger connectionsWanted = new AtomicInteger(1);
  private final AtomicReference<@Nullable Fault> broken = new AtomicReference<>();
  private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
  private final AtomicBoolean masterSwitched = new AtomicBoolean();
  private final List<Consumer<RedisConnection>> afterPing = new CopyOnWriteArrayList<>();

  private volatile List<RedisConnection> connections = List.of();
  private volatile @Nullable String openReason = "not connected yet";
  private volatile boolean closed;

  /** A failure that no ping on connection 0 can clear. */
  private record Fault(RedisConnection connection, String reason) {}

  CircuitBreaker(RedisAddress address, @Nullable Path caFile) {
    this.address = address;
    this.caFile = caFile;
    monitor.setDaemon(true);
  }

  void start() {
    monitor.start();
  }

  RedisAddress address() {
    return address;
  }

  boolean isUp() {
    return openReason == null && !closed;
  }

  /** Completes when the first attempt to connect has ended, either way. */
  CompletableFuture<Void> firstAttempt() {
    return firstAttempt;
  }

  int addConnection() {
    int index = connectionsWanted.getAndIncrement();
    wakeMonitor.release();
    return index;
  }

  /**
   * Adds a task, which must not block, for the monitor thread to run whenever Redis has answered.
   */
  void afterEachPing(Consumer<RedisConnection> task) {
    afterPing.add(task);
    wakeMonitor.release();
  }

  boolean hasConnection(int index) {
    return index < connections.size();
  }

  <T> CompletableFuture<T> run(
      int index,
      Duration timeout,
      Function<RedisClusterAsyncCommands<String, byte[]>, ? extends CompletionStage<T>> command) {
    List<RedisConnection> current = connections;
    String reason = openReason;
    if (reason != null || index >= current.size()) {
      return CompletableFuture.failedFuture(unavailable(reason == null ? "not connected" : reason));
    }
    RedisConnection connection = current.get(index);
    var response = new CompletableFuture<T>();
    try {
      command
          .apply(connection.commands())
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
      connection.loop().execute(() -> startTimeout(connection, response, timeout, MOST_EXTENSIONS));
    } catch (RuntimeException e) {
      response.completeExceptionally(e);
    }
    return response.handle(
        (value, failure) -> {
          if (failure != null) {
            throw recordFailure(connection, failure);
          }
          return value;
        });
  }

  @Override
  public void close() {
    closed = true;
    openReason = "the link is closed";
    monitor.interrupt();
  }

  /**
   * Times a command out. The timeout is extended while others get responses, since the command is
   * then only queued.
   */
  private void startTimeout(
      RedisConnection connection, CompletableFuture<?> response, Duration wait, int extensions) {
    long answered = responses.get();
    Runnable expire =
        () -> {
          if (extensions > 0 && isUp() && responses.get() != answered) {
            startTimeout(connection, response, TIMEOUT, extensions - 1);
          } else {
            response.completeExceptionally(new TimeoutException());
          }
        };
    Future<?> timer = connection.loop().schedule(expire, wait.toMillis(), MILLISECONDS);
    response.whenComplete((value, failure) -> timer.cancel(false));
  }

  /**
   * Opens the breaker for any failure but an error response, which shows that Redis is up. READONLY
   * opens it too, since the server is no longer the master.
   */
  private RuntimeException recordFailure(RedisConnection connection, Throwable failure) {
    Throwable cause = Failures.cause(failure);
    String reason = reason(cause);
    if (cause instanceof RedisCommandExecutionException refusal && !reason.contains("READONLY")) {
      return refusal;
    }
    int index = connections.indexOf(connection);
    if (index >= 0) {
      if (index > 0 || !(cause instanceof TimeoutException)) {
        broken.set(new Fault(connection, reason));
      }
      openReason = reason;
      wakeMonitor.release();
    }
    return unavailable(reason);
  }

  private void followSwitch() {
    masterSwitched.set(true);
    wakeMonitor.release();
  }

  private void monitorConnections() {
    try (var connector = new RedisConnector(address, caFile, this::followSwitch)) {
      int failures = 0;
      while (!closed) {
        try {
          check(connector);
          if (failures > 0) {
            LOG.info("Redis at {} answers again", address);
          }
          failures = 0;
          openReason = null;
          firstAttempt.complete(null);
          afterPing.forEach(task -> task.accept(connections.get(0)));
          if (wakeMonitor.tryAcquire(HEARTBEAT_MILLIS, MILLISECONDS)) {
            wakeMonitor.drainPermits();
          }
        } catch (ExecutionException | TimeoutException | RuntimeException e) {
          openReason = reason(e);
          disconnect();
          if (++failures == 1 && !closed) {
            LOG.warn("Redis at {} is unavailable: {}", address, openReason);
          }
          firstAttempt.complete(null);
          Thread.sleep(Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * failures));
        }
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    } finally {
      openReason = "the link is closed";
      firstAttempt.complete(null);
    }
  }

  private void check(RedisConnector connector)
      throws ExecutionException, InterruptedException, TimeoutException {
    connector.watchSentinels();
    if (masterSwitched.getAndSet(false) && !connections.isEmpty()) {
      throw new RedisException("a Sentinel has named a new master");
    }
    Fault fault = broken.getAndSet(null);
    if (fault != null && connections.contains(fault.connection())) {
      throw new RedisException(fault.reason());
    }
    if (connections.stream().anyMatch(connection -> !connection.connection().isOpen())) {
      throw new RedisException("the connection was closed");
    }
    if (connections.isEmpty()) {
      connector.refreshTopology();
    }
    while (connections.size() < connectionsWanted.get()) {
      List<RedisConnection> more = new ArrayList<>(connections);
      more.add(connector.connect());
      connections = List.copyOf(more);
    }
    CompletableFuture<?> pong = connections.get(0).probe().get();
    // The ping's timeout is extended too, except in a cluster, where responses may be from other
    // nodes.
    for (int extensions = address.cluster() ? 0 : MOST_EXTENSIONS; ; extensions--) {
      long answered = responses.get();
      try {
        pong.get(TIMEOUT.toMillis(), MILLISECONDS);
        return;
      } catch (TimeoutException late) {
        if (extensions == 0 || responses.get() == answered) {
          openReason = reason(late);
          pong.get(GRACE_MILLIS, MILLISECONDS);
          return;
        }
      }
    }
  }

  private void disconnect() {
    List<RedisConnection> old = connections;
    connections = List.of();
    old.forEach(RedisConnection::close);
  }

  RedisException unavailable(String reason) {
    return new RedisException("Redis at " + address + " is unavailable: " + reason);
  }

  private static String reason(Throwable failure) {
    Throwable root = Failures.rootCause(failure);
    if (root instanceof TimeoutException) {
      return "no response in time";
    }
    if (root instanceof ClosedChannelException) {
      return "the connection was closed";
    }
    return Failures.reason(root);
  }
}
