package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Several origins, reloading, stopping, and the node's own endpoints. */
class RunningTest extends Scenario {
  private Set<String> answersTo(String method) {
    return IntStream.range(0, 4)
        .mapToObj(i -> inlay.send(method, "/?preview", method.equals("POST") ? "a=b" : null).text())
        .collect(Collectors.toSet());
  }

  @Test
  void originsShareTheLoadAndOneThatIsDownIsPassedOver() {
    RawOrigin second = closing(new RawOrigin());
    origin.otherwise(request -> response(200, "first"));
    second.otherwise(request -> response(200, "second"));
    inlay =
        closing(
            TestNode.start(
                "origin: ["
                    + origin.url()
                    + ", "
                    + second.url()
                    + "]\nupstream: { health-path: /health, health-every: 100ms }"));
    assertThat(answersTo("GET")).containsExactlyInAnyOrder("first", "second");
    second.on("/health", response(503, ""));
    eventually().untilAsserted(() -> assertThat(answersTo("GET")).containsExactly("first"));
    second.on("/health", response(404, ""));
    eventually().untilAsserted(() -> assertThat(answersTo("GET")).hasSize(2));
    origin.close();
    assertThat(answersTo("GET")).containsExactly("second");
    assertThat(answersTo("POST")).containsExactly("second");
  }

  @Test
  void aReloadKeepsConnectionsAndTheCacheAndABadFileChangesNothing() {
    String base = "origin: " + origin.url() + "\n";
    origin.on("/", page("<p id=w>old</p>"));
    try (Wire wire = start().connect()) {
      wire.get("/").read();
      inlay.write(base + "pass-through: yes");
      assertThat(inlay.admin("POST", "/reload", null).status()).isEqualTo(200);
      assertThat(wire.get("/").read().cacheStatus())
          .isEqualTo("inlay; fwd=bypass; detail=pass-through");

      inlay.write(base + "pass-through: perhaps");
      assertThat(inlay.admin("POST", "/reload", null).text())
          .contains("inlay.yaml:2: pass-through: expected true or false");
      inlay.write(base + "site: other");
      assertThat(inlay.node().reload()).contains("only a restart can change site");
      assertThat(wire.get("/").read().cacheStatus()).endsWith("pass-through");

      inlay.write(base + "blocks: { w: { source: pushed, selector: '#w' } }");
      assertThat(inlay.node().reload()).isEmpty();
      inlay.admin("PUT", "/blocks/w", "live");
      assertThat(wire.get("/").read().isHit()).isTrue();
      eventually()
          .untilAsserted(() -> assertThat(wire.get("/").read().text()).isEqualTo(html("live")));
    }
  }

  @Test
  void stoppingLetsResponsesUnderWayFinish() {
    origin.on("/", page("x"));
    TestNode node = TestNode.start("origin: " + origin.url() + "\nlimits: { drain-timeout: 1m }");
    var hold = origin.hold("/");
    Wire idle = closing(node.connect());
    idle.get("/_inlay/").read();
    var slow = node.getLater("/");
    origin.awaitFetches("/", 1);
    int port = node.port();
    var stopped = CompletableFuture.runAsync(node::close, task -> new Thread(task).start());
    assertThat(idle.rest()).isEmpty();
    assertThat(node.admin("GET", "/healthz", null).status()).isEqualTo(503);
    assertThatThrownBy(() -> new Wire(port)).hasCauseInstanceOf(ConnectException.class);
    hold.countDown();
    assertThat(slow.join().text()).isEqualTo(html("x"));
    stopped.join();
  }

  @Test
  void onlyHealthAndMetricsAreOpen() {
    origin.on("/", page("x"));
    start().get("/");
    Wire stranger = closing(new Wire(inlay.adminPort()));
    assertThat(stranger.get("/healthz").read().text()).isEqualTo("ok\n");
    assertThat(stranger.get("/metrics").read().text()).contains("inlay_requests_total{");
    assertThat(stranger.get("/check").read().status()).isEqualTo(401);
    assertThat(stranger.get("/purge").read().status()).isEqualTo(405);
    assertThat(inlay.send("PURGE", "/", null).status()).isEqualTo(401);
    assertThat(inlay.get("/").isHit()).isTrue();
    assertThat(inlay.send("PURGE", "/", null, TestNode.BEARER).status()).isEqualTo(200);
    assertThat(inlay.get("/").cacheStatus()).isEqualTo("inlay; fwd=uri-miss; stored");
  }

  @Test
  void withNoTokenSetOneIsMadeAndKeptForItsUserAlone() throws IOException {
    String token = start("admin: { listen: '127.0.0.1:0' }").node().token();
    Path file = inlay.file().resolveSibling("state/token");
    assertThat(file).hasContent(token);
    assertThat(token).hasSize(48);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    inlay.restart();
    assertThat(inlay.node().token()).isEqualTo(token);
  }

  @Test
  void oneNodeCallsCronEachPeriod() {
    RedisServer redis = closing(RedisServer.start());
    origin.on("/wp-cron.php", response(200, ""));
    for (int i = 0; i < 2; i++) {
      start(
          "redis: " + redis.url(), "cron: { url: 'https://news.example/wp-cron.php', every: 1m }");
    }
    for (int period = 1; period <= 3; period++) {
      origin.awaitFetches("/wp-cron.php", period);
      assertThat(origin.fetches("/wp-cron.php")).isEqualTo(period);
      clock.advance(ofMinutes(1));
    }
    assertThat(origin.last("/wp-cron.php").headers().toString())
        .contains("Host: news.example", "X-Forwarded-Proto: https");
  }

  @Test
  void hotPagesAreFetchedAgainAfterAPurgeAndColdOnesAreNot() {
    origin.otherwise(
        request ->
            page(
                String.valueOf(request.header("User-Agent")).contains("Mobile")
                    ? "phone"
                    : "desktop"));
    start().get("/cold");
    for (int i = 0; i < 12; i++) {
      inlay.get("/hot", "User-Agent: Mobile");
    }
    inlay.purge("{'all':true}");
    origin.awaitFetches("/hot", 2);
    assertThat(inlay.get("/hot", "User-Agent: Mobile").text()).contains("phone");
    assertThat(origin.fetches("/hot")).isEqualTo(2);
    assertThat(origin.fetches("/cold")).isEqualTo(1);
  }
}
