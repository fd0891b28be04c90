package inlay.blocks.fragment;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.replica.Replica;
import inlay.blocks.store.sqlite.SqliteTables;
import inlay.blocks.store.sqlite.StateDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PushStoreTest {
  private static final Duration YEAR = Duration.ofDays(365);

  @TempDir Path directory;
  private volatile Instant now = Instant.parse("2026-03-04T12:00:00Z");
  private final InstantSource clock = () -> now;
  private StateDatabase database;
  private Replica replica;
  private PushStore store;

  @BeforeEach
  void open() throws IOException {
    database = new StateDatabase(directory, ForkJoinPool.commonPool());
    replica = new Replica(new SqliteTables(database, clock), Optional.empty(), clock);
    store = new PushStore(replica, clock, 1 << 20);
    store.markInUse();
  }

  @AfterEach
  void close() throws IOException {
    database.close();
  }

  @Test
  void pushesPastTheLimitAreRefusedAndNoneIsEvicted() {
    String large =
        new Random(1)
            .ints(300_000, '!', '~')
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    IntStream.range(0, 3)
        .forEach(key -> assertThat(push("k" + key, large)).isEqualTo(new PushResult.Stored()));

    assertThat(push("new", large))
        .isEqualTo(new PushResult.NotStored("a site holds at most 1 MB of pushed fragments"));
    assertThat(push("k0", large)).isEqualTo(new PushResult.Stored());
    assertThat(store.read("k1").join()).isPresent();

    store.write("k1", Optional.empty(), OptionalLong.empty(), YEAR).join();
    assertThat(push("new", large)).isEqualTo(new PushResult.Stored());
  }

  @Test
  void aPurgedPushStaysGoneWhenItsPurgeIsForgotten() {
    push("purged", "old", "a tag");
    store.purge(List.of("a tag"), () -> {}).join();
    push("later", "new", "a tag");

    now = now.plus(Duration.ofDays(31));
    store.erasePurged();
    replica.forgetExpired();

    assertThat(store.read("purged").join()).isEmpty();
    assertThat(store.read("later").join()).isPresent();
  }

  @Test
  void aBurstOfPurgesOfOneTagAllSucceed() {
    push("purged", "old", "tag");

    IntStream.range(0, 300)
        .mapToObj(i -> store.purge(List.of("tag"), () -> {}))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(store.read("purged").join()).isEmpty();
  }

  @Test
  void aBurstOfPushesToOneKeyAllSucceedAndTheLastWins() {
    var pushes = IntStream.range(0, 300).mapToObj(i -> pushLater("key", "push " + i)).toList();

    assertThat(pushes).extracting(CompletableFuture::join).containsOnly(new PushResult.Stored());
    assertThat(store.read("key").join().map(StoredFragment::html)).contains("push 299");
  }

  private PushResult push(String key, String html, String... tags) {
    return pushLater(key, html, tags).join();
  }

  private CompletableFuture<PushResult> pushLater(String key, String html, String... tags) {
    var fragment =
        new StoredFragment(
            html, PurgeSubject.tagged(List.of(tags)), Position.NOWHERE, 0, 0, Long.MAX_VALUE);
    return store.write(key, Optional.of(fragment), OptionalLong.empty(), YEAR);
  }
}
