package inlay.newsroom.feature;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RedisCluster;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The newsroom's routes and blocks, on whole nodes. */
class NewsroomNodeTest extends Scenario {
  private static final String BROWSER = "User-Agent: " + OnBothStores.BROWSER;
  private static final String TRUSTING = "trusted-proxies: [127.0.0.1]";
  private static final String POPULAR = "blocks: { popular: { source: popular } }";
  private static final List<String> KINDS =
      List.of("popular", "trending", "latest", "section", "calendar", "feed");

  private int readers;

  @BeforeEach
  void site() {
    origin.otherwise(request -> page("a story"));
    origin.on(
        "/",
        page(
            KINDS.stream()
                .map("<div id=%s><live-block name=%<s></live-block></div>"::formatted)
                .collect(Collectors.joining())));
  }

  @Test
  void twoNodesOnARedisClusterShowTheSameBlocks() {
    String[] settings = {
      "redis: " + closing(new RedisCluster()).url(),
      TRUSTING,
      "newsroom: { region-header: X-Region, regions: { gb: 10m } }",
      KINDS.stream()
          .map("%s: {source: %<s}"::formatted)
          .collect(Collectors.joining(", ", "blocks: {", "}"))
    };
    start(settings);
    TestNode other = start(settings);
    for (String id : List.of("a", "b", "c")) {
      eventually().until(() -> put(id).status() == 200);
    }
    read(inlay, "/a/", "X-Region: GB");
    read(other, "/a/", "X-Region: GB");
    inlay.get("/b/", BROWSER, "X-Region: GB");
    other.get("/b/", BROWSER, "X-Region: GB");
    read(inlay, "/c/");
    read(other, "/c/");
    read(other, "/c/");
    awaitViews("c", 3);
    awaitViews("a", 2);
    awaitViews("b", 1);

    clock.advance(ofMinutes(10));
    eventually()
        .untilAsserted(() -> assertThat(ids(inlay, "popular")).containsExactly("c", "a", "b"));
    eventually().untilAsserted(() -> assertThat(ids(inlay, "trending")).containsExactly("a", "b"));
    eventually()
        .untilAsserted(() -> assertThat(other.get("/").text()).isEqualTo(inlay.get("/").text()));

    assertThat(other.admin("DELETE", "/stories/a", null).status()).isEqualTo(200);
    assertThat(other.get("/").text()).doesNotContain("/a/");
    eventually()
        .untilAsserted(
            () -> assertThat(inlay.get("/").text()).doesNotContain("/a/").contains("/b/"));
  }

  @Test
  void onlyAReadersGetOfTheStoryIsAView() {
    start(TRUSTING, POPULAR);
    put("a", "'url':'http://news.example/?p=1'");
    put("gone");
    put("last");
    origin.on("/gone/", response(404, "gone"));
    read(inlay, "/gone/");
    read(inlay, "/last/?preview=true");
    read(inlay, "/last/", "Sec-Purpose: prefetch;prerender");
    read(inlay, "/last/", "Purpose: prefetch");
    inlay.send("HEAD", "/last/", null, BROWSER);
    inlay.send("POST", "/last/", "", BROWSER);
    inlay.get("/last/", "User-Agent: Googlebot/2.1");

    String etag = read(inlay, "/?p=1").header("ETag");
    assertThat(read(inlay, "/?p=1", "If-None-Match: " + etag).status()).isEqualTo(304);
    read(inlay, "/?utm_source=x&p=1");
    read(inlay, "/?p=1", "Cookie: wordpress_logged_in_1=x");
    awaitViews("a", 4);
    awaitCounted(4);
  }

  @Test
  void theRegionHeaderCountsOnlyFromATrustedProxy() {
    start(
        "newsroom: { region-header: X-Region, regions: { gb: 10m } }",
        "blocks: { trending: { source: trending } }");
    put("a");
    inlay.get("/a/", BROWSER, "X-Region: gb");
    awaitViews("a", 1);
    assertThat(ids(inlay, "trending")).isEmpty();

    assertThat(call("PUT", "/trending/GB", "{'stories':['a']}").status()).isEqualTo(200);
    assertThat(ids(inlay, "trending")).containsExactly("a");
    assertThat(inlay.admin("DELETE", "/trending/gb", null).status()).isEqualTo(200);
    assertThat(ids(inlay, "trending")).isEmpty();
  }

