package inlay.blocks.store.sqlite;

import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.CRC32C;
import org.sqlite.Function;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConnection;
import org.sqlite.core.CoreStatement;

/** A SQLite connection in WAL mode that reuses its prepared statements. Not thread-safe. */
final class SqlConnection implements AutoCloseable {
  private final SQLiteConnection connection;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();
  private long changesAtBegin;

  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  SqlConnection(Path file, String... pragmas) throws SQLException {
    var config = new SQLiteConfig();
    config.setGetGeneratedKeys(false);
    // As a URI, a "?" in the path is not taken for options.
    connection = (SQLiteConnection) config.createConnection("jdbc:sqlite:" + file.toUri());
    // Keeps the driver from starting and ending transactions of its own.
    connection.getConnectionConfig().setAutoCommit(false);
    try {
      Function.create(connection, "checksum", new Checksum(), -1, Function.FLAG_DETERMINISTIC);
      for (String pragma : pragmas) {
        execute("PRAGMA " + pragma);
      }
      execute("PRAGMA journal_mode = WAL");
      execute("PRAGMA journal_size_limit = 8000000");
      execute("PRAGMA temp_store = MEMORY");
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  /** Runs a statement that is not worth keeping prepared. */
  void execute(String sql) throws SQLException {
    try (var statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Returns the number of rows changed. */
  int update(String sql, Object... arguments) throws SQLException {
    return bind(sql, arguments).executeUpdate();
  }

  <T> List<T> list(String sql, RowReader<T> reader, Object... arguments) throws SQLException {
    List<T> all = new ArrayList<>();
    try (ResultSet rows = bind(sql, arguments).executeQuery()) {
      while (rows.next()) {
        all.add(reader.read(rows));
      }
    }
    return all;
  }

  <T> Optional<T> first(String sql, RowReader<T> reader, Object... arguments) throws SQLException {
    return list(sql, reader, arguments).stream().findFirst();
  }

  /** Returns the one number that a query selects, or 0 for NULL or no row. */
  long number(String sql, Object... arguments) throws SQLException {
    return first(sql, row -> row.getLong(1), arguments).orElse(0L);
  }

  void begin() throws SQLException {
    update("BEGIN");
    changesAtBegin = connection.getDatabase().total_changes();
  }

  /** Whether any row has changed since {@link #begin}. */
  boolean hasWritten() throws SQLException {
    return connection.getDatabase().total_changes() != changesAtBegin;
  }

  void commit() throws SQLException {
    update("COMMIT");
  }

  /** Ends the transaction after a failure, unless SQLite has already done so. */
  void rollBack() {
    try {
      execute("ROLLBACK");
    } catch (SQLException noTransaction) {
      // SQLite rolls back by itself on a full disk or an I/O error.
    }
  }

  /** Frees the prepared statements and the cache of pages, which are outside the heap. */
  void releaseMemory() throws SQLException {
    for (PreparedStatement statement : prepared.values()) {
      statement.close();
    }
    prepared.clear();
    execute("PRAGMA shrink_memory");
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private PreparedStatement bind(String sql, Object... arguments) throws SQLException {
    PreparedStatement statement = prepared.get(sql);
    // The driver finalizes a statement that has failed.
    if (statement == null || statement.unwrap(CoreStatement.class).pointer.isClosed()) {
      statement = connection.prepareStatement(sql);
      prepared.put(sql, statement);
    }
    for (int i = 0; i < arguments.length; i++) {
      statement.setObject(i + 1, arguments[i]);
    }
    return statement;
  }

  /**
   * The SQL function {@code checksum(...)}: a CRC-32C of its arguments. It is part of the format.
   */
  private static final class Checksum extends Function {
    @Override
    protected void xFunc() throws SQLException {
      var crc = new CRC32C();
      for (int i = 0; i < args(); i++) {
        // Read before the bytes, since reading those may convert the value.
        crc.update(value_type(i));
        byte[] bytes = value_blob(i);
        crc.update(bytes == null ? new byte[0] : bytes);
      }
      result(crc.getValue());
    }
  }
}
