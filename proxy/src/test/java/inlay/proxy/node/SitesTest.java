package inlay.proxy.node;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.EventStream;
import inlay.proxy.testing.Promtool;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scrape;
import inlay.proxy.testing.TestNode;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What one site is sent, or suffers, does not reach another. */
class SitesTest extends SitesScenario {
  @Test
  void aRequestGoesToTheSiteThatListsItsHost() {
    startAlone(sport());
    assertThat(inlay.get("/", "Host: SPORT.example:8443").text()).contains("sport");
    assertThat(inlay.get("/", "Host: any.example").text()).contains("news");
    assertThat(inlay.get("/", "Host: any.example.").text()).contains("news");
    assertThat(inlay.get("/", SPORT + ".").status()).isEqualTo(421);
    assertThat(inlay.get("/", SPORT + ".:8443").status()).isEqualTo(421);

    reload("hosts: [news.example, 'sport.example:81']", sport());
    assertThat(inlay.get("/", SPORT).text()).contains("sport");
    assertThat(inlay.get("/", SPORT + ":81").text()).contains("news");
    assertThat(inlay.get("/", "Host: any.example").status()).isEqualTo(421);
  }

  @Test
  void aCdnMayNotStoreThePageOfASiteThatAReadersHeaderChose() {
    origin.on("/", page("news", "Cache-Control: public, max-age=600"));
    startAlone(
        "trusted-proxies: [127.0.0.1]",
        sport("cdn: { kind: varnish, url: '" + sportOrigin.url() + "' }"));
    assertThat(inlay.get("/").header("Cache-Control")).doesNotContain("private");
    Answer forged = inlay.get("/", SPORT, "X-Forwarded-Host: news.example");
    assertThat(forged.text()).contains("news");
    assertThat(forged.header("Cache-Control")).contains("private");
  }

