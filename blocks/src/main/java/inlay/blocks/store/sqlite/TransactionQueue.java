package inlay.blocks.store.sqlite;

import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.store.OnDemandThreads;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs transactions on one connection, in order, on a thread of its own.
 *
 * <p>Transactions that wait together share one commit, and so one sync of the disk. If any of them
 * fails, all are rolled back and run again one by one, so a transaction must have no effect outside
 * the database. No future completes before its commit.
 */
final class TransactionQueue implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TransactionQueue.class);
  private static final int MAX_WAITING = 10_000;
  private static final int MAX_PER_COMMIT = 256;
  private static final long IDLE_SECONDS = 2;

  interface Transaction<T> {
    T run(SqlConnection sql) throws SQLException, IOException;
  }

  interface Committer {
    void commit(SqlConnection sql) throws SQLException;
  }

  private record Task<T>(Transaction<T> transaction, CompletableFuture<T> result) {
    /** Returns the step that hands over the result. */
    Runnable run(SqlConnection sql) throws SQLException, IOException {
      T value = transaction.run(sql);
      return () -> result.complete(value);
    }
  }

  private final Path file;
  private final SqlConnection sql;
  private final Committer committer;
  private final Executor callbacks;
  private final BlockingQueue<Task<?>> waiting = new LinkedBlockingQueue<>(MAX_WAITING);
  private final ScheduledExecutorService thread;

  // Only the thread uses these.
  private boolean inUse;
  private boolean watchingForIdle;

  /** Futures complete on {@code callbacks}, which must accept work until this is closed. */
  TransactionQueue(Path file, SqlConnection sql, Committer committer, Executor callbacks) {
    this.file = file;
    this.sql = sql;
    this.committer = committer;
    this.callbacks = callbacks;
    this.thread = OnDemandThreads.named(file.getFileName().toString(), 1);
  }

  /** Never blocks or throws. */
  synchronized <T> CompletableFuture<T> submit(Transaction<T> transaction) {
    var task = new Task<>(transaction, new CompletableFuture<T>());
    if (thread.isShutdown() || !waiting.offer(task)) {
      String why = thread.isShutdown() ? " is closed" : " has too many calls waiting";
      return CompletableFuture.failedFuture(new RejectedExecutionException(file + why));
    }
    thread.execute(this::runWaiting);
    return task.result();
  }

  /** Finishes the transactions that are waiting, then closes the connection. */
  @Override
  public void close() {
    CompletableFuture<Void> closed;
    synchronized (this) {
      if (thread.isShutdown()) {
        return;
      }
      closed = CompletableFuture.runAsync(this::closeConnection, thread);
      thread.shutdown();
    }
    closed.join();
  }

  private void runWaiting() {
    List<Task<?>> tasks = new ArrayList<>();
    if (waiting.drainTo(tasks, MAX_PER_COMMIT) > 0) {
      run(tasks).forEach(callbacks::execute);
      inUse = true;
      if (!watchingForIdle) {
        releaseMemoryOnceIdle();
      }
    }
  }

  /** A quiet site would otherwise keep all that SQLite needed while it was busy. */
  private void releaseMemoryOnceIdle() {
    watchingForIdle = inUse;
    if (inUse) {
      inUse = false;
      synchronized (this) {
        if (!thread.isShutdown()) {
          thread.schedule(this::releaseMemoryOnceIdle, IDLE_SECONDS, SECONDS);
        }
      }
    } else {
      try {
        sql.releaseMemory();
      } catch (SQLException e) {
        LOG.warn("Could not free the cache of {}: {}", file, e.getMessage());
      }
    }
  }

  private List<Runnable> run(List<Task<?>> tasks) {
    try {
      List<Runnable> results = new ArrayList<>();
      sql.begin();
      for (Task<?> task : tasks) {
        results.add(task.run(sql));
      }
      committer.commit(sql);
      return results;
    } catch (SQLException | IOException | RuntimeException e) {
      sql.rollBack();
      if (tasks.size() > 1) {
        return tasks.stream().flatMap(task -> run(List.of(task)).stream()).toList();
      }
      Exception failure =
          e instanceof SQLException
              ? new IOException("cannot read or write " + file + ": " + e.getMessage(), e)
              : e;
      return List.of(() -> tasks.get(0).result().completeExceptionally(failure));
    }
  }

  private void closeConnection() {
    try {
      sql.close();
    } catch (SQLException e) {
      LOG.warn("Could not close {}: {}", file, e.getMessage());
    }
  }
}
