package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class RefusalsAndTakedownsTest extends Scenario {
  private static final String BOT = "X-Forwarded-For: 203.0.113.66";

  /** Starts a node before an origin whose firewall has learnt both addresses of one reader. */
  private void blockTheBot() {
    start("trusted-proxies: [127.0.0.1]");
    inlay.get("/learn", BOT);
    Set<String> blocked = Set.of("203.0.113.66", origin.last("/learn").header("X-Forwarded-For"));
    origin.on(
        "/a",
        seen ->
            blocked.contains(seen.header("X-Forwarded-For")) ? response(403, "no") : page("story"));
  }

  @Test
  void oneBlockedReaderDoesNotSendEveryWaiterToTheOrigin() {
    blockTheBot();
    CountDownLatch first = origin.hold("/a");
    CompletableFuture<Answer> bot = inlay.getLater("/a", BOT);
    origin.awaitFetches("/a", 1);
    List<CompletableFuture<Answer>> readers = readers(12, "/a");
    CountDownLatch second = origin.hold("/a");
    first.countDown();
    origin.awaitFetches("/a", 3);
    second.countDown();
    assertThat(bot.join().status()).isEqualTo(403);
    assertThat(readers).allMatch(reader -> reader.join().status() == 200);
    assertThat(origin.fetches("/a")).as("two for the bot, and one for the rest").isEqualTo(3);
  }

  @Test
  void oneBlockedReaderDoesNotEvictAFreshPage() {
    blockTheBot();
    inlay.get("/a");
    clock.advance(Duration.ofMinutes(25));
    assertThat(inlay.get("/a", BOT).isHit()).isTrue();
    origin.awaitFetches("/a", 2);
    inlay.awaitIdleOrigin();
    assertThat(inlay.get("/a").cacheStatus()).contains("hit");
  }

  @Test
  void readersWhoWaitOnABrokenPageGetTheOlderCopy() {
    start();
    origin.on("/a", page("good"));
    inlay.get("/a");
    clock.advance(Duration.ofMinutes(31));
    origin.on("/a", response(200, "<html><body>Fatal error", "Content-Type: text/html"));
    CountDownLatch held = origin.hold("/a");
    List<CompletableFuture<Answer>> readers = readers(12, "/a");
    held.countDown();
    long good = readers.stream().filter(reader -> reader.join().text().contains("good")).count();
    assertThat(good).as("after %d fetches", origin.fetches("/a")).isEqualTo(12);
    assertThat(origin.fetches("/a")).isEqualTo(2);
  }

  @Test
  void theOriginsDateDoesNotValidateAPurgedFeed() {
    start();
    String date = "Mon, 01 Jan 2024 10:00:00 GMT";
    String[] fields = {"Content-Type: application/rss+xml", "Last-Modified: " + date};
    origin.on("/feed/", response(200, "<rss>libel</rss>", fields));
    inlay.get("/feed/");
    origin.on("/feed/", response(200, "<rss></rss>", fields));
    inlay.purge("{'urls':['/feed/']}");
    assertThat(inlay.get("/feed/", "If-Modified-Since: " + date).status()).isEqualTo(200);
  }

  @Test
  void aNodeWithoutThePurgeLogRendersItsFragmentsAgain() {
    RedisServer redis = closing(RedisServer.start());
    start("redis: " + redis.url(), "blocks: { top: { source: origin, path: /top, slot: 1d } }");
    eventually().until(() -> inlay.node().stores().purges().disconnectedSince() == 0);
    origin.on("/a", page("<live-block name=top></live-block>"));
    origin.on("/top", response(200, "libel", "Content-Type: text/html"));
    eventually().until(() -> inlay.get("/a").text().contains("libel"));
    redis.kill();
    eventually().until(() -> inlay.node().stores().purges().disconnectedSince() != 0);
    origin.on("/top", response(200, "clean", "Content-Type: text/html"));
    clock.advance(Duration.ofMinutes(5));
    eventually().until(() -> inlay.get("/a").text().contains("clean"));
  }

  @Test
  void aTagThatIsNotAsciiIsPurgedByHeader() {
    start();
    origin.on("/a", page("x", "xkey: caf\u00c3\u00a9"));
    inlay.get("/a");
    inlay.send("PURGEKEYS", "/", null, TestNode.BEARER, "xkey-purge: caf\u00c3\u00a9");
    assertThat(inlay.get("/a").isHit()).isFalse();
  }
}
