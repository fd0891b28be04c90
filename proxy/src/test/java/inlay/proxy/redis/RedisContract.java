package inlay.proxy.redis;

import static inlay.proxy.redis.StoreContract.bytes;
import static inlay.proxy.redis.StoreContract.noise;
import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.store.BlobCache;
import inlay.blocks.store.Journal;
import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.Position;
import inlay.proxy.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The stores' contract through a link, and what a server and a cluster must both do besides. */
abstract class RedisContract implements StoreContract {
  RedisLink link;

  abstract String url();

  abstract List<RedisServer> servers();

  @BeforeEach
  void connect() {
    servers().forEach(RedisServer::flush);
    servers().forEach(RedisServer::refuseTime);
    link = RedisLink.open(url(), "daily", null);
    link.ping().join();
  }

  @AfterEach
  void disconnect() {
    link.close();
  }

  @Override
  public KeyValueStore values() {
    return link.values();
  }

  @Override
  public Journal journal() {
    return link.journal("purges", 1_000, HOUR);
  }

  BlobCache blobs(long budget) {
    return link.pages(budget);
  }

  @Test
  void twoSitesNeverMeet() {
    try (RedisLink other = RedisLink.open(url(), "daily.b", null)) {
      other.ping().join();
      values().swap("k", null, bytes("1"), HOUR).join();
      values().swap("{daily:journal:purges}:state", null, bytes("1"), HOUR).join();
      blobs(1 << 20).put("k", bytes("1"), HOUR).join();
      journal().append(bytes("1")).join();

      assertThat(other.values().get("k").join()).isEmpty();
      assertThat(other.pages(1 << 20).get("k").join()).isEmpty();
      assertThat(other.journal("purges", 9, HOUR).read(Position.NOWHERE, HOUR).join().entries())
          .isEmpty();
      assertThat(servers().stream().flatMap(server -> server.cli("KEYS", "*").lines()))
          .isNotEmpty()
          .allMatch(key -> key.startsWith("daily:") || key.startsWith("daily.b:"));
    }
  }

  @Test
  void aFlushWakesAWaitingReaderWithTheNewEpoch() {
    Journal journal = journal();
    journal.append(bytes("a")).join();
    Position before = journal.append(bytes("b")).join();
    CompletableFuture<Journal.Batch> waiting = journal.read(before, HOUR);
    servers().forEach(RedisServer::flush);
    Position after = journal.append(bytes("c")).join();

    assertThat(after.epoch()).isNotEqualTo(before.epoch());
    assertThat(after.number()).isEqualTo(1);
    waiting.join();
    assertThat(StoreContract.texts(journal.read(before, Duration.ZERO).join()))
        .containsExactly("c");
  }

  @Test
  void aFlushOfAnyMasterStartsAnEpochWhichAllNodesNameAlike() {
    List<String> heard = new CopyOnWriteArrayList<>();
    link.onEpoch(heard::add);
    for (RedisServer server : servers()) {
      eventually().until(() -> heard.size() == servers().indexOf(server) + 1);
      server.flush();
    }
    eventually().until(() -> heard.size() == servers().size() + 1);
    try (RedisLink other = RedisLink.open(url(), "daily", null)) {
      var first = new CompletableFuture<String>();
      other.onEpoch(first::complete);
      assertThat(heard).doesNotHaveDuplicates().endsWith(first.join());
    }
  }

  @Test
  void aHungServerOpensTheBreakerUntilItAnswers() {
    KeyValueStore values = values();
    values.swap("k", null, bytes("1"), HOUR).join();
    RedisServer last = servers().get(servers().size() - 1);
    last.hang();
    try {
      eventually().until(() -> !link.isUp());
      assertThat(values.get("k")).isCompletedExceptionally();
    } finally {
      last.resume();
    }
    eventually().until(link::isUp);
    assertThat(values.get("k").join()).contains(bytes("1"));
  }

  @Test
  void aDroppedConnectionIsMadeAgain() {
    Journal journal = journal();
    Position first = journal.append(bytes("a")).join();
    servers().forEach(server -> server.cli("CLIENT", "KILL", "TYPE", "normal"));
    eventually()
        .ignoreExceptions()
        .until(() -> journal.read(first, Duration.ofMillis(1)).join().after().equals(first));
  }

