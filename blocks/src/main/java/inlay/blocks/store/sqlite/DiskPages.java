package inlay.blocks.store.sqlite;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.BlobCache;
import inlay.blocks.store.sqlite.TransactionQueue.Transaction;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The disk tier, {@code pages.db}, from which a node without Redis restarts warm.
 *
 * <p>It is a file apart from {@code state.db} because it can be thrown away: commits are not
 * synced, a row is verified only when it is read, and after any error from SQLite the file is
 * deleted. Reads have their own connection and thread, so a miss waits only for writes to its own
 * key. Futures complete on those threads, so what is chained to them must be quick.
 *
 * <p>The oldest page is evicted first. One that was read or rewritten counts as an hour younger, so
 * a crawl of junk URLs evicts only other junk.
 */
public final class DiskPages implements BlobCache, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DiskPages.class);
  private static final String FILE = "pages.db";
  private static final long REUSE_BONUS_MILLIS = Duration.ofHours(1).toMillis();

  /** The tier shrinks to leave this much of the disk free, above all for {@code state.db}. */
  private static final long RESERVED_BYTES = 256 << 20;

  /** Bounds one transaction when the budget has been lowered. */
  private static final int MAX_EVICTIONS_PER_WRITE = 1_000;

  private static final int PAGE_SIZE = 4096;

  private final Path directory;
  private volatile long budget;
  private final InstantSource clock;
  private final TransactionQueue writer;
  private final TransactionQueue reader;
  private final Map<String, CompletableFuture<?>> lastWrites = new ConcurrentHashMap<>();
  private final AtomicBoolean discarded = new AtomicBoolean();

  private DiskPages(Path directory, long budget, InstantSource clock)
      throws SQLException, IOException {
    this.directory = directory;
    this.budget = budget;
    this.clock = clock;
    Path file = directory.resolve(FILE);
    if (Files.notExists(file)) {
      StateDatabase.createPrivate(file);
    }
    var sql =
        new SqlConnection(
            file, "page_size = " + PAGE_SIZE, "auto_vacuum = FULL", "synchronous = OFF");
    try {
      sql.execute(
          "CREATE TABLE IF NOT EXISTS pages"
              + " (key TEXT PRIMARY KEY, rank INTEGER, expires INTEGER, crc INTEGER, value BLOB)");
      sql.execute("CREATE INDEX IF NOT EXISTS pages_by_rank ON pages (rank)");
      sql.execute("CREATE INDEX IF NOT EXISTS pages_by_expiry ON pages (expires)");
      reader =
          new TransactionQueue(file, new SqlConnection(file), SqlConnection::commit, Runnable::run);
    } catch (SQLException e) {
      sql.close();
      throw e;
    }
    writer = new TransactionQueue(file, sql, SqlConnection::commit, Runnable::run);
  }

  /**
   * Opens the tier, once {@link StateDatabase} is open. If the budget is zero or the file cannot be
   * used, deletes it and returns nothing.
   */
  public static Optional<DiskPages> open(Path directory, long budget, InstantSource clock)
      throws IOException {
    if (budget > 0) {
      try {
        return Optional.of(new DiskPages(directory, budget, clock));
      } catch (SQLException | IOException e) {
        warnOff(directory, e);
      }
    }
    deleteFrom(directory);
    return Optional.empty();
  }

  /** Deletes the tier's files, durably. */
  public static void deleteFrom(Path directory) throws IOException {
    for (String suffix : List.of("", "-wal", "-shm")) {
      Files.deleteIfExists(directory.resolve(FILE + suffix));
    }
    try (FileChannel entries = FileChannel.open(directory)) {
      entries.force(true);
    }
  }

  @Override
  public CompletableFuture<Optional<byte[]>> get(String key) {
    // The checksum covers the key too, since a damaged index could lead to another page's row.
    Transaction<Optional<byte[]>> read =
        sql ->
            sql.first(
                "SELECT value FROM pages WHERE key = ?1 AND expires > ?2 AND crc = checksum(?1, value)",
                row -> row.getBytes(1),
                key,
                clock.millis());
    return lastWrites
        .getOrDefault(key, completedFuture(true))
        .thenCompose(written -> submit(reader, read))
        .whenComplete(
            (page, failure) -> {
              if (page != null && page.isPresent()) {
                submit(writer, sql -> promote(sql, key));
              }
            });
  }

  @Override
  public CompletableFuture<Void> put(String key, byte[] value, Duration ttl) {
    return write(key, sql -> store(sql, key, value, ttl));
  }

  @Override
  public CompletableFuture<Void> delete(String key) {
    return write(key, sql -> remove(sql, key));
  }

  /** A lower budget is reached over the next writes. */
  public void setBudget(long bytes) {
    budget = bytes;
  }

  /** Deletes the file and fails all later calls. The next start makes an empty tier. */
  public synchronized void discard(Throwable cause) {
    if (!discarded.getAndSet(true)) {
      warnOff(directory, cause);
      try {
        deleteFrom(directory);
      } catch (IOException e) {
        LOG.error(
            "Delete {} before the next start: it may hold purged pages",
            directory.resolve(FILE),
            e);
      }
      // Closing frees the space. It waits for the tier's threads, of which this may be one.
      new Thread(this::close, "inlay-close-pages").start();
    }
  }

  @Override
  public void close() {
    reader.close();
    writer.close();
  }

  private int store(SqlConnection sql, String key, byte[] value, Duration ttl) throws SQLException {
    long now = clock.millis();
    long rank = remove(sql, key) > 0 ? now + REUSE_BONUS_MILLIS : now;
    sql.update(
        "DELETE FROM pages WHERE rowid IN (SELECT rowid FROM pages WHERE expires <= ? LIMIT 4)",
        now);
    long available = usedBytes(sql) + directory.toFile().getUsableSpace() - RESERVED_BYTES;
    long limit = Math.min(budget, available);
    if (value.length <= limit / 2) {
      sql.update(
          "INSERT INTO pages VALUES (?1, ?2, ?3, checksum(?1, ?4), ?4)",
          key,
          rank,
          now + ttl.toMillis(),
          value);
    }
    String evict =
        "DELETE FROM pages WHERE rowid = (SELECT rowid FROM pages ORDER BY rank LIMIT 1)";
    int evicted = 0;
    while (evicted < MAX_EVICTIONS_PER_WRITE && usedBytes(sql) > limit && sql.update(evict) > 0) {
      evicted++;
    }
    return evicted;
  }

  private int promote(SqlConnection sql, String key) throws SQLException {
    return sql.update(
        "UPDATE pages SET rank = ? WHERE key = ?", clock.millis() + REUSE_BONUS_MILLIS, key);
  }

  private static int remove(SqlConnection sql, String key) throws SQLException {
    return sql.update("DELETE FROM pages WHERE key = ?", key);
  }

  private static long usedBytes(SqlConnection sql) throws SQLException {
    return PAGE_SIZE * (sql.number("PRAGMA page_count") - sql.number("PRAGMA freelist_count"));
  }

  private CompletableFuture<Void> write(String key, Transaction<?> transaction) {
    CompletableFuture<?> written = submit(writer, transaction);
    lastWrites.put(key, written);
    return written
        .whenComplete((result, failure) -> lastWrites.remove(key, written))
        .thenRun(() -> {});
  }

  private <T> CompletableFuture<T> submit(TransactionQueue queue, Transaction<T> transaction) {
    if (discarded.get()) {
      return CompletableFuture.failedFuture(new IOException("the disk tier is off"));
    }
    return queue
        .submit(transaction)
        .whenComplete(
            (result, failure) -> {
              if (failure instanceof IOException) {
                discard(failure);
              }
            });
  }

  private static void warnOff(Path directory, Throwable cause) {
    LOG.warn(
        "Deleting {} and keeping pages in memory only, until the next start: {}",
        directory.resolve(FILE),
        cause.getMessage());
  }
}