  @Test
  void aLogLineNamesItsSite() {
    startAlone(sport());
    sportOrigin.close();
    PrintStream errors = System.err;
    var log = new ByteArrayOutputStream();
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      inlay.get("/", SPORT);
    } finally {
      System.setErr(errors);
    }
    assertThat(log.toString(UTF_8)).contains("Site sport: Origin " + sportOrigin.url());
  }

  @Test
  void noPurgeOfOneSiteReachesAnother() {
    startAlone(ODDS, sport("purge: { allow: [127.0.0.1] }"));
    inlay.get("/a");
    List<Supplier<Answer>> purges =
        List.of(
            () -> call(inlay, "POST", "/purge", "{'all':true}", SPORT_TOKEN),
            () -> call(inlay, "POST", "/purge", "{'tags':['post-7']}", SPORT_TOKEN),
            () ->
                call(
                    inlay,
                    "POST",
                    "/purge",
                    "{'urls':['/a'],'hosts':['news.example']}",
                    SPORT_TOKEN),
            () -> inlay.send("PURGE", "/a", null, SPORT),
            () -> inlay.send("PURGE", "/.*", null, SPORT, "X-Purge-Method: regex"),
            () -> inlay.get("/purge/a", SPORT));
    for (Supplier<Answer> purge : purges) {
      inlay.get("/a", SPORT);
      assertThat(purge.get().status()).isEqualTo(200);
      assertThat(inlay.get("/a", SPORT).isHit()).isFalse();
      assertThat(inlay.get("/a").isHit()).isTrue();
    }
    assertThat(inlay.send("PURGE", "/a", null, SPORT_TOKEN).status()).isEqualTo(401);
    inlay.purge("{'all':true}");
    assertThat(inlay.get("/a", SPORT).isHit()).isTrue();
  }

  @Test
  void aTokenReachesItsOwnSiteAloneAndTheOperatorsReachesAll() {
    startAlone(
        "admin: { listen: '127.0.0.1:0', token: test-token, operator-token: boss }", ODDS, sport());
    pushToSport(inlay, "5/2");
    assertThat(inlay.get("/", SPORT).text()).contains("5/2");
    assertThat(inlay.get("/").text()).contains("none");
    assertThat(call(inlay, "GET", "/check", "", SPORT_TOKEN).text()).contains("\"site\":\"sport\"");

    assertThat(call(inlay, "POST", "/reload", "", SPORT_TOKEN).status()).isEqualTo(401);
    assertThat(call(inlay, "GET", "/status.json", "", SPORT_TOKEN, "Inlay-Site: inlay").status())
        .isEqualTo(401);
    assertThat(inlay.admin("GET", "/status.json", null, "Inlay-Site: sport").status())
        .isEqualTo(401);
    String boss = "Authorization: Bearer boss";
    call(inlay, "PUT", "/blocks/odds", "7/4", boss, "Inlay-Site: Sport");
    assertThat(inlay.get("/", SPORT).text()).contains("7/4");
    assertThat(inlay.get("/").text()).contains("none");
    assertThat(call(inlay, "PUT", "/blocks/odds", "9/1", boss, "Inlay-Site: none").text())
        .contains("no site");
    assertThat(call(inlay, "POST", "/reload", "", boss).status()).isEqualTo(200);
  }

  @Test
  void metricsHaveEverySiteAndALabelOnlyWhenThereAreSeveral() throws Exception {
    startAlone(sport());
    inlay.get("/", SPORT);
    inlay.awaitConnections(0);
    String text = inlay.admin("GET", "/metrics", null).text();
    var scrape = new Scrape(text);
    assertThat(scrape.value("inlay_requests_total{site='sport',outcome='miss',reason=''}")).isOne();
    assertThat(scrape.value("inlay_requests_total{site='inlay',outcome='miss',reason=''}"))
        .isZero();
    assertThat(scrape.value("inlay_stored_urls{site='sport'}")).isOne();
    assertThat(scrape.value("inlay_connections")).isZero();
    Promtool.run(text.getBytes(UTF_8), "check", "metrics");

    reload();
    assertThat(inlay.admin("GET", "/metrics", null).text())
        .contains("\ninlay_stored_urls 0")
        .doesNotContain("sport");
  }

  @Test
  void aCrawlOfOneSiteStaysWithinTheNodesMemoryAndLeavesAnothersPages() {
    var random = new Random(1);
    RawOrigin.Script large =
        seen -> {
          byte[] noise = new byte[30_000];
          random.nextBytes(noise);
          return page(HexFormat.of().formatHex(noise));
        };
    origin.otherwise(large);
    sportOrigin.otherwise(large);
    startAlone("pages: { memory: 2MB, disk: 0 }", sport());
    IntStream.range(0, 15).forEach(n -> inlay.get("/" + n));
    IntStream.range(0, 80).forEach(n -> inlay.get("/" + n, SPORT));

    eventually().until(() -> pageBytes("inlay") + pageBytes("sport") <= (2 << 20) * 0.75);
    assertThat(pageBytes("sport")).as("what the other site leaves").isGreaterThan(900_000);
    assertThat(IntStream.range(0, 15)).allMatch(n -> inlay.get("/" + n).isHit());
  }

  private double pageBytes(String site) {
    return new Scrape(inlay.admin("GET", "/metrics", null).text())
        .value("inlay_memory_bytes{site='" + site + "',use='pages'}");
  }

  @Test
  void aHungOriginTakesNoMoreThanHalfOfTheConnections() {
    startAlone("limits: { connections: 12, drain-timeout: 200ms }", sport());
    var release = sportOrigin.hold("/slow");
    List<CompletableFuture<Answer>> waiting =
        IntStream.range(0, 6).mapToObj(n -> inlay.getLater("/slow", SPORT)).toList();
    eventually()
        .until(() -> inlay.node().sites().get(1).config().snapshot().clients().waiting() == 6);

    assertThat(inlay.get("/slow", SPORT).status()).isEqualTo(503);
    for (String cookie : List.of("unlisted=1", "wordpress_logged_in_abc=1")) {
      assertThat(inlay.get("/other", SPORT, "Cookie: " + cookie).status()).isEqualTo(503);
    }
    assertThat(inlay.get("/").text()).contains("news");
    release.countDown();
    assertThat(waiting).allMatch(answer -> answer.join().status() == 200);
  }

  @Test
  void aSiteThatHoldsAllStreamsGivesWayToAnother() {
    startAlone("limits: { streams: 4, drain-timeout: 200ms }", ODDS, sport());
    String ofSport = EventStream.target(inlay.get("/", SPORT).text());
    String ofNews = EventStream.target(inlay.get("/").text());
    IntStream.range(0, 4).forEach(n -> closing(new EventStream(inlay.connect(), ofSport, SPORT)));

    assertThat(closing(new EventStream(inlay.connect(), ofNews)).head.status()).isEqualTo(200);
    eventually().until(() -> inlay.node().sites().get(1).config().snapshot().streams().open() == 3);
  }

  @Test
  void eachSiteWritesItsOwnAccessLog() throws Exception {
    startAlone("access-log: { path: news.log }", sport("access-log: { path: sport.log }"));
    for (int n = 0; n < 20; n++) {
      inlay.get("/news");
      inlay.get("/sport", SPORT);
    }
    inlay.restart();
    assertThat(Files.readAllLines(inlay.file().resolveSibling("news.log")))
        .hasSize(20)
        .allMatch(line -> line.contains("/news"));
    assertThat(Files.readAllLines(inlay.file().resolveSibling("sport.log")))
        .hasSize(20)
        .allMatch(line -> line.contains("/sport"));
  }

  @Test
  void nodesShareEachSiteOverTheSameFewConnectionsToRedis() {
    RedisServer redis = closing(RedisServer.start());
    String more =
        IntStream.range(0, 5)
            .mapToObj(
                n -> "\n  s%d: { hosts: [s%1$d.example], origin: '%s' }".formatted(n, origin.url()))
            .collect(Collectors.joining());
    TestNode a = startAlone("redis: " + redis.url(), ODDS, sport() + more);
    TestNode b = startAlone("redis: " + redis.url(), ODDS, sport() + more);
    b.get("/a");
    b.get("/a", SPORT);
    pushToSport(a, "5/2");
    eventually().until(() -> b.get("/a", SPORT).text().contains("5/2"));
    assertThat(redis.cli("CLIENT", "LIST").lines().count()).isLessThanOrEqualTo(2 * 4 + 1);
    assertThat(redis.cli("KEYS", "*").lines()).allMatch(key -> key.startsWith("inlay:"));

    sportOrigin.on("/a", page("corrected"));
    call(a, "POST", "/purge", "{'all':true}", SPORT_TOKEN);
    eventually().until(() -> b.get("/a", SPORT).text().contains("corrected"));
    assertThat(b.get("/a").isHit()).isTrue();

    redis.kill();
    sportOrigin.on("/a", page("taken down"));
    assertThat(call(a, "POST", "/purge", "{'urls':['/a']}", SPORT_TOKEN).status()).isEqualTo(503);
    redis.restart();
    eventually().until(() -> b.get("/a", SPORT).text().contains("taken down"));
    TestNode fresh = startAlone("redis: " + redis.url(), sport());
    eventually().until(() -> fresh.get("/b", SPORT).text().contains("5/2"));
  }
}
