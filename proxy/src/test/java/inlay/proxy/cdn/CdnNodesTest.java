package inlay.proxy.cdn;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.FakeCdn.Vendor.FASTLY;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.site.Stores;
import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.TestNode;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Forwarding by nodes that share a Redis. */
class CdnNodesTest extends CdnScenario {
  private static final String PURGE_A = "{'tags':['a']}";

  private RedisServer redis;
  private String shared;

  @BeforeEach
  void startANode() {
    redis = closing(RedisServer.start());
    shared = "redis: " + redis.url() + "\nblocks: { odds: { source: pushed } }";
    start(FASTLY, shared);
    publish("/a", "a", "Surrogate-Key: a");
    publish("/b", "<live-block name=\"odds\"></live-block>");
  }

  private static void awaitLongLifetimes(TestNode node) {
    eventually()
        .until(() -> node.get("/a").header("Surrogate-Control").matches("max-age=\\d{3,}.*"));
  }

  private TestNode startAnother() {
    TestNode other = start(shared, cdn.yaml());
    awaitLongLifetimes(other);
    return other;
  }

  @Test
  void oneNodeSendsEachPurgeAndPushWhicheverTookIt() {
    TestNode other = startAnother();
    FakeCdn.Copy a = store("/a");
    FakeCdn.Copy b = store("/b");

    other.purge(PURGE_A);
    awaitPurged(a);
    assertThat(b.isPurged()).isFalse();
    inlay.admin("PUT", "/blocks/odds", "5/2");
    awaitPurged(b);
    eventually()
        .until(
            () ->
                forwarding(inlay).calls().get("accepted")
                        + forwarding(other).calls().get("accepted")
                    == 4);
    settle(inlay);

    assertThat(List.of(a.timesPurged(), b.timesPurged())).containsOnly(2L);
  }

  @Test
  void aPurgeWaitsForASlowNodeAndIsSentAgainOnceThatHasIt() {
    Stores stores = inlay.node().stores();
    var store = new ForwardingStore(stores.tables(), true, forwarding(inlay).name());
    ForwardingStore.NodeReport before = store.read(clock.millis()).join().nodes().get(0);
    store.report("slow", before).join();
    FakeCdn.Copy copy = store("/a");

    inlay.purge(PURGE_A);
    eventually().until(() -> forwarding(inlay).tags() == 2);
    assertThat(copy.isPurged()).isFalse();
    pass(Duration.ofMillis(500), inlay);
    eventually().until(() -> forwarding(inlay).lastLagMillis() == 500);

    store
        .report(
            "slow",
            new ForwardingStore.NodeReport(
                stores.purges().lastRead(), before.edition(), clock.millis()))
        .join();
    settle(inlay);
    assertThat(copy.timesPurged()).isEqualTo(3);
  }

  @Test
  void anotherNodeTakesOverWhenTheLeaseEnds() {
    FakeCdn.Copy copy = store("/a");
    int calls = cdn.calls();
    cdn.hang();
    inlay.purge(PURGE_A);
    eventually().until(() -> cdn.calls() > calls);
    cdn.recover();

    TestNode other = startAnother();
    assertThat(forwarding(other).tags()).isEqualTo(2);
    assertThat(copy.isPurged()).isFalse();
    pass(Duration.ofSeconds(12), other);

    eventually().until(() -> forwarding(other).calls().get("accepted") == 1);
    assertThat(copy.isPurged()).isTrue();
  }

  @Test
  void whatWaitedWhenRedisWasFlushedStillArrives() {
    FakeCdn.Copy a = store("/a");
    FakeCdn.Copy b = store("/b");
    cdn.answer(503, "");
    inlay.purge(PURGE_A);
    inlay.admin("PUT", "/blocks/odds", "5/2");
    eventually().until(() -> forwarding(inlay).tags() == 3 && !forwarding(inlay).error().isEmpty());

    redis.cli("FLUSHALL");
    cdn.recover();

    settle(inlay, a, b);
  }

  @Test
  void whileRedisIsAwayANodeSendsItsOwnAndWhatWasWaiting() {
    publish("/c", "c");
    FakeCdn.Copy a = store("/a");
    FakeCdn.Copy b = store("/b");
    FakeCdn.Copy c = store("/c");
    cdn.answer(503, "");
    inlay.purge(PURGE_A);
    eventually().until(() -> !forwarding(inlay).error().isEmpty());
    redis.kill();
    cdn.recover();

    settle(inlay, a);
    assertThat(inlay.admin("PUT", "/blocks/odds", "5/2").status()).isEqualTo(503);
    settle(inlay, b);
    assertThat(c.isPurged()).isFalse();
    cdn.answer(503, "");
    assertThat(inlay.admin("POST", "/purge", "{\"urls\":[\"/c\"]}").status()).isEqualTo(503);
    inlay.restart(cdn::recover);
    settle(inlay, c);

    assertThat(inlay.get("/c").header("Surrogate-Control")).startsWith("max-age=5,");
    redis.restart();
    awaitLongLifetimes(inlay);
  }

  @Test
  void aRollingChangeOfSettingsPurgesAgainWhenTheLastNodeHasIt() {
    TestNode other = startAnother();
    String changed =
        "origin: " + origin.url() + "\npages: { hygiene: true }\n" + shared + "\n" + cdn.yaml();

    for (TestNode node : List.of(inlay, other)) {
      FakeCdn.Copy old = cdn.store(other.get("/a"));
      node.write(changed);
      assertThat(node.node().reload()).isEmpty();
      awaitPurged(old);
      settle(node);
    }
  }

  @Test
  void purgesTakenWithoutTheCdnAreForwardedLaterAndTrimmedOnesPurgeTheSite() {
    TestNode without = start(shared);
    FakeCdn.Copy a = store("/a");
    FakeCdn.Copy b = store("/b");
    inlay.restart(() -> without.purge(PURGE_A));
    settle(inlay, a);
    assertThat(b.isPurged()).isFalse();

    inlay.restart(
        () -> {
          without.purge("{'urls':['/b']}");
          without.purge(PURGE_A);
          redis
              .cli("SCAN", "0", "COUNT", "1000", "TYPE", "stream")
              .lines()
              .skip(1)
              .forEach(log -> redis.cli("XTRIM", log, "MAXLEN", "1"));
        });

    awaitPurged(b);
    assertThat(b.isPurgedNarrowly()).isFalse();
  }
}
