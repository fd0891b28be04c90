package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.origin.OriginQueue;
import inlay.proxy.origin.QueueLoad;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.Scrape;
import inlay.proxy.testing.Wire;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Floods, stampedes and stalls, at an origin that answers only as fast as the test lets it. */
class WorstDayTest extends Scenario {
  private static final String BEHIND_A_PROXY = "trusted-proxies: [127.0.0.1]";
  private static final String FLOODER = "X-Forwarded-For: 203.0.113.9";
  private static final int FIRST_LIMIT = 16;

  private final Semaphore answers = new Semaphore(0);
  private final List<String> arrivals = new CopyOnWriteArrayList<>();
  private int readers;

  @BeforeEach
  void answerOnlyWhenLet() {
    origin.otherwise(
        seen -> {
          arrivals.add(seen.target());
          answers.acquire();
          return seen.target().startsWith("/missing") ? response(404, "") : page(seen.target());
        });
  }

  @AfterEach
  void letAllThrough() {
    answers.release(10_000);
  }

  private String newReader() {
    return "X-Forwarded-For: 10.0.%d.%d".formatted(readers / 250, 1 + readers++ % 250);
  }

  private void awaitQueue(int running, int waiting) {
    eventually()
        .untilAsserted(
            () -> {
              QueueLoad load = inlay.snapshot().queue();
              assertThat(List.of(load.running(), load.waiting())).containsExactly(running, waiting);
            });
  }

  /** Takes every place at the origin. */
  private void saturate() {
    int before = arrivals.size();
    IntStream.range(0, FIRST_LIMIT).forEach(i -> inlay.getLater("/busy/" + i, newReader()));
    eventually().until(() -> arrivals.size() == before + FIRST_LIMIT);
  }

  /** Lets the origin answer one request, and gives the one that takes its place. */
  private String next() {
    int before = arrivals.size();
    answers.release();
    eventually().until(() -> arrivals.size() > before);
    return arrivals.get(before);
  }

  private void store(String target) {
    answers.release();
    assertThat(inlay.get(target, newReader()).cacheStatus()).endsWith("stored");
  }

  private Wire flood(String kind, int number) {
    Wire wire = closing(inlay.connect());
    return switch (kind) {
      case "queries" -> wire.get("/?q=" + number, FLOODER);
      case "hosts" -> wire.get("/", FLOODER, "Host: h" + number + ".example");
      case "404s" -> wire.get("/missing/" + number, FLOODER);
      case "cookies" -> wire.get("/", FLOODER, "Cookie: wordpress_logged_in_1=" + number);
      default -> wire.request("POST", "/form", new byte[1], FLOODER);
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"queries", "hosts", "404s", "cookies", "posts"})
  void othersGoAheadOfAFloodWhoseHangUpsFreeNothingAtTheOrigin(String kind) {
    start(BEHIND_A_PROXY);
    // An address's first requests weigh as much as anyone's, so those must not be the ones to wait.
    List<Wire> flood = new ArrayList<>();
    IntStream.range(0, FIRST_LIMIT).forEach(i -> flood.add(flood(kind, i)));
    eventually().until(() -> arrivals.size() == FIRST_LIMIT);
    IntStream.range(FIRST_LIMIT, 100).forEach(i -> flood.add(flood(kind, i)));
    awaitQueue(FIRST_LIMIT, 100 - FIRST_LIMIT);
    inlay.getLater("/story", newReader());
    inlay.getLater("/wp-admin/", newReader(), "Cookie: wordpress_logged_in_1=editor");
    awaitQueue(FIRST_LIMIT, 102 - FIRST_LIMIT);

    assertThat(List.of(next(), next())).containsExactlyInAnyOrder("/story", "/wp-admin/");

    flood.forEach(Wire::close);
    awaitQueue(FIRST_LIMIT, kind.equals("posts") ? 100 - FIRST_LIMIT : 0);
    assertThat(arrivals).hasSize(FIRST_LIMIT + 2);
    assertThat(Scrape.of(inlay).text()).contains("inlay_responses_total{status=\"5xx\"} 0.0");
  }

