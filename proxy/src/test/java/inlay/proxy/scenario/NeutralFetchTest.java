package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A fetch that may be stored is built from the key, so no reader decides another's page. */
class NeutralFetchTest extends Scenario {
  private static final String PROXY = "trusted-proxies: [127.0.0.1]";
  private static final String GOOGLEBOT = "User-Agent: Mozilla/5.0 (compatible; Googlebot/2.1)";
  private static final String STAND_IN = "198\\.1[89]\\.\\d+\\.\\d+";

  /**
   * Header lines that readers may send, grouped so that a request takes at most one of each group.
   */
  private static final List<List<String>> LINES =
      List.of(
          List.of(
              GOOGLEBOT,
              "User-Agent: Firefox/140",
              "User-Agent: iPhone Mobile",
              "User-Agent: Android Chrome"),
          List.of(
              "Accept: text/html",
              "Accept: text/html,image/webp,*/*",
              "Accept: image/webp,image/png",
              "Accept: image/webp,*/*",
              "Accept: application/json"),
          List.of("Accept-Encoding: br", "Accept-Encoding: gzip"),
          List.of("Accept-Language: de", "Accept-Language: fr, en"),
          List.of("CF-IPCountry: GB", "CF-IPCountry: US", "X-Azure-ClientIP: 203.0.113.1"),
          List.of("Cookie: _ga=1", "Cookie: _ga=2; _fbp=3"),
          List.of(
              "Referer: https://a.example/", "HX-Current-URL: /b", "X_Made_Up: 1", "X-Made-Up: 2"),
          List.of(
              "Sec-CH-UA-Mobile: ?0",
              "Sec-CH-UA-Platform: Linux",
              "Sec-Fetch-Dest: empty",
              "Save-Data: on"),
          List.of("X-Forwarded-For: 203.0.113.7", "X-Forwarded-For: 2001:db8::7"),
          List.of(
              "HX-Request: true",
              "X-Requested-With: com.example.app",
              "Origin: https://a.example",
              "DNT: 1"));

  private void paywall() {
    origin.on(
        "/",
        seen -> page(seen.header("User-Agent").contains("Googlebot") ? "full story" : "paywall"));
  }

  @Test
  void whatIsStoredDoesNotDependOnWhichReaderOfAKeyCameFirst() {
    // The stand-in address is the one thing that differs, and it says nothing of its reader.
    origin.otherwise(
        seen ->
            page(
                seen.target()
                    + seen.headers()
                        .toString()
                        .replaceAll(STAND_IN + "( \\w+ \\w+)?", "stand-in")));
    start(PROXY);
    var random = new Random(20_270_102);
    int sharedKeys = 0;
    for (int i = 0; i < 600; i++) {
      String path = "/" + i + (random.nextInt(4) == 0 ? ".jpg" : "/");
      String[] one = someLines(random);
      String[] other = someLines(random);
      inlay.get(path + "?utm_source=one", one);
      Answer afterOne = inlay.get(path, other);
      if (afterOne.isHit()) {
        sharedKeys++;
        inlay.purge("{'urls':['" + path + "']}");
        Answer first = inlay.get(path, other);
        assertThat(first.cacheStatus()).endsWith("stored");
        assertThat(first.text())
            .as("%s beside %s", List.of(one), List.of(other))
            .isEqualTo(afterOne.text());
      }
    }
    assertThat(sharedKeys).isGreaterThan(100);
  }

  private static String[] someLines(Random random) {
    return LINES.stream()
        .filter(group -> random.nextBoolean())
        .map(group -> group.get(random.nextInt(group.size())))
        .toArray(String[]::new);
  }

  @Test
  void aCrawlerGetsTheReadersPage() {
    paywall();
    assertThat(start().get("/", GOOGLEBOT).text()).contains("paywall");
    assertThat(inlay.get("/").text()).contains("paywall");
    assertThat(origin.fetches("/")).isEqualTo(1);
  }

  @Test
  void aSettingGivesSearchEnginesACopyOfTheirOwn() {
    paywall();
    assertThat(start("pages: { search-engines: true }").get("/", GOOGLEBOT).text())
        .contains("full story");
    assertThat(inlay.get("/").text()).contains("paywall");
    Answer bing = inlay.get("/", "User-Agent: Mozilla/5.0 (compatible; bingbot/2.0)");
    assertThat(bing.isHit()).isTrue();
    assertThat(bing.text()).contains("full story");
  }

