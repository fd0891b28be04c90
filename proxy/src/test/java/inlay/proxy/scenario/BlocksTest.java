package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.page.Scanner;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Live blocks, from markers and selectors to what the reader gets. */
class BlocksTest extends Scenario {
  private static final String BLOCKS =
      "blocks: { weather: { source: origin, path: /weather }, odds: { source: pushed, params: [match], max-age: 1h } }";
  private static final String WEATHER = "<live-block name=\"weather\">no forecast</live-block>";
  private static final String ODDS =
      "<live-block name='odds' match=7 other=x>no price</live-block>";

  private void renderSlotNumbers() {
    long first = clock.millis() / 600_000;
    origin.on("/weather", request -> response(200, "slot " + (clock.millis() / 600_000 - first)));
  }

  private void expect(String target, String content) {
    eventually().untilAsserted(() -> assertThat(inlay.get(target).text()).isEqualTo(html(content)));
  }

  /** For a reader who is answered only when a block's deadline has passed. */
  private String getAsTimePasses(String target) {
    var reader = inlay.getLater(target);
    eventually()
        .until(
            () -> {
              clock.advance(Duration.ofMillis(50));
              return reader.isDone();
            });
    return reader.join().text();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 70_000})
  void fragmentsOfAnySizeReadTheSameInEachCodingAndOnEachPath(int size) {
    String fragment =
        new Random(size)
            .ints(size, 'a', 'z')
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    origin.on("/weather", response(200, fragment));
    origin.otherwise(request -> page("<p>" + WEATHER + "</p>"));
    start(BLOCKS);
    String expected = "<p>" + fragment + "</p>";
    expect("/warm", expected);
    for (String coding : List.of("identity", "gzip", "br", "zstd")) {
      String accept = "Accept-Encoding: " + coding;
      for (String status : List.of("stored", "hit")) {
        Answer answer = inlay.get("/" + coding, accept);
        assertThat(answer.cacheStatus()).contains(status);
        assertThat(answer.text()).isEqualTo(html(expected));
      }
      assertThat(inlay.get("/" + coding, accept, "Cookie: member=1").text())
          .isEqualTo(html(expected));
      eventually()
          .untilAsserted(
              () ->
                  assertThat(
                          Objects.requireNonNullElse(
                              inlay.get("/" + coding, accept).header("Content-Encoding"),
                              "identity"))
                      .isEqualTo(coding));
      assertThat(inlay.get("/" + coding, accept).text()).isEqualTo(html(expected));
    }
  }

  @Test
  void aHotCopyNeverOutlivesItsFragments() {
    origin.on("/", page(ODDS));
    start(BLOCKS);
    for (String price : List.of("2/1", "5/2")) {
      inlay.admin("PUT", "/blocks/odds?match=7", price);
      assertThat(inlay.get("/", "Accept-Encoding: gzip, br").text()).isEqualTo(html(price));
      eventually()
          .untilAsserted(
              () ->
                  assertThat(inlay.get("/", "Accept-Encoding: gzip, br").header("Content-Encoding"))
                      .isEqualTo("br"));
      assertThat(inlay.get("/", "Accept-Encoding: gzip, br").text()).isEqualTo(html(price));
    }
  }

  @Test
  void aPageFetchedOnceShowsANewFragmentInEachSlot() {
    renderSlotNumbers();
    origin.on("/", page(WEATHER));
    start(BLOCKS, "pages: { ttl: 1d }");
    for (int slot = 0; slot < 12; slot++) {
      assertThat(inlay.get("/").text())
          .isIn(html("slot " + slot), html(slot == 0 ? "no forecast" : "slot " + (slot - 1)));
      expect("/", "slot " + slot);
      clock.advance(ofMinutes(10));
    }
    assertThat(origin.fetches("/")).isEqualTo(1);
    assertThat(origin.fetches("/weather")).isBetween(12, 13);
  }

  @Test
  void aLateSourceGivesTheSlotBeforeAndNeverAnOlderOne() {
    renderSlotNumbers();
    origin.on("/", page(WEATHER));
    start(BLOCKS, "pages: { ttl: 1d }");
    expect("/", "slot 0");
    var hold = origin.hold("/weather");
    clock.advance(ofMinutes(10));
    assertThat(getAsTimePasses("/")).isEqualTo(html("slot 0"));
    clock.advance(ofMinutes(10));
    assertThat(getAsTimePasses("/")).isEqualTo(html("no forecast"));
    hold.countDown();
    expect("/", "slot 2");
  }

  @Test
  void aBlockInUseIsRenderedAsItsSlotBegins() {
    renderSlotNumbers();
    origin.on("/", page(WEATHER));
    start(BLOCKS);
    expect("/", "slot 0");
    clock.advance(ofMinutes(10));
    origin.awaitFetches("/weather", 2);
  }

  @Test
  void validatorsCoverTheFragments() {
    renderSlotNumbers();
    String modified = "Mon, 01 Jan 2024 00:00:00 GMT";
    origin.on(
        "/",
        page(
            WEATHER,
            "ETag: \"origin\"",
            "Last-Modified: " + modified,
            "Cache-Control: public, max-age=86400"));
    start(BLOCKS);
    expect("/", "slot 0");
    Answer first = inlay.get("/");
    String match = "If-None-Match: " + first.header("ETag");
    assertThat(first.header("Cache-Control")).isEqualTo("no-cache, max-age=0");
    assertThat(inlay.get("/", match).status()).isEqualTo(304);

    clock.advance(ofMinutes(10));
    expect("/", "slot 1");
    for (String condition :
        List.of(match, "If-None-Match: \"origin\"", "If-Modified-Since: " + modified)) {
      assertThat(inlay.get("/", condition).text()).isEqualTo(html("slot 1"));
    }
  }

  static Stream<String> badFragments() {
    return Stream.of(
        response(500, "oops"),
        response(302, "", "Location: /"),
        response(404, html(WEATHER)),
        page(WEATHER),
        response(200, "mine", "Set-Cookie: a=b"),
        response(200, "mine", "Cache-Control: private"),
        response(200, "{}", "Content-Type: application/json"),
        response(200, "x".repeat((1 << 20) + 1)));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("badFragments")
  void aFragmentThatFailsGivesTheFallback(String answer) {
    origin.on("/weather", answer);
    origin.on("/", page(WEATHER));
    start(BLOCKS);
    for (int i = 0; i < 3; i++) {
      assertThat(inlay.get("/").text()).isEqualTo(html("no forecast"));
    }
    origin.awaitFetches("/weather", 1);
    assertThat(origin.fetches("/weather")).isEqualTo(1);
  }

  @Test
  void aMarkerInsideAFragmentIsNotFollowed() {
    origin.on("/weather", response(200, "sun " + WEATHER));
    origin.on("/", page(WEATHER));
    start(BLOCKS);
    expect("/", "sun no forecast");
    assertThat(origin.fetches("/weather")).isEqualTo(1);
  }

  @Test
  void onlyRealMarkersOfConfiguredBlocksInHtmlCount() {
    String inert =
        "<script>'"
            + WEATHER
            + "'</script><a title='"
            + WEATHER
            + "'></a><textarea>"
            + WEATHER
            + "</textarea><!-- "
            + WEATHER
            + " -->"
            + "&lt;live-block name=\"weather\"&gt;<div data-live-block=weather></div><live-block name=\"other\" src=\"/weather\">as it is</live-block>";
    origin.on("/", page(inert));
    origin.on("/feed", response(200, WEATHER, "Content-Type: application/rss+xml"));
    origin.on("/json", response(200, WEATHER, "Content-Type: application/json"));
    start(BLOCKS);
    assertThat(inlay.get("/").text()).isEqualTo(html(inert));
    assertThat(inlay.get("/feed").text()).isEqualTo(WEATHER);
    assertThat(inlay.get("/json").text()).isEqualTo(WEATHER);
    assertThat(origin.fetches("/weather")).isZero();
  }

  @Test
  void markersPastTheCapShowTheirOwnContent() {
    origin.on("/", page(ODDS.repeat(10_000)));
    start(BLOCKS).admin("PUT", "/blocks/odds?match=7", "P");
    expect(
        "/",
        "P".repeat(Scanner.MAX_PLACEHOLDERS)
            + "no price".repeat(10_000 - Scanner.MAX_PLACEHOLDERS));
  }

  @Test
  void pagesAndFragmentsMayBeInOtherCharsets() {
    Charset japanese = Charset.forName("Shift_JIS");
    origin.on(
        "/weather",
        response(200, "晴れ".getBytes(japanese), "Content-Type: text/html; charset=Shift_JIS"));
    origin.on(
        "/latin",
        response(
            200,
            html("café " + WEATHER + ODDS).getBytes(ISO_8859_1),
            "Content-Type: text/html; charset=ISO-8859-1"));
    origin.on(
        "/jis",
        response(
            200,
            html("<meta charset=shift_jis>東京" + WEATHER).getBytes(japanese),
            "Content-Type: text/html"));
    origin.on("/", page("é" + WEATHER));
    start(BLOCKS).admin("PUT", "/blocks/odds?match=7", "£5");
    expect("/", "é晴れ");
    assertThat(inlay.get("/latin").bytes())
        .isEqualTo(html("café &#26228;&#12428;£5").getBytes(ISO_8859_1));
    assertThat(inlay.get("/jis").bytes())
        .isEqualTo(html("<meta charset=shift_jis>東京晴れ").getBytes(japanese));
  }

  @Test
  void aSelectorMakesAWidgetLiveWithNoMarker() {
    var version = new AtomicInteger(1);
    origin.otherwise(
        request ->
            page(
                "<h1>"
                    + request.target()
                    + version
                    + "</h1><UL id=top>\r\n<li>v"
                    + version
                    + "</UL><p>end"));
    start("blocks: { top: { source: origin, path: /, extract: '#top', selector: 'h1 + ul' } }")
        .get("/story");
    version.set(2);
    clock.advance(ofMinutes(10));
    expect("/story", "<h1>/story1</h1><UL id=top>\r\n<li>v2</UL><p>end");
  }

  @Test
  void whatTheOriginRendersIsKeptApartByHostAndParameters() {
    origin.on("/weather", request -> response(200, request.header("Host") + request.target()));
    origin.on("/", page("<live-block name=weather city='São &amp; Co' path=/x></live-block>"));
    start("blocks: { weather: { source: origin, path: /weather, params: [city] } }");
    expect("/", "news.example/weather?city=S%C3%A3o+%26+Co");
    eventually()
        .untilAsserted(
            () ->
                assertThat(inlay.get("/", "Host: b.example").text()).contains("b.example/weather"));
  }

  @Test
  void aPreviewNeitherReadsNorWritesFragments() {
    var renders = new AtomicInteger();
    origin.on("/weather", request -> response(200, "render " + renders.incrementAndGet()));
    origin.on("/", page(WEATHER));
    start(BLOCKS);
    expect("/", "render 1");
    eventually()
        .untilAsserted(
            () ->
                assertThat(inlay.get("/?preview=true", "Cookie: wordpress_logged_in_x=1").text())
                    .contains("render")
                    .doesNotContain("render 1<"));
    assertThat(inlay.get("/").text()).isEqualTo(html("render 1"));
  }

  @Test
  void withLiveBlocksOffAPageLivesToTheEndOfTheSlot() {
    clock.set(Instant.parse("2027-01-01T12:04:00Z"));
    renderSlotNumbers();
    origin.on("/", page(WEATHER));
    origin.on("/plain", page("x"));
    start(BLOCKS, "pages: { live-blocks: false }").get("/plain");
    // A first render that is late would leave its fallback in the stored page.
    var tries = new AtomicInteger();
    eventually()
        .until(() -> inlay.get("/?try=" + tries.incrementAndGet()).text().contains("slot 0"));
    assertThat(inlay.get("/").text()).isEqualTo(html("slot 0"));
    assertThat(inlay.get("/").cacheStatus()).isEqualTo("inlay; hit; ttl=360");
    assertThat(inlay.get("/plain").cacheStatus()).isEqualTo("inlay; hit; ttl=1800");
    clock.advance(ofMinutes(6));
    assertThat(inlay.get("/").cacheStatus()).isEqualTo("inlay; fwd=stale; stored");
  }

  @Test
  void aPushShowsAtOnceUntilItsMaximumAge() {
    origin.on("/", page(ODDS));
    start(BLOCKS, "pages: { ttl: 1d }");
    expect("/", "no price");
    assertThat(inlay.admin("PUT", "/blocks/odds?match=7", "2/1", "Inlay-Version: 5").status())
        .isEqualTo(200);
    assertThat(inlay.admin("PUT", "/blocks/odds?match=7", "old", "Inlay-Version: 4").status())
        .isEqualTo(409);
    inlay.admin("PUT", "/blocks/odds?match=8", "other");
    assertThat(inlay.get("/").text()).isEqualTo(html("2/1"));
    inlay.purge("{'all':true}");
    inlay.restart();
    expect("/", "2/1");
    clock.advance(ofHours(1));
    assertThat(inlay.get("/").text()).isEqualTo(html("no price"));
    inlay.admin("PUT", "/blocks/odds?match=7", "3/1");
    assertThat(inlay.admin("DELETE", "/blocks/odds?match=7", null).status()).isEqualTo(200);
    assertThat(inlay.get("/").text()).isEqualTo(html("no price"));
  }

  @Test
  void aPurgedPushStaysGoneAfterARestart() {
    origin.on("/", page(ODDS));
    start(BLOCKS).admin("PUT", "/blocks/odds?match=7", "2/1", "Surrogate-Key: post-1");
    inlay.restart();
    inlay.purge("{'tags':['post-1']}");
    inlay.restart();
    assertThat(inlay.get("/").text()).isEqualTo(html("no price"));
  }

  @Test
  void aPushThatFollowsAPurgeOfItsTagShowsOnEveryNode() {
    RedisServer redis = closing(RedisServer.start());
    origin.on("/", page(ODDS));
    start(BLOCKS, "redis: " + redis.url());
    TestNode other = start(BLOCKS, "redis: " + redis.url());
    for (int i = 0; i < 20; i++) {
      String price = i + "/1";
      inlay.purge("{'tags':['match-7']}");
      inlay.admin("PUT", "/blocks/odds?match=7", price, "Surrogate-Key: match-7");
      eventually().untilAsserted(() -> assertThat(other.get("/").text()).isEqualTo(html(price)));
    }
    other.purge("{'tags':['match-7']}");
    assertThat(other.get("/").text()).isEqualTo(html("no price"));
  }

  @Test
  void aBadPushIsToldWhy() {
    start(BLOCKS);
    assertThat(inlay.admin("PUT", "/blocks/weather", "x").text())
        .contains("no block named weather");
    assertThat(inlay.admin("PUT", "/blocks/odds?game=1", "x").text())
        .contains("unknown parameter game");
    assertThat(inlay.admin("PUT", "/blocks/odds?match=" + "7".repeat(129), "x").text())
        .contains("at most 128");
    assertThat(inlay.admin("PUT", "/blocks/odds?match=%zz", "x").status()).isEqualTo(400);
    assertThat(inlay.admin("PUT", "/blocks/odds", "x".repeat((1 << 20) + 1)).status())
        .isEqualTo(413);
    try (Wire stranger = new Wire(inlay.adminPort())) {
      assertThat(
              stranger
                  .request("PUT", "/blocks/odds", new byte[1], "Authorization: Bearer guess")
                  .read()
                  .status())
          .isEqualTo(401);
    }
  }

  @Test
  void aTakedownReachesTheFragmentAndTheSlotBefore() {
    origin.on("/weather", response(200, "scandal", "Surrogate-Key: post-1"));
    origin.on("/", page(WEATHER));
    start(BLOCKS);
    expect("/", "scandal");
    origin.on("/weather", response(500, ""));
    clock.advance(ofMinutes(10));
    assertThat(inlay.get("/").text()).isEqualTo(html("scandal"));
    inlay.purge("{'tags':['post-1']}");
    assertThat(inlay.get("/").text()).isEqualTo(html("no forecast"));
  }

  @Test
  void aFragmentThatIsPurgedWhileItRendersIsRenderedAgain() {
    origin.on("/weather", response(200, "old", "Surrogate-Key: post-1"));
    origin.on("/", page(WEATHER));
    start(BLOCKS);
    var hold = origin.hold("/weather");
    var reader = inlay.getLater("/");
    origin.awaitFetches("/weather", 1);
    origin.on("/weather", response(200, "new"));
    inlay.purge("{'tags':['post-1']}");
    hold.countDown();
    assertThat(reader.join().text()).doesNotContain("old");
    expect("/", "new");
  }

  @Test
  void nodesShareFragmentsAndPushes() {
    RedisServer redis = closing(RedisServer.start());
    renderSlotNumbers();
    origin.on("/", page(WEATHER + ODDS));
    start(BLOCKS, "redis: " + redis.url());
    TestNode other = start(BLOCKS, "redis: " + redis.url());
    var hold = origin.hold("/weather");
    List.of(inlay, other).forEach(node -> node.getLater("/"));
    origin.awaitFetches("/weather", 1);
    hold.countDown();
    for (String price : List.of("2/1", "5/2")) {
      inlay.admin("PUT", "/blocks/odds?match=7", price);
      eventually()
          .untilAsserted(() -> assertThat(other.get("/").text()).isEqualTo(html("slot 0" + price)));
    }
    assertThat(origin.fetches("/weather")).isEqualTo(1);
    assertThat(redis.cli("--scan"))
        .containsPattern(
            "}:block:weather:@http://news.example:\\p{XDigit}{8}:-:-:" + clock.millis() / 600_000);

    redis.kill();
    clock.advance(ofMinutes(10));
    expect("/", "slot 15/2");
  }
}
