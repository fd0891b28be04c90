package inlay.blocks.store.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.store.Changes;
import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Moves everything in SQLite's tables into other tables, which may hold data of their own. Rows are
 * deleted here only after the target has taken them, and taking a batch twice changes nothing, so a
 * move that fails can be run again. Methods block.
 *
 * @param indexedHash the hash whose fields are the members of the sets that never expire
 * @param deletedInTarget fields of that hash which, if the target lacks them, were deleted there;
 *     asked before each batch
 */
public record TablesMove(
    SqliteTables source, Tables target, String indexedHash, Supplier<Set<String>> deletedInTarget) {
  private static final int FIELDS_PER_BATCH = 100;
  private static final int MEMBERS_PER_BATCH = 1_000;
  private static final String RECEIPTS = Tables.TRANSIENT + "moved";

  /** Longer than any count of views is kept. */
  private static final Duration RECEIPTS_KEPT = Duration.ofDays(8);

  private record TableKey(String name, Optional<Duration> ttl) {}

  private record Membership(String set, long score) {}

  /** {@code memberships} are the sets that never expire and have the field's name as a member. */
  private record Field(String name, String value, List<Membership> memberships) {}

  public static boolean isNeeded(SqliteTables source) {
    return nextKey(source, "fields").or(() -> nextKey(source, "scores")).isPresent();
  }

  public void run() {
    // Hashes go first, and take their members out of the sets. Only counts are left after that.
    drain("fields", this::moveFields);
    drain("scores", this::moveCounts);
  }

  private void drain(String table, Consumer<TableKey> moveBatch) {
    for (Optional<TableKey> key = nextKey(source, table);
        key.isPresent();
        key = nextKey(source, table)) {
      moveBatch.accept(key.get());
    }
  }

  /**
   * A field that the target already has stays as it is there. Any other goes together with its
   * memberships, so that a story and the lists that name it always agree.
   */
  private void moveFields(TableKey hash) {
    List<Field> fields = source.submit(sql -> readFields(sql, hash)).join();
    Map<String, String> present =
        target.get(hash.name(), fields.stream().map(Field::name).toList()).join();
    Set<String> deleted = hash.name().equals(indexedHash) ? deletedInTarget.get() : Set.of();
    var copy = new Changes();
    var delete = new Changes();
    for (Field field : fields) {
      if (!present.containsKey(field.name()) && !deleted.contains(field.name())) {
        copy.expect(hash.name(), field.name(), null).put(hash.name(), field.name(), field.value());
        hash.ttl().ifPresent(ttl -> copy.expire(hash.name(), ttl));
        field.memberships().forEach(in -> copy.score(in.set(), field.name(), in.score()));
      }
      delete.remove(hash.name(), field.name());
      field.memberships().forEach(in -> delete.drop(in.set(), field.name()));
    }
    // False if another node has written one of the fields meanwhile; the next round sees that.
    if (target.apply(copy).join()) {
      source.apply(delete).join();
    }
  }

  /** Counts are added to the target's. A receipt keeps a batch from being added twice. */
  private void moveCounts(TableKey set) {
    List<Scored> members =
        source.top(List.of(Range.all(set.name())), MEMBERS_PER_BATCH).join().get(0);
    byte[] batch = (source.database().epoch() + set.name() + members).getBytes(UTF_8);
    String receipt = UUID.nameUUIDFromBytes(batch).toString();
    var copy = new Changes().expect(RECEIPTS, receipt, null);
    copy.put(RECEIPTS, receipt, "1").expire(RECEIPTS, RECEIPTS_KEPT);
    var delete = new Changes();
    for (Scored member : members) {
      copy.add(set.name(), member.member(), member.score());
      delete.drop(set.name(), member.member());
    }
    set.ttl().ifPresent(ttl -> copy.expire(set.name(), ttl));
    target.apply(copy).join();
    source.apply(delete).join();
  }

  private static Optional<TableKey> nextKey(SqliteTables source, String table) {
    return source
        .submit(
            sql ->
                sql.first(
                    "SELECT key, expires - ? FROM %s LEFT JOIN expiries USING (key) ORDER BY key LIMIT 1"
                        .formatted(table),
                    row ->
                        new TableKey(
                            row.getString(1),
                            row.getObject(2) == null
                                ? Optional.empty()
                                : Optional.of(Duration.ofMillis(row.getLong(2)))),
                    source.clock().millis()))
        .join();
  }

  private List<Field> readFields(SqlConnection sql, TableKey hash) throws SQLException {
    return sql.list(
        "SELECT field, value FROM fields WHERE key = ? LIMIT ?",
        row ->
            new Field(
                row.getString(1),
                row.getString(2),
                hash.name().equals(indexedHash) ? memberships(sql, row.getString(1)) : List.of()),
        hash.name(),
        FIELDS_PER_BATCH);
  }

  private static List<Membership> memberships(SqlConnection sql, String member)
      throws SQLException {
    return sql.list(
        "SELECT key, score FROM scores WHERE member = ? AND key NOT IN (SELECT key FROM expiries)",
        row -> new Membership(row.getString(1), row.getLong(2)),
        member);
  }
}
