package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the origin's headers, the operator's rules and Inlay's guesses let into the cache. */
class WhatIsStoredTest extends Scenario {
  private static final String MINIFIED = "<!doctype html><html lang=en><title>t</title><p>story";
  private static final String FATAL =
      "<br />\n<b>Fatal error</b>:  Uncaught Error in /a.php:3\nStack trace:\n#0 {main}\n  thrown in <b>/a.php</b> on line <b>3</b><br />\n";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "X-Accel-Expires: 0",
        "X-Accel-Expires: @1",
        "X-LiteSpeed-Cache-Control: no-cache",
        "X-LiteSpeed-Cache-Control: private,max-age=60",
        "Edge-Control: no-store"
      })
  void whatIsKeptFromAnotherMakeOfCacheIsKeptFromInlay(String header) {
    origin.on("/", page("x", header, "Cache-Control: max-age=60"));
    assertThat(start().get("/").cacheStatus()).endsWith("detail=no-store");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "X-Accel-Expires: 5|5",
        "X-Accel-Expires: off|1800",
        "X-LiteSpeed-Cache-Control: public,max-age=604800|1800",
        "Edge-Control: !no-store, cache-maxage=7|7"
      })
  void aLifetimeForAnotherMakeOfCacheCanOnlyShortenOurs(String header, int ttl) {
    origin.on("/", page("x", header));
    start().get("/");
    assertThat(inlay.get("/").cacheStatus()).isEqualTo("inlay; hit; ttl=" + ttl);
  }

  @ParameterizedTest
  @ValueSource(strings = {"abc", "7200.0", "-7200", "\"7200\""})
  void anAgeThatCannotBeReadIsIgnored(String age) {
    origin.on("/", page("x", "Cache-Control: max-age=60", "Age: " + age));
    start().get("/");
    assertThat(inlay.get("/").isHit()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        FATAL,
        "<html><p>half" + FATAL,
        "\nParse error: syntax error in /a.php on line 3\n",
        "",
        " \n"
      })
  void theGoodCopyCoversAPhpErrorAndAnEmptyPage(String body) {
    origin.on("/", page("good"));
    start().get("/");
    clock.advance(ofHours(1));
    origin.on("/", response(200, body, "Cache-Control: max-age=60"));
    assertThat(inlay.get("/").text()).isEqualTo(html("good"));
    assertThat(inlay.get("/?never-stored").cacheStatus()).endsWith("detail=broken");
  }

  @Test
  void anEmptyFeedIsBrokenButAnEmptyStylesheetIsNot() {
    origin.on("/feed/", response(200, "", "Content-Type: application/rss+xml"));
    origin.on("/a.css", response(200, "", "Content-Type: text/css"));
    assertThat(start().get("/feed/").cacheStatus()).endsWith("detail=broken");
    assertThat(inlay.get("/a.css").cacheStatus()).endsWith("stored");
  }

  @Test
  void aStoryThatQuotesAPhpErrorIsStored() {
    origin.on("/", page(FATAL));
    assertThat(start().get("/").cacheStatus()).endsWith("stored");
  }

  @Test
  void aPageWithNoClosingTagIsStoredOnlyIfSomeoneVouchesForIt() {
    origin.on("/bare", response(200, MINIFIED));
    origin.on("/lifetime", response(200, MINIFIED, "Cache-Control: max-age=60"));
    origin.on("/plugin", response(200, MINIFIED, "Inlay-Cache-Control: complete"));
    assertThat(start().get("/bare").cacheStatus()).endsWith("detail=broken");
    assertThat(inlay.get("/lifetime").cacheStatus()).endsWith("stored");
    assertThat(inlay.get("/plugin").cacheStatus()).endsWith("stored");
    assertThat(start("pages: { require-closing-tag: false }").get("/bare").cacheStatus())
        .endsWith("stored");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Cache-Control: max-age=0|stored",
        "Expires: 0|stored",
        "Cache-Control: max-age=0, private|private",
        "Cache-Control: no-cache|expired",
        "Cache-Control: s-maxage=0|expired"
      })
  void aRuleOverridesAZeroLifetimeThatIsMeantForBrowsers(String header, String underTheRule) {
    origin.otherwise(seen -> page("x", header));
    start("pages: { rules: [{ path: /news/*, ttl: 5m }] }");
    assertThat(inlay.get("/news/a").cacheStatus()).endsWith(underTheRule);
    assertThat(inlay.get("/other").cacheStatus()).doesNotEndWith("stored");
  }

  @Test
  void thePluginOverridesAZeroLifetimeThatBrowsersStillGet() {
    origin.on("/", page("x", "Cache-Control: max-age=0", "Inlay-Cache-Control: complete"));
    origin.on("/members", page("x", "Cache-Control: private", "Inlay-Cache-Control: complete"));
    start().get("/");
    assertThat(inlay.get("/").isHit()).isTrue();
    assertThat(inlay.get("/").header("Cache-Control")).isEqualTo("max-age=0");
    assertThat(inlay.get("/members").cacheStatus()).endsWith("detail=private");
  }

  @ParameterizedTest
  @CsvSource({
    "/sport/basket/final/,stored",
    "/motorsport/cart/,stored",
    "/basket/final/,stored",
    "/admin/law/,stored",
    "/cart/,shop",
    "/pt-br/shop/checkout/,shop",
    "/login,admin",
    "/basket/wp-admin/,admin"
  })
  void aRuleThatNamesASegmentBeatsTheGuessAboutIt(String path, String outcome) {
    origin.otherwise(seen -> page("x"));
    start(
        "pages: { rules: [{ path: /basket/*, ttl: 1m }, { path: /admin/law/*, ttl: 1m }, { path: /*, ttl: 1m }] }");
    assertThat(inlay.get(path).cacheStatus()).endsWith(outcome);
  }

  @Test
  void aPageLeavesWithAZeroLifetimeThatEveryCdnObeys() {
    origin.on("/", page("x"));
    origin.on("/said", page("x", "Cache-Control: no-cache", "Inlay-Cache-Control: max-age=60"));
    assertThat(start().get("/").header("Cache-Control")).isEqualTo("no-cache, max-age=0");
    assertThat(inlay.get("/said").header("Cache-Control")).isEqualTo("no-cache, max-age=0");
  }

  @Test
  void anAssetWithNoLifetimeKeepsItsHeaders() {
    String date = "Mon, 01 Jan 2024 10:00:00 GMT";
    origin.on(
        "/a.css",
        response(200, "a{}", "Content-Type: text/css", "ETag: \"v1\"", "Last-Modified: " + date));
    start().get("/a.css");
    Answer hit = inlay.get("/a.css");
    assertThat(hit.isHit()).isTrue();
    assertThat(hit.header("Cache-Control")).isNull();
    assertThat(hit.header("ETag")).isEqualTo("\"v1\"");
    assertThat(hit.header("Last-Modified")).isEqualTo(date);
  }
}