  @Test
  void behindACdnTheBeaconCountsAndRequestsDoNot() {
    start(TRUSTING, POPULAR, "newsroom: { views: beacon }");
    put("a");
    put("b");
    assertThat(read(inlay, "/b/").text()).contains("sendBeacon");
    inlay.send("POST", "/_inlay/view", "/b/?preview=true", BROWSER);
    inlay.send("POST", "/_inlay/view", "/b/", BROWSER, "Sec-Fetch-Site: cross-site");
    assertThat(inlay.send("POST", "/_inlay/view", "b", BROWSER).status()).isEqualTo(400);
    assertThat(inlay.send("POST", "/_inlay/view", "/a/", BROWSER).status()).isEqualTo(204);
    awaitViews("a", 1);
    awaitCounted(1);
  }

  @Test
  void storiesAndViewsOutliveARestart() {
    start(TRUSTING, POPULAR);
    put("a");
    put("b");
    read(inlay, "/a/");
    call("POST", "/engagement", "{'set':{'a':{'like':2}},'add':{'a':{'like':1}}}");
    inlay.restart();
    assertThat(inlay.admin("GET", "/stories/a", null).text())
        .contains("\"engagement\":{\"like\":3}", "\"views\":{\"2026-03-04\":1}");
    assertThat(ids(inlay, "popular")).containsExactly("a", "b");
  }

  @Test
  void eachHostGetsItsOwnListAndReadersFeed() {
    start("blocks: { latest: { source: latest }, feed: { source: feed } }");
    put("vote");
    put("match", "'url':'http://sport.example/match/'");
    for (String path : List.of("/", "/_inlay/feed?topic=golf")) {
      assertThat(inlay.get(path).text()).contains("/vote/").doesNotContain("/match/");
      assertThat(inlay.get(path, "Host: sport.example").text())
          .contains("/match/")
          .doesNotContain("/vote/");
    }
  }

  @Test
  void withNoBlockStoriesAreKeptAndNothingElseRuns() {
    start();
    long purges = inlay.node().stores().purges().now();
    assertThat(put("a").status()).isEqualTo(200);
    assertThat(read(inlay, "/a/").text()).doesNotContain("<script");
    assertThat(inlay.node().stores().purges().now()).isEqualTo(purges);
    assertThat(inlay.get("/_inlay/feed").status()).isEqualTo(404);
    inlay.restart();
    assertThat(inlay.admin("GET", "/stories/a", null).text()).contains("\"views\":{}");
  }

  @Test
  void aReloadBringsInNewWordsAndTemplates() throws IOException {
    String blocks =
        "origin: " + origin.url() + "\nblocks: { latest: { source: latest, template: t } }\n";
    start();
    Files.writeString(inlay.file().resolveSibling("t"), "one {{heading}}");
    inlay.write(blocks);
    assertThat(inlay.node().reload()).isEmpty();
    awaitText("one Latest");
    inlay.write(blocks + "newsroom: { words: { latest: Neues } }");
    inlay.node().reload();
    awaitText("one Neues");
    Files.writeString(inlay.file().resolveSibling("t"), "two {{heading}}");
    inlay.node().reload();
    awaitText("two Neues");
  }

  @Test
  void listsThatRedisLostAreRebuiltAtStart() {
    RedisServer redis = closing(RedisServer.start());
    start("redis: " + redis.url(), "blocks: { latest: { source: latest } }");
    put("a");
    assertThat(redis.cli("DEL", redis.cli("KEYS", "*pool:edited"))).isEqualTo("1");
    inlay.restart();
    eventually().untilAsserted(() -> assertThat(ids(inlay, "latest")).containsExactly("a"));

    redis.kill();
    assertThat(inlay.admin("DELETE", "/stories/a", null).status()).isEqualTo(503);
    assertThat(inlay.get("/").status()).isEqualTo(200);
  }

  @Test
  void onlyMaxStoriesBoundsTheCatalogue() {
    start("pages: { memory: 1MB }", "newsroom: { max-stories: 3000 }");
    for (int call = 0; call < 3; call++) {
      String stories =
          IntStream.range(1000 * call, 1000 * call + 1000)
              .mapToObj("{'id':%d,'url':'/%<d','title':'T'}"::formatted)
              .collect(Collectors.joining(","));
      assertThat(call("POST", "/stories", "{'put':[" + stories + "]}").status()).isEqualTo(200);
    }
    Answer refused = put("new");
    assertThat(refused.status() + refused.text()).startsWith("507").contains("max-stories");
    assertThat(put("0").status()).isEqualTo(200);
    assertThat(inlay.admin("DELETE", "/stories/1", null).status()).isEqualTo(200);
  }