  @ParameterizedTest
  @CsvSource({
    "HX-Request,true",
    "Turbo-Frame,list",
    "X-PJAX,true",
    "X-Inertia,true",
    "RSC,1",
    "X-Requested-With,fetch"
  })
  void aPartialAndThePageAreKeptApart(String name, String value) {
    origin.on(
        "/",
        seen -> value.equals(seen.header(name)) ? response(200, "<li>more</li>") : page("whole"));
    start();
    for (int i = 0; i < 2; i++) {
      Answer partial = inlay.get("/", name + ": " + value);
      assertThat(partial.text()).isEqualTo("<li>more</li>");
      assertThat(partial.header("Vary")).contains(name);
      assertThat(inlay.get("/").text()).isEqualTo(html("whole"));
    }
    assertThat(origin.fetches("/")).isEqualTo(2);
  }

  @Test
  void twoPartsOfOnePageAreKeptApart() {
    origin.on("/", seen -> response(200, "part " + seen.header("HX-Target")));
    start().get("/", "HX-Request: true", "HX-Target: a");
    assertThat(inlay.get("/", "HX-Request: true", "HX-Target: b").text()).isEqualTo("part b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CF-IPCountry", "X-Azure-ClientIP", "Accept-Language", "X-Anything"})
  void aHeaderOutsideTheKeyDecidesNothingEvenWhereTheOriginGivesALifetime(String name) {
    origin.on("/", seen -> page("got " + seen.header(name), "Cache-Control: max-age=60"));
    assertThat(start(PROXY).get("/", name + ": first").text()).contains("got null");
    assertThat(inlay.get("/", name + ": second").isHit()).isTrue();
  }

  @Test
  void aKeyedHeaderIsBelievedFromATrustedProxyOnly() {
    String keyed = "pages: { key-headers: [CF-IPCountry, Accept-Language] }";
    origin.on(
        "/",
        seen ->
            page(
                seen.header("CF-IPCountry") + " " + seen.header("Accept-Language"),
                "Vary: CF-IPCountry"));
    assertThat(start(PROXY, keyed).get("/", "CF-IPCountry: GB").text()).contains("GB null");
    assertThat(inlay.get("/", "CF-IPCountry: US").text()).contains("US null");
    assertThat(inlay.get("/", "CF-IPCountry: GB").isHit()).isTrue();
    assertThat(origin.fetches("/")).isEqualTo(2);
    assertThatThrownBy(() -> start(keyed))
        .hasMessageContaining("cf-ipcountry counts only from a trusted proxy");
    Answer direct =
        start("trusted-proxies: [10.0.0.1]", keyed)
            .get("/", "CF-IPCountry: GB", "Accept-Language: de");
    assertThat(direct.text()).contains("null de");
    assertThat(direct.headers().tokens("Vary")).contains("cf-ipcountry", "accept-language");
  }

  @Test
  void aHeaderThatVaryNamesCostsOneMoreFetchOnce() {
    origin.on("/", seen -> page("in " + seen.header("Accept-Language"), "Vary: Accept-Language"));
    assertThat(start().get("/", "Accept-Language: de").text()).contains("in de");
    assertThat(origin.fetches("/")).isEqualTo(2);
    assertThat(inlay.get("/", "Accept-Language: fr").text()).contains("in fr");
    assertThat(origin.fetches("/")).isEqualTo(3);
    assertThat(inlay.get("/").text()).contains("in null");
  }

  @Test
  void aResponseThatStopsNamingAHeaderInVaryIsFetchedAgainWithoutIt() {
    origin.on("/", page("x", "Vary: Accept-Language"));
    start().get("/");
    origin.on("/", seen -> page("in " + seen.header("Accept-Language")));
    inlay.get("/", "Accept-Language: de");
    assertThat(inlay.get("/", "Accept-Language: fr").text()).contains("in null");
  }

  @Test
  void anOriginThatNamesAnotherHeaderEachTimeGetsTheReadersOwnRequest() {
    origin.on(
        "/",
        seen ->
            page(
                "a" + seen.header("A") + " b" + seen.header("B"),
                "Vary: " + (seen.headers().has("A") ? "B" : "A")));
    assertThat(start().get("/", "A: 1", "B: 2").text()).contains("a1 b2");
  }

