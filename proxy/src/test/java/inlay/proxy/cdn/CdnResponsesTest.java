package inlay.proxy.cdn;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.FakeCdn.Vendor.BUNNY;
import static inlay.proxy.testing.FakeCdn.Vendor.CLOUDFLARE;
import static inlay.proxy.testing.FakeCdn.Vendor.FASTLY;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.http.HttpDates;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.RegionPage;
import inlay.proxy.testing.TestNode;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a CDN is told that it may store, and for how long. */
class CdnResponsesTest extends CdnScenario {
  private static final String LIFETIME = "Cloudflare-CDN-Cache-Control";
  private static final String PHONE = "User-Agent: Mozilla/5.0 (iPhone) Mobile";
  private static final String ESI = "Surrogate-Control: content=\"ESI/1.0\"";
  private static final String WEATHER = "<live-block name=\"weather\">no weather</live-block>";
  private static final String BLOCKS =
      "blocks: { weather: { source: origin, path: /w, slot: 1m }, odds: { source: pushed, stream: true } }";

  private long lifetime(Answer answer) {
    assertThat(answer.header("Cache-Tag")).as("%s", answer.headers()).isNotNull();
    return Long.parseLong(answer.header(LIFETIME).replaceFirst("max-age=(\\d+).*", "$1"));
  }

  private long lifetime(String target, String... headers) {
    return lifetime(inlay.get(target, headers));
  }

  private static void assertNotForCdn(Answer answer) {
    assertThat(answer.header("Cache-Control")).startsWith("private").doesNotContain("s-maxage");
    assertThat(answer.header(LIFETIME)).startsWith("no-store");
    assertThat(answer.headers().has("Cache-Tag") || answer.headers().has("CDN-Cache-Control"))
        .isFalse();
  }