  @Test
  void aBadStoryDoesNotBlockTheRestOfItsBatch() {
    start();
    put("old");
    Answer answer =
        call(
            "POST",
            "/stories",
            "\uFEFF{'put':[{'id':1,'url':'/1','title':'One'},{'id':2,'url':'/2'}],'delete':['old']}\r\n");
    assertThat(answer.status()).isEqualTo(400);
    assertThat(answer.text())
        .contains("put[1], id 2: \\\"title\\\" is required (1 refused, 2 applied)");
    assertThat(inlay.admin("GET", "/stories/1", null).status()).isEqualTo(200);
    assertThat(inlay.admin("GET", "/stories/old", null).status()).isEqualTo(404);
  }

  @Test
  void aBadCallIsRefusedWithItsCause() {
    start("blocks: { feed: { source: feed } }");
    String tooMany = IntStream.range(0, 1001).boxed().toList().toString();
    assertThat(call("POST", "/stories", "{'delete':" + tooMany + "}").status()).isEqualTo(413);
    for (String each :
        List.of(
            "POST|/stories|{'puts':[]}|no field but put and delete",
            "POST|/stories|{'put':{}}|must be a list",
            "PUT|/stories/1|{'url':|not valid JSON",
            "PUT|/stories/1|{'url':'/a','url':'/b'}|Duplicate field",
            "PUT|/stories/1||must be a JSON object",
            "PUT|/stories/a%20b|{'url':'/a','title':'A'}|id must be",
            "POST|/engagement|{'add':{'1':{'like':0.5}}}|whole numbers",
            "POST|/engagement|{'add':{'1':{'love':1}}}|has no weight",
            "PUT|/trending/gb|{'stories':[]}|not in newsroom.regions")) {
      String[] parts = each.split("\\|", -1);
      Answer answer = call(parts[0], parts[1], parts[2]);
      assertThat(answer.status() + answer.text()).as(each).startsWith("400").contains(parts[3]);
    }
    try (var stranger = new Wire(inlay.adminPort())) {
      assertThat(stranger.get("/stories").read().status()).isEqualTo(401);
    }
    assertThat(inlay.get("/_inlay/feed?cursor=x").status()).isEqualTo(400);
    assertThat(inlay.get("/_inlay/feed?topic=%zz").status()).isEqualTo(400);
    assertThat(inlay.get("/_inlay/feed?block=other").status()).isEqualTo(404);
    assertThat(inlay.get("/_inlay/feed?topic=a").header("Cache-Control"))
        .isEqualTo("private, no-store");
  }

  private Answer put(String id) {
    return put(id, "'url':'http://news.example/" + id + "/'");
  }

  private Answer put(String id, String url) {
    return call("PUT", "/stories/" + id, "{'title':'Story'," + url + "}");
  }

  private Answer call(String method, String target, String json) {
    return inlay.admin(method, target, json.replace('\'', '"'));
  }

  private Answer read(TestNode node, String target, String... header) {
    String address = "X-Forwarded-For: 198.51.100." + ++readers;
    return header.length == 0
        ? node.get(target, BROWSER, address)
        : node.get(target, BROWSER, address, header[0]);
  }

  /** Views are counted when the clock moves to another second. */
  private void awaitViews(String id, int views) {
    eventually()
        .pollInterval(ofMillis(100))
        .untilAsserted(
            () -> {
              clock.advance(ofSeconds(1));
              assertThat(inlay.admin("GET", "/stories/" + id, null).text())
                  .contains("\"2026-03-04\":" + views + "}");
            });
  }

  private void awaitCounted(int views) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(inlay.admin("GET", "/stories", null).text())
                    .containsPattern("\"counted\":" + views + "\\b"));
  }

  private void awaitText(String text) {
    eventually().untilAsserted(() -> assertThat(inlay.get("/").text()).contains(text));
  }

  /** Asks again if the block was late, as it may be on a busy machine. */
  private static List<String> ids(TestNode node, String block) {
    return eventually()
        .until(
            () -> Jsoup.parse(node.get("/").text()).select("#" + block + " section"),
            found -> !found.isEmpty())
        .select("[data-story]")
        .eachAttr("data-story");
  }
}
