package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisCluster;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.TestNode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes that share a Redis, through its outages. */
class PurgingNodesTest extends PurgingScenario {
  private static final String PURGE_STORY = "{\"tags\":[\"post-1\"]}";

  private final RedisServer redis = closing(RedisServer.start());

  PurgingNodesTest() {
    publish("/story", "Surrogate-Key: post-1");
    publish("/other", "Surrogate-Key: post-2");
  }

  private TestNode node(String... settings) {
    TestNode node = start("redis: " + redis.url(), String.join("\n", settings));
    awaitInTouch(node);
    return node;
  }

  private void awaitShared(int pages) {
    eventually().until(() -> sharedPages(redis) == pages);
  }

  /** The top level's. A page's key ends in a digest, which is longer than the name of any index. */
  static long sharedPages(RedisServer server) {
    return server
        .cli("KEYS", "*:pages:*}:??????????*")
        .lines()
        .filter(key -> !key.contains(":@"))
        .count();
  }

  @Test
  void nodesSharePagesAndPurges() {
    TestNode a = node();
    TestNode b = node();
    a.get("/story");
    a.get("/other");
    awaitShared(2);
    assertThat(b.get("/story").isHit()).isTrue();

    edit("/story");
    a.purge(PURGE_STORY);
    awaitVersion(b, "/story", 2);
    assertThat(b.get("/other").isHit()).isTrue();
    assertThat(origin.fetches("/other")).isEqualTo(1);
  }

  @Test
  void nodesSharePagesAndPurgesOnACluster() {
    RedisCluster cluster = closing(new RedisCluster());
    TestNode a = start("redis: " + cluster.url());
    TestNode b = start("redis: " + cluster.url());
    awaitInTouch(a);
    awaitInTouch(b);
    a.get("/story");
    eventually()
        .until(() -> cluster.nodes().stream().mapToLong(PurgingNodesTest::sharedPages).sum() == 1);
    assertThat(b.get("/story").isHit()).isTrue();
    edit("/story");
    a.purge(PURGE_STORY);
    awaitVersion(b, "/story", 2);
  }

  @Test
  void aStalledFetchOnAnotherNodeNeverComesBack() {
    TestNode a = node();
    TestNode b = node();
    CountDownLatch stalled = origin.hold("/story");
    CompletableFuture<Answer> early = b.getLater("/story");
    origin.awaitFetches("/story", 1);
    origin.stopHolding("/story");
    edit("/story");
    long before = b.node().stores().purges().now();
    a.purge(PURGE_STORY);
    eventually().until(() -> b.node().stores().purges().now() > before);

    stalled.countDown();
    early.join();
    assertThat(version(a.get("/story"))).isEqualTo(2);
    assertThat(version(b.get("/story"))).isEqualTo(2);
  }

  @Test
  void aRestartIsWarmButForWhatWasPurged() {
    TestNode a = node();
    a.get("/story");
    a.get("/other");
    awaitShared(2);
    edit("/story");
    a.purge(PURGE_STORY);
    a.restart();
    awaitInTouch(a);
    assertThat(a.get("/other").isHit()).isTrue();
    assertThat(version(a.get("/story"))).isEqualTo(2);
  }

  @Test
  void twoSitesOnOneRedisNeverMeet() {
    TestNode daily = node("site: daily");
    TestNode weekly = node("site: weekly");
    daily.get("/story");
    awaitShared(1);
    edit("/story");
    assertThat(version(weekly.get("/story"))).isEqualTo(2);

    weekly.purge("{'all':true}");
    daily.purge("{'urls':['/other']}");
    assertThat(version(daily.get("/story"))).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"state", "entries"})
  void evictedPurgeStateMeansInvalid(String part) {
    TestNode a = node();
    a.get("/story");
    awaitShared(1);
    edit("/story");
    a.purge(PURGE_STORY);
    // No node is left that remembers the purge.
    a.restart();
    assertThat(redis.cli("DEL", "inlay:{inlay:journal:purges}:" + part)).isEqualTo("1");
    assertThat(version(node().get("/story"))).isEqualTo(2);
  }

  @Test
  void aPurgeDuringAnOutageAppliesHereAndReachesTheOthersAfterARestart() {
    TestNode a = node();
    TestNode b = node();
    a.get("/story");
    b.get("/story");
    b.get("/other");
    // Refusing scripts, unlike a crash, keeps the epoch: only the purge can change b's page.
    redis.cli("ACL", "SETUSER", "default", "-@scripting");
    edit("/story");
    assertThat(a.admin("POST", "/purge", PURGE_STORY).status()).isEqualTo(503);
    assertThat(version(a.get("/story"))).isEqualTo(2);
    a.restart();
    assertThat(version(a.get("/story"))).isEqualTo(2);
    assertThat(version(b.get("/story"))).isEqualTo(1);

    redis.cli("ACL", "SETUSER", "default", "+@scripting");
    awaitVersion(b, "/story", 2);
    assertThat(b.get("/other").isHit()).isTrue();
  }

  @Test
  void whileRedisHangsPagesAreServedAndLiveBriefly() {
    TestNode a = node("blocks: { top: { source: origin, path: /top } }");
    origin.on("/top", RawOrigin.response(200, "headline"));
    origin.on("/", RawOrigin.page("<live-block name=\"top\"></live-block>"));
    a.get("/story");
    redis.hang();
    try {
      assertThat(a.get("/story").isHit()).isTrue();
      assertThat(version(a.get("/other"))).isEqualTo(1);
      eventually().until(() -> a.node().stores().purges().disconnectedSince() != 0);
      assertThat(a.get("/story").cacheStatus()).isEqualTo("inlay; hit; ttl=30");
      eventually().untilAsserted(() -> assertThat(a.get("/").text()).contains("headline"));
      edit("/story");
      clock.advance(Duration.ofMinutes(1));
      awaitVersion(a, "/story", 2);
    } finally {
      redis.resume();
    }
    awaitInTouch(a);
    assertThat(a.get("/other").isHit()).isTrue();
  }

  @Test
  void oneNodeCallsCronEachMinuteThoughNoReaderReachesTheOrigin() {
    String cron = "cron: { url: \"https://news.example/wp-cron.php\" }";
    origin.on("/wp-cron.php", RawOrigin.response(200, ""));
    node(cron);
    node(cron);
    for (int minute = 1; minute <= 3; minute++) {
      origin.awaitFetches("/wp-cron.php", minute);
      assertThat(origin.fetches("/wp-cron.php")).isEqualTo(minute);
      clock.advance(Duration.ofMinutes(1));
    }
    assertThat(origin.last("/wp-cron.php").header("Host")).isEqualTo(TestNode.HOST);
  }

  @Test
  void aRedisThatComesBackEmptyMakesNodesRefreshTheirPages() {
    TestNode a = node();
    a.get("/story");
    redis.kill();
    edit("/story");
    assertThat(version(a.get("/story"))).isEqualTo(1);
    redis.restart();
    awaitVersion(a, "/story", 2);
  }
}