  private void startOfNextMinute() {
    clock.set(clock.instant().truncatedTo(ChronoUnit.MINUTES).plusSeconds(60));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CLOUDFLARE | Cloudflare-CDN-Cache-Control | max-age=1340, stale-while-revalidate=0 | no-cache, max-age=0
          FASTLY     | Surrogate-Control            | max-age=1340, stale-while-revalidate=0 | no-cache, max-age=0
          BUNNY      | Cache-Control | must-revalidate, max-age=0, s-maxage=1340, stale-while-revalidate=0 |
          """)
  void aPageLeavesWithTheVendorsTagsAndALifetimeForItAlone(
      FakeCdn.Vendor vendor, String header, String lifetime, String forBrowsers) {
    start(vendor);
    publish(
        "/a",
        "<live-block name=\"inlay-banner\" site=\"1\"></live-block>",
        "Surrogate-Key: post-1",
        "Cache-Tag: theirs");
    inlay.get("/a");
    clock.advance(Duration.ofSeconds(100));

    Answer hit = inlay.get("/a");

    assertThat(hit.isHit()).isTrue();
    assertThat(hit.header(header)).isEqualTo(lifetime);
    assertThat(hit.header("Cache-Control")).isEqualTo(forBrowsers == null ? lifetime : forBrowsers);
    assertThat(hit.header("Age")).isNull();
    assertThat(hit.header("Date")).isEqualTo(HttpDates.format(clock.millis()));
    assertThat(cdn.store(hit).tags())
        .hasSizeGreaterThan(4)
        .allMatch(tag -> tag.matches("(all-)?[a-z0-9]{8}"));
    assertThat(inlay.get("/a", "If-None-Match: " + hit.header("ETag")).status()).isEqualTo(200);
  }

  @Test
  void aPagesAgeComesOffTheBrowsersLifetime() {
    start(BUNNY);
    origin.on(
        "/a.css",
        response(200, "a{}", "Content-Type: text/css", "Cache-Control: public, max-age=1000"));
    inlay.get("/a.css");
    clock.advance(Duration.ofSeconds(100));

    assertThat(inlay.get("/a.css").header("Cache-Control"))
        .isEqualTo("public, max-age=900, s-maxage=700, stale-while-revalidate=0");
  }

  @Test
  void theCdnAsksAgainInTimeForARefreshInTheBackground() {
    start(CLOUDFLARE);
    publish("/a", "a");
    clock.advance(Duration.ofSeconds(lifetime("/a")));

    Answer last = inlay.get("/a");

    assertThat(last.isHit()).isTrue();
    assertThat(lifetime(last)).isEqualTo(5);
    eventually().until(() -> lifetime("/a") == 1440);
  }

  @Test
  void aPageLivesToTheEndOfItsEarliestSlotAndHasItsFragmentsTags() {
    start(CLOUDFLARE, BLOCKS);
    origin.on("/w", response(200, "rain", "Surrogate-Key: forecast"));
    publish("/a", WEATHER + "<live-block name=\"odds\"></live-block>");
    startOfNextMinute();
    clock.advance(Duration.ofMillis(20_500));

    FakeCdn.Copy copy = store("/a");
    inlay.purge("{'tags':['forecast']}");

    assertThat(lifetime(copy.answer)).isEqualTo(40);
    awaitPurged(copy);
  }

  @Test
  void aPushReachesOnlyThePagesThatShowItAndAScheduledOneEndsTheirLifetime() {
    start(CLOUDFLARE, BLOCKS);
    publish("/odds", "<live-block name=\"odds\"></live-block>");
    publish("/other", "<live-block name=\"inlay-banner\" site=\"1\"></live-block>");
    startOfNextMinute();
    FakeCdn.Copy odds = store("/odds");
    FakeCdn.Copy other = store("/other");
    long now = clock.instant().getEpochSecond();

    inlay.admin(
        "PUT", "/blocks/odds", "5/2", "Inlay-From: " + (now + 100), "Inlay-Until: " + (now + 130));

    awaitPurged(odds);
    assertThat(other.isPurged()).isFalse();
    assertThat(List.of(lifetime(odds.answer), lifetime("/odds"))).containsExactly(1440L, 100L);
    clock.advance(Duration.ofSeconds(100));
    // Until the node has recorded the CDN's answer, its purge looks 100 s late.
    eventually().untilAsserted(() -> assertThat(lifetime("/odds")).isEqualTo(30));
    clock.advance(Duration.ofSeconds(30));
    assertThat(lifetime("/odds")).isEqualTo(1310);
  }

  @Test
  void aPageHasItsIncludesTagsUrlsAndLifetimes() {
    start(CLOUDFLARE);
    publish("/a", "<esi:include src=\"/part\"/>", ESI);
    origin.on(
        "/part",
        response(
            200, "part", "Surrogate-Key: part", "Inlay-Cache-Control: max-age=100, any-device"));

    for (String purge : List.of("{'tags':['part']}", "{'urls':['/part']}")) {
      FakeCdn.Copy copy = store("/a");
      inlay.purge(purge);

      assertThat(lifetime(copy.answer)).isEqualTo(80);
      awaitPurged(copy);
      settle(inlay);
    }
  }

  @Test
  void aPageHasItsRegionsTagsAndEndsWithThem() {
    start(CLOUDFLARE, "pages: { by-device: false }");
    origin.on(
        "/a",
        new RegionPage("post-1", "").region("<p>latest</p>", "latest", "none", 60).response());
    FakeCdn.Copy copy = store("/a");

    inlay.purge("{'tags':['latest']}");

    assertThat(lifetime(copy.answer)).isBetween(2L, 60L);
    eventually().until(copy::isPurgedNarrowly);
  }

  @Test
  void whatIsStaleOrAFallbackLivesForASecond() {
    start(CLOUDFLARE, BLOCKS);
    origin.on("/w", response(500, "down"));
    origin.on("/part", response(500, "down"));
    publish("/block", WEATHER);
    publish("/include", "<esi:include src=\"/part\" onerror=\"continue\"/>", ESI);
    publish("/a", "a");
    inlay.get("/a");
    origin.on("/a", response(500, "down"));

    assertThat(lifetime("/block")).isEqualTo(1);
    assertThat(lifetime("/include")).isEqualTo(1);
    inlay.purge("{'urls':['/a'],'soft':true}");
    assertThat(lifetime("/a")).isEqualTo(1);
    inlay.purge("{'urls':['/a'],'expire':true}");
    assertThat(lifetime("/a")).isEqualTo(1);
  }

  @Test
  void aPageThatAPurgeOvertookLivesForASecond() {
    start(CLOUDFLARE);
    publish("/a", "libel", "Surrogate-Key: post-1");
    CountDownLatch held = origin.hold("/a");
    CompletableFuture<Answer> reader = inlay.getLater("/a");
    origin.awaitFetches("/a", 1);

    inlay.purge("{'tags':['post-1']}");
    held.countDown();

    assertThat(lifetime(reader.join())).isEqualTo(1);
  }

  @Test
  void nothingThatIsOneReadersOwnOrCannotBePurgedIsForTheCdn() {
    start(CLOUDFLARE, "cookies: { key: [lang] }", "trusted-proxies: [127.0.0.1]");
    String[] forCdns = {
      "Cache-Control: public, s-maxage=600", "CDN-Cache-Control: max-age=600", "Cache-Tag: a"
    };
    publish("/a", "a", forCdns);
    origin.on("/a.css", response(200, "a{}", "Content-Type: text/css", forCdns[0]));
    origin.on("/own", response(200, "yours", "Cache-Control: private"));
    publish("/with-own", "<esi:include src=\"/own\"/>", ESI);
    origin.on("/json", response(200, "{}", "Content-Type: application/json"));
    origin.on("/moved", response(301, "", "Location: https://news.example/moved"));
    origin.on("/down", response(500, "down"));

    assertNotForCdn(inlay.get("/a", "Cookie: wordpress_logged_in_1=ann"));
    assertNotForCdn(inlay.get("/a", "Cookie: unknown=1"));
    assertNotForCdn(inlay.get("/a?preview=1"));
    assertNotForCdn(inlay.get("/a.css", "Cookie: lang=de"));
    assertNotForCdn(inlay.get("/a.css", "Authorization: Basic YTpi"));
    assertNotForCdn(inlay.get("/a.css", "X-Forwarded-Host: other.example"));
    Stream.of("/with-own", "/json", "/moved", "/down", "/_inlay/stream", "/_inlay/none")
        .forEach(path -> assertNotForCdn(inlay.get(path)));
    assertThat(lifetime("/a.css")).isEqualTo(480);
    assertThat(inlay.get("/_inlay/stream.js").header("Cache-Control")).startsWith("public");
  }

  @Test
  void aFileTooLargeForInlayKeepsItsLifetimeAndCanBePurged() {
    start(CLOUDFLARE, "pages: { max-size: 1KB }");
    origin.on(
        "/a.mp3",
        response(200, "x".repeat(2_000), "Content-Type: audio/mpeg", "Cache-Control: max-age=600"));

    FakeCdn.Copy copy = store("/a.mp3");
    inlay.purge("{'urls':['/a.mp3']}");

    assertThat(copy.answer.header("Cache-Control")).isEqualTo("max-age=600");
    awaitPurged(copy);
  }

  @Test
  void varyIsLeftOutUnlessThePageVaries() {
    start(CLOUDFLARE);
    publish("/a", "long enough to compress ".repeat(100), "Vary: Cookie");
    publish("/language", "a", "Vary: Accept-Language");
    origin.on("/a.jpg", response(200, "webp", "Content-Type: image/webp"));
    origin.on("/b.jpg", response(200, "jpeg", "Content-Type: image/jpeg"));

    assertThat(store("/a", "Accept: text/html").answer.header("Vary")).isEqualTo("accept-encoding");
    assertThat(store("/b.jpg", "Accept: image/webp,*/*").answer.header("Vary")).isNull();
    assertNotForCdn(inlay.get("/a", "Accept: application/activity+json"));
    assertNotForCdn(inlay.get("/a", "HX-Request: true"));
    assertNotForCdn(inlay.get("/a.jpg", "Accept: image/webp,*/*"));
    assertThat(inlay.get("/language").header("Inlay-CDN-Bypass")).isEqualTo("vary accept-language");
  }

  @Test
  void aKeyedHeaderNeedsTheOperatorsWordThatTheCdnVariesByIt() {
    String keyed = "pages: { key-headers: [Accept-Language] }";
    start(CLOUDFLARE, keyed);
    publish("/a", "a");
    assertNotForCdn(inlay.get("/a"));

    TestNode told = start(keyed, cdn.yaml("vary: [Accept-Language]"));

    assertThat(cdn.store(told.get("/a", "Accept-Language: de")).answer.header("Vary"))
        .isEqualTo("accept-language");
  }

  @Test
  void aPageWithACopyForEachDeviceIsForTheCdnOnceBothAreSeenToBeTheSame() {
    start(CLOUDFLARE);
    origin.on(
        "/same",
        seen ->
            page(
                "a",
                "Surrogate-Key: "
                    + (seen.header("User-Agent").contains("Mobile") ? "phone" : "desktop")));
    origin.on("/differs", seen -> page(seen.header("User-Agent")));

    for (String path : List.of("/same", "/differs")) {
      assertNotForCdn(inlay.get(path));
      inlay.get(path, PHONE);
    }

    assertNotForCdn(inlay.get("/differs"));
    FakeCdn.Copy copy = store("/same");
    assertThat(copy.answer.header("Vary")).isNull();
    inlay.purge("{'tags':['phone']}");
    awaitPurged(copy);
  }

  @Test
  void aCdnThatFollowsVaryIsToldAllThatWouldSelectAnotherPage() {
    start(FASTLY);
    origin.on("/a", seen -> page(seen.header("User-Agent")));

    assertThat(store("/a").answer.headers().tokens("Vary"))
        .contains(
            "cookie", "authorization", "accept", "hx-request", "user-agent", "x-forwarded-proto");
    assertThat(inlay.get("/a", "Cookie: wordpress_logged_in_1=ann").headers().tokens("Vary"))
        .contains("cookie");
  }
}
