package inlay.blocks.store.sqlite;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.store.Journal;
import inlay.blocks.store.Position;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The purge log of a node without Redis. Its epoch and its entries survive restarts. */
public final class SqliteJournal implements Journal {
  /** Bounds the time that a start spends reading the log. */
  private static final long MAX_BYTES = 8 << 20;

  private static final int ENTRY_OVERHEAD = 80;
  private static final int ENTRIES_PER_READ = 512;

  private final StateDatabase database;
  private final Duration maxAge;
  private final InstantSource clock;
  private final Consumer<Throwable> onFailedAppend;
  private CompletableFuture<Boolean> nextAppend = new CompletableFuture<>();

  /** The last entry's position, as of the last transaction. */
  private volatile @Nullable Position newest;

  /** {@code onFailedAppend} runs before the caller of {@link #append} learns of the failure. */
  public SqliteJournal(
      StateDatabase database,
      Duration maxAge,
      InstantSource clock,
      Consumer<Throwable> onFailedAppend) {
    this.database = database;
    this.maxAge = maxAge;
    this.clock = clock;
    this.onFailedAppend = onFailedAppend;
  }

  @Override
  public CompletableFuture<Position> append(byte[] entry) {
    return database
        .submit(sql -> append(sql, entry))
        .whenComplete(
            (position, failure) -> {
              if (failure != null) {
                onFailedAppend.accept(failure);
              }
              // After a failure too, so that the reader finds out whether it can still read.
              nextAppend().complete(true);
            });
  }

  @Override
  public CompletableFuture<Batch> read(Position after, Duration maxWait) {
    // Taken before the read is queued, so that no append can fall between reading and waiting.
    CompletableFuture<Boolean> appended = nextAppend();
    if (maxWait.isZero() || !after.equals(newest)) {
      return database
          .submit(sql -> read(sql, after))
          .thenCompose(
              batch ->
                  batch.isNewsTo(after) || maxWait.isZero()
                      ? completedFuture(batch)
                      : await(appended, after, maxWait));
    }
    return await(appended, after, maxWait);
  }

  private CompletableFuture<Batch> await(
      CompletableFuture<Boolean> appended, Position after, Duration maxWait) {
    // Only this object appends, so an idle journal need not touch the database.
    return appended
        .completeOnTimeout(false, maxWait.toMillis(), MILLISECONDS)
        .thenCompose(
            woken ->
                woken
                    ? database.submit(sql -> read(sql, after))
                    : completedFuture(new Batch(after, List.of(), after.number())));
  }

  @Override
  public boolean isLocal() {
    return true;
  }

  /** Completes at the next append, or when a reader that waits for it times out. */
  private synchronized CompletableFuture<Boolean> nextAppend() {
    if (nextAppend.isDone()) {
      nextAppend = new CompletableFuture<>();
    }
    return nextAppend;
  }

  private Position append(SqlConnection sql, byte[] entry) throws SQLException {
    long now = clock.millis();
    long number = sql.number("SELECT max(number) FROM purges") + 1;
    long total =
        sql.number("SELECT total FROM purges WHERE number = ?", number - 1)
            + ENTRY_OVERHEAD
            + entry.length;
    sql.update(
        "INSERT INTO purges (number, at, total, entry) VALUES (?, ?, ?, ?)",
        number,
        now,
        total,
        entry);
    sql.update(
        "DELETE FROM purges WHERE number <"
            + " (SELECT number FROM purges WHERE total > ? AND at > ? ORDER BY number LIMIT 1)",
        total - MAX_BYTES,
        now - maxAge.toMillis());
    newest = new Position(database.epoch(), number);
    return newest;
  }

  private Batch read(SqlConnection sql, Position after) throws SQLException {
    long head = sql.number("SELECT max(number) FROM purges");
    newest = new Position(database.epoch(), head);
    long trimmed = sql.number("SELECT min(number) - 1 FROM purges");
    boolean known =
        after.epoch().equals(database.epoch())
            && after.number() >= trimmed
            && after.number() <= head;
    long from = known ? after.number() : trimmed;
    List<byte[]> entries =
        sql.list(
            "SELECT entry FROM purges WHERE number > ? ORDER BY number LIMIT ?",
            row -> row.getBytes(1),
            from,
            ENTRIES_PER_READ);
    return new Batch(new Position(database.epoch(), from), entries, head);
  }
}