  @Test
  void pagesExpire() {
    BlobCache cache = blobs(1 << 20);
    cache.put("page", bytes("1"), Duration.ofMillis(20)).join();
    eventually().until(() -> cache.get("page").join().isEmpty());
  }

  @Test
  void theBlobCacheKeepsReplacesAndDeletesPages() {
    BlobCache cache = blobs(16 << 20);
    cache.put("https://a/{x}", noise(70_000), HOUR).join();
    cache.put("https://a/{x}", noise(80_000), HOUR).join();
    assertThat(cache.get("https://a/{x}").join()).contains(noise(80_000));
    cache.delete("https://a/{x}").join();
    assertThat(cache.get("https://a/{x}").join()).isEmpty();
  }

  @Test
  void aPageOverTheBudgetLeavesNoOlderCopy() {
    BlobCache cache = blobs(100_000);
    cache.put("page", noise(10), HOUR).join();
    cache.put("page", noise(200_000), HOUR).join();
    assertThat(cache.get("page").join()).isEmpty();
  }

  @Test
  void junkStaysWithinTheBudgetAndGoesBeforePagesThatAreRead() {
    int budget = 1 << 20;
    byte[] page = noise(4_000);
    BlobCache cache = blobs(budget);
    KeyValueStore values = values();
    values.swap("other", null, page, HOUR).join();
    for (int i = 0; i < 150; i++) {
      cache.put("/early-junk/" + i, page, HOUR).join();
    }
    for (int i = 0; i < 20; i++) {
      cache.put("/story/" + i, page, HOUR).join();
      for (int reads = 0; reads < 5; reads++) {
        assertThat(cache.get("/story/" + i).join()).isPresent();
      }
    }
    IntStream.range(0, 1_000).forEach(i -> cache.put("/junk/" + i, page, HOUR).join());

    assertThat(held(cache, "/story/", 20)).isEqualTo(20);
    long held = 20 + held(cache, "/early-junk/", 150) + held(cache, "/junk/", 1_000);
    assertThat(held * page.length).isBetween(budget * 3L / 4, (long) budget);
    assertThat(values.get("other").join()).isPresent();
  }

  @Test
  void fragmentsHaveABudgetApartFromThatOfPages() {
    int budget = 1 << 20;
    byte[] value = noise(4_000);
    BlobCache fragments = link.fragments(budget);
    blobs(budget).put("page", value, HOUR).join();
    IntStream.range(0, 600).forEach(i -> fragments.put("block:{a}" + i, value, HOUR).join());

    assertThat(held(fragments, "block:{a}", 600) * value.length)
        .isBetween(budget * 3L / 4, (long) budget);
    assertThat(blobs(budget).get("page").join()).isPresent();
  }

  static long held(BlobCache cache, String prefix, int count) {
    return IntStream.range(0, count).filter(i -> cache.get(prefix + i).join().isPresent()).count();
  }

  @Test
  void anAppendWakesTheReaderOfThatFurtherSiteOnAnotherNode() {
    try (RedisLink other = RedisLink.open(url(), "daily", null)) {
      other.ping().join();
      Journal writer = link.forSite("sport").journal("purges", 100, Duration.ofHours(1));
      Journal reader = other.forSite("sport").journal("purges", 100, Duration.ofHours(1));
      Position read = writer.append(new byte[] {1}).join();
      // A read is cut short until the link has caught up with the shared signal.
      eventually()
          .until(
              () -> {
                Position last =
                    reader
                        .read(read, Duration.ZERO)
                        .thenApply(batch -> new Position(read.epoch(), batch.head()))
                        .join();
                CompletableFuture<Journal.Batch> waiting = reader.read(last, Duration.ofDays(1));
                // As a CDN's forwarder reads, beside the follower that waits.
                reader.read(last, Duration.ZERO).join();
                writer.append(new byte[] {2}).join();
                return !waiting.orTimeout(20, TimeUnit.SECONDS).join().entries().isEmpty();
              });
      Journal another = other.forSite("news").journal("purges", 100, Duration.ofHours(1));
      assertThat(another.read(Position.NOWHERE, Duration.ZERO).join().entries()).isEmpty();
    }
  }
}
