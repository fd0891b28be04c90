package inlay.blocks.store.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import inlay.blocks.store.Changes;
import inlay.blocks.store.Tables;
import inlay.blocks.store.replica.ReplicatedTable.Spec;
import inlay.blocks.store.sqlite.SqliteJournal;
import inlay.blocks.store.sqlite.SqliteTables;
import inlay.blocks.store.sqlite.StateDatabase;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules and limits of the copies. A second SQLite database stands in for the shared one. */
class ReplicaTest {
  private static final Spec SPEC = new Spec("things", 2, 3);

  @TempDir Path directory;
  private volatile Instant now = Instant.parse("2026-03-04T12:00:00Z");
  private final InstantSource clock = () -> now;
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private Replica.Shared shared;

  @BeforeEach
  void openSharedStore() throws IOException {
    StateDatabase database = database("shared");
    shared =
        new Replica.Shared(
            new SqliteTables(database, clock),
            new SqliteJournal(database, Duration.ofHours(1), clock, failure -> {}));
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  @Test
  void theSendersVersionCountsBeforeTheTimeAndAWriteWithoutOneInheritsIt() {
    var ten = new Versioned("ten", 1_000, 0, 10, true, 5);
    var five = new Versioned("five", 2_000, 0, 5, true, 9);
    var deletion = Versioned.of("", 3_000, 9);
    var afterTenExpired = new Versioned("one", 5_000, 0, 1, true, 9);

    assertNewer(ten, five, ten);
    assertNewer(ten, deletion, new Versioned("", 3_000, 0, 10, false, 9));
    assertNewer(ten, afterTenExpired, afterTenExpired);
    assertNewer(ten.revised("liked").revised("again"), ten, ten.revised("").revised("again"));
  }

  @Test
  void deletionsAreForgottenByAgeAndByNumberAndValuesNever() throws IOException {
    var local = new SqliteTables(database("node"), clock);
    var replica = new Replica(local, Optional.of(shared), clock);
    ReplicatedTable table = replica.table(SPEC);
    write(table, "revived", "");
    write(table, "revived", "value");
    long bytes = table.bytes().join();
    for (int day = 0; day < 5; day++) {
      write(table, "d" + day, "");
      now = now.plus(Duration.ofDays(1));
    }

    replica.forgetExpired();
    assertThat(keys(table)).containsExactlyInAnyOrder("revived", "d2", "d3", "d4");

    now = now.plus(Duration.ofDays(29)).plus(Duration.ofHours(1));
    replica.forgetExpired();
    assertThat(keys(table)).containsExactlyInAnyOrder("revived", "d4");

    now = now.plus(Duration.ofHours(2));
    replica.forgetExpired();
    assertThat(keys(table)).containsExactly("revived");
    assertThat(shared.tables().length("replica:things:deleted").join()).isZero();
    assertThat(table.bytes().join()).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNodeThatMayHaveMissedForgottenDeletionsRestoresOnlyAnEmptyStore(boolean empty)
      throws IOException {
    var local = new SqliteTables(database("node"), clock);
    try (var before = new Replica(local, Optional.of(shared), clock)) {
      write(before.table(SPEC), "deleted", "value");
      write(before.table(SPEC), "kept", "value");
      before.start();
      await().until(() -> local.length("replica:state").join() == 1);
    }
    shared
        .tables()
        .apply(new Changes().remove("things", "deleted").remove("things", empty ? "kept" : "none"))
        .join();
    now = now.plus(Duration.ofDays(31));
    write(new Replica(local, Optional.empty(), clock).table(SPEC), "written-alone", "value");

    try (var after = new Replica(local, Optional.of(shared), clock)) {
      after.table(SPEC);
      after.start();
      await()
          .until(() -> !shared.tables().get("things", List.of("written-alone")).join().isEmpty());
    }

    assertThat(shared.tables().get("things", List.of("deleted", "kept")).join())
        .containsKey("kept")
        .hasSize(empty ? 2 : 1);
  }

  @Test
  void aWriterHearsThatAllValuesAreSharedBeforeItsOwnCopyIsOnDisk() throws IOException {
    var local = new SqliteTables(database("node"), clock);
    var synced = new CompletableFuture<Boolean>();
    // Holds up the write of the second batch, which has only the key c.
    var slowDisk =
        (Tables)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Tables.class},
                (proxy, method, arguments) ->
                    arguments[0] instanceof Changes changes
                            && changes.steps().stream().anyMatch(step -> step.field().equals("c"))
                        ? synced.thenCompose(done -> local.apply(changes))
                        : method.invoke(local, arguments));
    ReplicatedTable table = new Replica(slowDisk, Optional.of(shared), clock).table(SPEC);
    List<String> keys = List.of("a", "b", "c");
    var seenByOthers = new CompletableFuture<Map<String, String>>();

    CompletableFuture<?> written =
        table.writeOrQueue(
            keys,
            (key, old, time) -> Versioned.of("value", time, Versioned.NEVER),
            () -> shared.tables().get("things", keys).thenAccept(seenByOthers::complete));

    assertThat(seenByOthers.join()).containsOnlyKeys(keys);
    assertThat(written).isNotDone();
    synced.complete(true);
    written.join();
    assertThat(local.get("things", keys).join()).containsOnlyKeys(keys);
  }

  @Test
  void everyValueIsRestoredThoughItsPurgeFails() throws IOException {
    var local = new SqliteTables(database("node"), clock);
    ReplicatedTable alone = new Replica(local, Optional.empty(), clock).table(SPEC);
    IntStream.range(0, 30).forEach(key -> write(alone, "k" + key, "value"));
    var failsToPurge =
        new Indexer() {
          @Override
          public void update(Changes changes, String key, String old, String next) {}

          @Override
          public CompletableFuture<Boolean> purge() {
            return CompletableFuture.failedFuture(new IOException("the disk is full"));
          }
        };

    try (var replica = new Replica(local, Optional.of(shared), clock)) {
      replica.table(SPEC).restoreWith(() -> failsToPurge);
      replica.start();

      await().until(() -> shared.tables().length("things").join() == 30);
    }
  }

  private static void assertNewer(Versioned one, Versioned other, Versioned expected) {
    assertThat(List.of(Versioned.newer(one, other), Versioned.newer(other, one)))
        .containsOnly(expected);
    assertThat(Versioned.decode(expected.encode())).isEqualTo(expected);
  }

  private void write(ReplicatedTable table, String key, String value) {
    long expires =
        value.isEmpty() ? now.plus(Replica.DELETIONS_KEPT).toEpochMilli() : Versioned.NEVER;
    table
        .write(List.of(key), (same, old, time) -> Versioned.of(value, time, expires), Indexer.NONE)
        .join();
  }

  private static List<String> keys(ReplicatedTable table) {
    List<String> keys = new ArrayList<>();
    table.forEachBatch(keys::addAll);
    return keys;
  }

  private StateDatabase database(String name) throws IOException {
    var database =
        new StateDatabase(
            Files.createDirectory(directory.resolve(name)), ForkJoinPool.commonPool());
    opened.push(database);
    return database;
  }
}