  @Test
  void withNoDefaultLifetimeOnlyAStandardLifetimeLetsOtherHeadersThrough() {
    origin.on(
        "/own",
        seen ->
            page(
                "got " + seen.header("Foo") + " " + seen.header("CF-IPCountry"),
                "Cache-Control: max-age=60"));
    origin.on(
        "/plugin", seen -> page("got " + seen.header("Foo"), "Inlay-Cache-Control: max-age=60"));
    start("pages: { ttl: 0s }");
    assertThat(inlay.get("/own", "Foo: 1", "CF-IPCountry: GB").text()).contains("got 1 null");
    assertThat(inlay.get("/plugin", "Foo: 1").text()).contains("got null");
    assertThat(inlay.get("/plugin?second", "Foo: 1").text()).contains("got null");
    assertThat(origin.fetches("/plugin")).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"key-headers", "ignore-vary"})
  void withNoDefaultLifetimeAHeaderThatIsNotKeyedByVaryIsNotSent(String setting) {
    origin.on(
        "/",
        seen ->
            page(
                "got " + seen.header("X-Edition"), "Cache-Control: max-age=60", "Vary: X-Edition"));
    start("trusted-proxies: [10.0.0.1]", "pages: { ttl: 0s, " + setting + ": [X-Edition] }")
        .get("/", "X-Edition: b");
    assertThat(inlay.get("/").text()).contains("got null");
  }

  @ParameterizedTest
  @ValueSource(ints = {302, 403})
  void aPageForOneAddressGoesToThatAddressAlone(int otherwise) {
    origin.on(
        "/",
        seen ->
            seen.header("X-Forwarded-For").equals("203.0.113.7")
                ? page("staff")
                : response(otherwise, "", "Location: /soon"));
    start(PROXY);
    for (int i = 0; i < 2; i++) {
      Answer allowed = inlay.get("/", "X-Forwarded-For: 203.0.113.7");
      assertThat(allowed.text()).contains("staff");
      assertThat(allowed.header("Cache-Control")).isEqualTo("private");
      assertThat(inlay.get("/", "X-Forwarded-For: 203.0.113.8").status()).isEqualTo(otherwise);
    }
  }

  @Test
  void onceAPageIsKnownToBePrivateEachReaderSendsTheirOwnRequest() {
    origin.on("/", seen -> page("in " + seen.header("Accept-Language"), "Cache-Control: private"));
    start().get("/");
    assertThat(inlay.get("/", "Accept-Language: de").text()).contains("in de");
    assertThat(origin.fetches("/")).isEqualTo(2);
    origin.on("/", seen -> page("in " + seen.header("Accept-Language")));
    inlay.get("/", "Accept-Language: de");
    assertThat(inlay.get("/", "Accept-Language: de").cacheStatus()).endsWith("stored");
    assertThat(inlay.get("/").text()).contains("in null");
  }

  @Test
  void anAllowedAddressGetsItsPageOnceARedirectWithACookieIsKnownNotToBeOneTime() {
    origin.on(
        "/",
        seen ->
            seen.header("X-Forwarded-For").equals("127.0.0.1")
                ? page("staff")
                : response(302, "", "Location: /soon", "Set-Cookie: back=1"));
    assertThat(start().get("/").status()).isEqualTo(302);
    for (int i = 0; i < 3; i++) {
      assertThat(inlay.get("/").text()).contains("staff");
    }
  }

  @Test
  void withNoDefaultLifetimeTheAddressIsWithheldWhateverHeaderCarriesIt() {
    origin.on("/", seen -> page(seen.headers().toString(), "Cache-Control: max-age=60"));
    start(PROXY, "pages: { ttl: 0s }");
    assertThat(inlay.get("/", "X-Forwarded-For: 203.0.113.5", "Fly-Client-IP: 203.0.113.5").text())
        .doesNotContain("203.0.113.5");
  }

  @Test
  void aOneTimeLoginLinkIsFetchedOnce() {
    origin.on("/in", response(302, "", "Location: /", "Set-Cookie: id=1"));
    assertThat(start().get("/in?code=1").header("Set-Cookie")).isEqualTo("id=1");
    assertThat(origin.fetches("/in")).isEqualTo(1);
  }

  @Test
  void theStandInIsTheSameForOneReaderOnEveryNode() {
    origin.otherwise(seen -> response(200, seen.header("X-Forwarded-For")));
    String first = start(PROXY).get("/1", "X-Forwarded-For: 2001:db8::7").text();
    assertThat(first).matches(STAND_IN);
    assertThat(origin.last("/1").header("Inlay-Reader")).startsWith(first + " http ");
    assertThat(start(PROXY).get("/2", "X-Forwarded-For: 2001:db8::8").text()).isEqualTo(first);
    assertThat(inlay.get("/3", "X-Forwarded-For: 203.0.113.7").text())
        .matches(STAND_IN)
        .isNotEqualTo(first);
    assertThat(inlay.get("/4?preview=1", "X-Forwarded-For: 203.0.113.7").text())
        .isEqualTo("203.0.113.7");
  }

  @Test
  void aFragmentIsNotFetchedAsALocalRequest() {
    origin.on("/", page("<live-block name=top></live-block>"));
    origin.on("/top", seen -> response(200, "from " + seen.header("X-Forwarded-For")));
    start("blocks: { top: { source: origin, path: /top } }");
    eventually()
        .untilAsserted(() -> assertThat(inlay.get("/").text()).containsPattern("from " + STAND_IN));
  }

  @Test
  void theOriginGetsTheHeadersThatItNeedsButABypassMustBringItsOwn() {
    origin.on(
        "/", seen -> "s3cret".equals(seen.header("X-Secret")) ? page("in") : response(403, "no"));
    start("upstream: { headers: { X-Secret: s3cret } }");
    assertThat(inlay.get("/").cacheStatus()).endsWith("stored");
    assertThat(inlay.get("/?preview=1").status()).isEqualTo(403);
    assertThat(inlay.get("/?preview=1", "X-Secret: s3cret").status()).isEqualTo(200);
    inlay.write("origin: " + origin.url() + "\nupstream: { headers: { X-Secret: other } }");
    assertThat(inlay.node().reload()).isEmpty();
    inlay.get("/");
    eventually().until(() -> "other".equals(origin.last("/").header("X-Secret")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "User-Agent",
        "X-Forwarded-Proto",
        "Range",
        "If-None-Match",
        "Accept-Encoding",
        "Host"
      })
  void aHeaderThatInlayDecidesCannotBeConfigured(String name) {
    assertThatThrownBy(() -> start("upstream: { headers: { " + name + ": x } }"))
        .hasMessageContaining("does not write itself");
    assertThatThrownBy(() -> start(PROXY, "pages: { key-headers: [" + name + "] }"))
        .hasMessageContaining("Inlay decides by itself");
  }

  @Test
  void aMistakenSecretIsNotPrinted() {
    assertThatThrownBy(() -> start("upstream: { headers: { X-Secret: s3crét } }"))
        .hasMessageContaining("ASCII")
        .hasMessageNotContaining("s3cr");
  }

  @Test
  void eachCallingSiteGetsItsOwnCorsHeader() {
    origin.on(
        "/a.woff2",
        seen ->
            response(
                200,
                "font",
                "Content-Type: font/woff2",
                "Access-Control-Allow-Origin: " + seen.header("Origin")));
    start().get("/a.woff2", "Origin: https://a.example");
    Answer second = inlay.get("/a.woff2", "Origin: https://b.example");
    assertThat(second.header("Access-Control-Allow-Origin")).isEqualTo("https://b.example");
    assertThat(second.header("Vary")).isEqualTo("Origin");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/a.jpg", "/thumbnail/7"})
  void eachBrowserGetsAnImageFormatThatItTakes(String path) {
    origin.on(
        path,
        seen ->
            response(
                200,
                "x",
                "Content-Type: image/"
                    + (seen.header("Accept").contains("webp") ? "webp" : "jpeg")));
    Answer modern = start().get(path, "Accept: image/webp,image/apng,*/*");
    assertThat(modern.header("Content-Type")).isEqualTo("image/webp");
    assertThat(modern.headers().tokens("Vary")).contains("accept");
    assertThat(inlay.get(path, "Accept: image/png,image/webp;q=0").header("Content-Type"))
        .isEqualTo("image/jpeg");
    assertThat(inlay.get(path, "Accept: image/webp,image/png;q=0.5").isHit()).isTrue();
  }

  @Test
  void aSignedUrlReachesTheOriginAsItWasSentAndIsPurgedInAnySpelling() {
    String signed = "/f%C3%A9?path=a%2Fb&sig=1";
    origin.otherwise(
        seen -> seen.target().equals(signed) ? page("ok") : response(403, "bad signature"));
    assertThat(start().get(signed).cacheStatus()).endsWith("stored");
    assertThat(inlay.get(signed.toLowerCase(Locale.ROOT)).status()).isEqualTo(403);
    inlay.purge("{'urls':['" + signed.toLowerCase(Locale.ROOT) + "']}");
    assertThat(inlay.get(signed).isHit()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CloudFront-Forwarded-Proto: https",
        "Fastly-SSL: 1",
        "CF-Visitor: {\"scheme\":\"https\"}",
        "Forwarded: for=192.0.2.1;proto=https",
        "X-Forwarded-Ssl: on"
      })
  void aCdnsWordForHttpsIsBelievedFromATrustedProxyOnly(String claim) {
    origin.on("/", seen -> page(seen.header("X-Forwarded-Proto") + ":"));
    assertThat(start(PROXY).get("/", claim, "X-Forwarded-Proto: http").text()).contains("https:");
    assertThat(inlay.get("/").text()).contains("http:");
    assertThat(start().get("/", claim).text()).contains("http:");
  }

  @Test
  void aParameterThatPhpReadsReachesIt() {
    origin.on("/", seen -> page(seen.target()));
    assertThat(start().get("/?ck_subscriber_id=7").text()).contains("ck_subscriber_id=7");
    assertThat(inlay.get("/").text()).doesNotContain("ck_subscriber_id");
  }
}