  @Test
  void onlyAnAddressOverItsShareGets429AndItsHitsGoOn() {
    start(BEHIND_A_PROXY, "upstream: { queue: 1000 }");
    store("/hot");
    saturate();
    Wire oldest = flood("queries", 0);
    awaitQueue(FIRST_LIMIT, 1);
    IntStream.range(1, 200).forEach(i -> flood("queries", i));
    awaitQueue(FIRST_LIMIT, 200);

    clock.advance(ofSeconds(1));
    flood("queries", 200);
    Answer refused = oldest.read();

    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Retry-After")).isEqualTo("5");
    assertThat(inlay.get("/hot", FLOODER).isHit()).isTrue();
    eventually()
        .untilAsserted(
            () ->
                assertThat(inlay.admin("GET", "/status.json", null).text())
                    .contains("your own proxy or CDN"));
    assertThat(inlay.admin("GET", "/status.json", null).text())
        .contains("{\"address\":\"203.0.113.9\",\"waiting\":200,\"refused\":1}");
    assertThat(Scrape.of(inlay).text())
        .contains("inlay_addresses_held_back 1.0", "inlay_origin_limit 16.0")
        .doesNotContain("203.0.113.9");
  }

  @Test
  void afterAPurgeOfEverythingAndAPublishTheFrontPageGoesBeforeTheArchive() {
    start(BEHIND_A_PROXY);
    store("/");
    inlay.purge("{'all':true}");
    saturate();
    IntStream.range(0, 50).forEach(i -> inlay.getLater("/archive/" + i, newReader()));
    inlay.getLater("/", newReader());
    inlay.awaitWaiters();
    inlay.purge("{'urls':['/']}");
    inlay.getLater("/", newReader());
    inlay.awaitWaiters();

    awaitQueue(FIRST_LIMIT, 51);
    assertThat(next()).isEqualTo("/");
  }

  @Test
  void refreshesAndThenWarmingGoLast() {
    start(BEHIND_A_PROXY);
    store("/soft");
    saturate();
    inlay.getLater("/warm", newReader(), "Priority: " + OriginQueue.BACKGROUND_PRIORITY);
    awaitQueue(FIRST_LIMIT, 1);
    inlay.purge("{'urls':['/soft'],'soft':true}");
    inlay.get("/soft", newReader());
    inlay.getLater("/read", newReader());
    awaitQueue(FIRST_LIMIT, 3);

    assertThat(List.of(next(), next(), next())).containsExactly("/read", "/soft", "/warm");
  }

  @Test
  void anExpiredPageCoversAWaitInTheQueueAndIsStillFetched() {
    start(BEHIND_A_PROXY);
    store("/");
    inlay.purge("{'all':true,'expire':true}");
    saturate();
    var reader = readers(1, "/", newReader()).get(0);
    clock.advance(ofSeconds(1));

    assertThat(reader.join().cacheStatus()).contains("fwd=stale; detail=origin-busy");
    assertThat(next()).isEqualTo("/");
  }

  @Test
  void aReloadUnderLoadSendsTheOriginNoMore() {
    start(BEHIND_A_PROXY, "upstream: { fetches: 4 }");
    IntStream.range(0, 6).forEach(i -> inlay.getLater("/before/" + i, newReader()));
    awaitQueue(4, 2);

    assertThat(inlay.node().reload()).isEmpty();
    IntStream.range(0, 6).forEach(i -> inlay.getLater("/after/" + i, newReader()));

    awaitQueue(4, 8);
    assertThat(arrivals).hasSizeLessThanOrEqualTo(4);
  }

