package inlay.blocks.store.sqlite;

import inlay.blocks.store.KeyValueStore;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The pushed fragments of a node without Redis. They cannot be fetched again, so a write past the
 * limit is refused and nothing is evicted.
 */
public record SqlitePushes(StateDatabase database, InstantSource clock) implements KeyValueStore {
  private static final long MAX_BYTES = 32 << 20;
  private static final int ROW_OVERHEAD = 160;
  private static final int ROWS_PER_SCAN = 200;

  /** A value with the time that it has left to live. */
  public record Row(String key, byte[] value, Duration ttl) {}

  @Override
  public CompletableFuture<Optional<byte[]>> get(String key) {
    return database.submit(sql -> read(sql, key));
  }

  @Override
  public CompletableFuture<Boolean> swap(
      String key, byte @Nullable [] expected, byte[] value, Duration ttl) {
    return database.submit(
        sql -> {
          if (!Arrays.equals(read(sql, key).orElse(null), expected)) {
            return false;
          }
          sql.update("DELETE FROM pushes WHERE expires <= ?", clock.millis());
          write(sql, key, value, clock.millis() + ttl.toMillis());
          boolean grows = expected == null || value.length > expected.length;
          if (grows && sql.number("SELECT push_bytes FROM meta") > MAX_BYTES) {
            throw new IOException(
                "a node without Redis holds at most "
                    + (MAX_BYTES >> 20)
                    + " MB of pushed fragments");
          }
          return true;
        });
  }

  @Override
  public CompletableFuture<Boolean> delete(String key, byte[] expected) {
    return database.submit(
        sql -> sql.update("DELETE FROM pushes WHERE key = ? AND value = ?", key, expected) > 0);
  }

  /** Returns some of the values whose keys sort after this one, in order; none at the end. */
  public CompletableFuture<List<Row>> scan(String afterKey) {
    return database.submit(
        sql ->
            sql.list(
                "SELECT key, value, expires - ?2 FROM pushes WHERE key > ?1 AND +expires > ?2"
                    + " ORDER BY key LIMIT ?3",
                row ->
                    new Row(row.getString(1), row.getBytes(2), Duration.ofMillis(row.getLong(3))),
                afterKey,
                clock.millis(),
                ROWS_PER_SCAN));
  }

  static void write(SqlConnection sql, String key, byte[] value, long expires) throws SQLException {
    // Not REPLACE, which would skip the trigger that counts the bytes removed.
    sql.update("DELETE FROM pushes WHERE key = ?", key);
    sql.update(
        "INSERT INTO pushes (key, expires, size, value) VALUES (?, ?, ?, ?)",
        key,
        expires,
        ROW_OVERHEAD + key.length() + value.length,
        value);
  }

  private Optional<byte[]> read(SqlConnection sql, String key) throws SQLException {
    return sql.first(
        "SELECT value FROM pushes WHERE key = ? AND expires > ?",
        row -> row.getBytes(1),
        key,
        clock.millis());
  }
}