  @Test
  void aClockThatIsSetBackDoesNotLengthenTheWait() {
    start("upstream: { fetches: 1 }");
    inlay.getLater("/busy");
    awaitQueue(1, 0);
    var reader = inlay.getLater("/");
    awaitQueue(1, 1);
    clock.advance(Duration.ofHours(-1));
    inlay.snapshot();
    clock.advance(ofSeconds(30));

    assertThat(reader.join().status()).isEqualTo(503);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "200 OK\r\nContent-Type: text/event-stream",
        "200 OK\r\nContent-Length: 1000000",
        "101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket"
      })
  void streamsDownloadsAndWebSocketsHoldNoPlace(String head) {
    origin.on("/open", "HTTP/1.1 " + head + "\r\n\r\n");
    start();
    for (int i = 0; i < 2 * FIRST_LIMIT; i++) {
      String why = head.startsWith("101") ? "Upgrade: websocket" : "Authorization: Basic eDp5";
      assertThat(
              closing(inlay.connect()).get("/open", why, "Connection: Upgrade").readHead().status())
          .isLessThan(300);
    }

    awaitQueue(0, 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"404", "404 to many", "private until a purge"})
  void afterAnEarlyReaderFiveHundredShareOneFetch(String early) {
    origin.on(
        "/story", early.startsWith("404") ? response(404, "") : page("", "Cache-Control: private"));
    start();
    var held = origin.hold("/story");
    var first = readers(early.endsWith("many") ? 5 : 1, "/story");
    held.countDown();
    first.forEach(CompletableFuture::join);
    int before = origin.fetches("/story");

    origin.on("/story", page("out"));
    if (early.endsWith("purge")) {
      inlay.purge("{'tags':['post-7']}");
    }
    held = origin.hold("/story");
    var crowd = readers(early.equals("404") ? 500 : 20, "/story");
    held.countDown();

    assertThat(crowd).allMatch(reader -> reader.join().text().equals(html("out")));
    assertThat(origin.fetches("/story")).isEqualTo(before + 1);
  }

  @Test
  void aPageThatTurnsStorableUnannouncedServesThoseInTheQueue() {
    origin.on("/story", page("", "Cache-Control: private"));
    start().get("/story");
    origin.on("/story", page("out"));
    var held = origin.hold("/story");
    var crowd = readers(200, "/story");
    held.countDown();

    assertThat(crowd).allMatch(reader -> reader.join().text().equals(html("out")));
    assertThat(origin.fetches("/story")).isLessThan(100);
  }

  @Test
  void anUploadTakesAPlaceOnlyOnceItsBodyHasArrived() {
    start(BEHIND_A_PROXY);
    List<Wire> uploads =
        IntStream.range(0, FIRST_LIMIT)
            .mapToObj(
                i ->
                    closing(inlay.connect())
                        .request("POST", "/upload", null, "Content-Length: 20000", newReader()))
            .toList();
    awaitQueue(FIRST_LIMIT, 0);
    clock.advance(Duration.ofMillis(100));
    store("/meanwhile");

    uploads.forEach(upload -> upload.write(new byte[20_000]));
    eventually().until(() -> arrivals.size() == 1 + FIRST_LIMIT);
    inlay.getLater("/afterwards", newReader());
    awaitQueue(FIRST_LIMIT, 1);
  }

  @Test
  void aDrippingCronCallDoesNotStopTheNext() {
    origin.on("/wp-cron.php", "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nx");
    start("cron: { url: 'http://news.example/wp-cron.php' }", "upstream: { timeout: 1h }");
    origin.awaitFetches("/wp-cron.php", 1);

    eventually()
        .until(
            () -> {
              clock.advance(Duration.ofHours(1));
              return origin.fetches("/wp-cron.php") > 1;
            });
  }

  @Test
  void theWaitersOfADrippingBodyGetAnotherFetch() {
    String whole = page("dripped");
    origin.on("/", whole.substring(0, whole.length() - 2));
    start();
    Wire leader = closing(inlay.connect()).get("/");
    origin.awaitFetches("/", 1);
    var waiters = readers(5, "/");
    eventually().until(() -> inlay.snapshot().clients().waiting() == 6);
    origin.on("/", page("whole"));
    origin.last("/").wire().write("l");

    clock.advance(ofSeconds(60));

    assertThat(waiters).allMatch(reader -> reader.join().text().equals(html("whole")));
    assertThat(origin.fetches("/")).isEqualTo(2);
    origin.seen("/").get(0).wire().write(">");
    assertThat(leader.read().text()).isEqualTo(html("dripped"));
  }

  @Test
  void theWaitersOfADrippingHeaderGetAnotherFetch() {
    origin.on("/", "HTTP/1.1 200 OK\r\nX-Slow: ");
    start("upstream: { timeout: 1s }");
    var leader = inlay.getLater("/");
    origin.awaitFetches("/", 1);
    Wire dripping = origin.last("/").wire();
    origin.on("/", page("whole"));
    var waiter = inlay.getLater("/");

    eventually()
        .ignoreExceptions()
        .until(
            () -> {
              if (!leader.isDone()) {
                dripping.write("x");
              }
              return leader.isDone();
            });

    assertThat(leader.join().status()).isEqualTo(502);
    assertThat(waiter.join().text()).isEqualTo(html("whole"));
  }
}
