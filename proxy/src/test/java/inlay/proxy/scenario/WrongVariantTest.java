package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.cache.MemoryTier;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What is keyed is what is fetched. */
class WrongVariantTest extends Scenario {
  private static final String PHONE = "User-Agent: Mozilla/5.0 (iPhone) Mobile";

  @Test
  void jsonAndHtmlAtOneUrlAreKeptApart() {
    origin.on(
        "/",
        request ->
            String.valueOf(request.header("Accept")).contains("json")
                ? response(
                    200,
                    "{}",
                    "Content-Type: application/activity+json",
                    "Cache-Control: max-age=60")
                : page("html"));
    start();
    for (int i = 0; i < 2; i++) {
      assertThat(inlay.get("/", "Accept: application/activity+json").text()).isEqualTo("{}");
      assertThat(inlay.get("/", "Accept: text/html", "Accept: application/json;q=0.1").text())
          .isEqualTo("{}");
      assertThat(inlay.get("/", "Accept: text/html,*/*;q=0.8").text()).contains("html");
    }
    assertThat(origin.fetches("/")).isEqualTo(3);
  }

  @Test
  void aDesktopNeverGetsThePhonesPage() {
    origin.otherwise(
        request -> {
          String hint = request.header("Sec-CH-UA-Mobile");
          return page(
              (hint == null
                      ? String.valueOf(request.header("User-Agent")).contains("Mobile")
                      : hint.equals("?1"))
                  ? "phone"
                  : "desktop");
        });
    start();
    assertThat(inlay.get("/", PHONE).text()).contains("phone");
    assertThat(inlay.get("/", "Sec-CH-UA-Mobile: ?1").text()).contains("phone");
    assertThat(inlay.get("/").text()).contains("desktop");
    assertThat(inlay.get("/", PHONE, "Sec-CH-UA-Mobile: ?1").isHit()).isTrue();
    assertThat(inlay.get("/").header("Vary")).isEqualTo("Accept, User-Agent");

    assertThat(inlay.get("/other", PHONE, "Connection: User-Agent").text()).contains("desktop");
    assertThat(inlay.get("/other", PHONE).text()).contains("phone");
  }

  @Test
  void staticFilesAndSitesThatSaySoHaveOneCopyForAllDevices() {
    origin.on("/a.css", response(200, "a{}", "Content-Type: text/css"));
    origin.on("/", page("x"));
    start().get("/a.css");
    assertThat(inlay.get("/a.css", PHONE).isHit()).isTrue();
    TestNode alike = start("pages: { by-device: false }");
    alike.get("/");
    assertThat(alike.get("/", PHONE).isHit()).isTrue();
  }

  @Test
  void aScriptsRequestHasItsOwnCopy() {
    origin.on("/", request -> page("by " + request.header("X-Requested-With")));
    start();
    assertThat(inlay.get("/", "X-Requested-With: xmlhttprequest").text())
        .contains("by XMLHttpRequest");
    assertThat(inlay.get("/", "X-Requested-With: com.example.app").text()).contains("by null");
  }

  @Test
  void trackingParametersStayWithTheirOwnReader() {
    origin.on("/list", request -> page("next: " + request.target()));
    origin.on("/old", response(301, "", "Location: /new?a=1#top"));
    start();
    assertThat(inlay.get("/list?utm_source=A").text()).doesNotContain("utm_source");
    assertThat(inlay.get("/old?utm_source=A").header("Location"))
        .isEqualTo("/new?a=1&utm_source=A#top");
    assertThat(inlay.get("/old").header("Location")).isEqualTo("/new?a=1#top");
    assertThat(inlay.get("/old?fbclid=B").header("Location")).isEqualTo("/new?a=1&fbclid=B#top");
    assertThat(origin.fetches("/old")).isEqualTo(1);
  }

  @Test
  void aThousandClickIdsAreOneFetch() {
    origin.on("/", request -> page(request.target()));
    start();
    try (Wire wire = inlay.connect()) {
      for (int i = 0; i < 1_000; i++) {
        assertThat(wire.get("/?srsltid=" + i).read().status()).isEqualTo(200);
      }
    }
    assertThat(origin.fetches("/")).isEqualTo(1);
    assertThat(inlay.get("/?utm_x&page=2").text()).contains(">/?page=2<");
    assertThat(inlay.get("/?v=1&ref=2&si=3;x=%zz").text()).contains("/?v=1&ref=2&si=3;x=%zz");
  }

  @Test
  void nothingInATargetIsFoldedOrReordered() {
    origin.otherwise(request -> page(request.target()));
    start();
    for (String target :
        List.of(
            "/Caf%C3%A9?b=1&a=2",
            "/Caf%c3%a9?b=1&a=2", "/caf%c3%a9?b=1&a=2", "/Caf%c3%a9?a=2&b=1")) {
      assertThat(inlay.get(target).text()).isEqualTo(html(target));
    }
    assertThat(inlay.get("/Caf\u00c3\u00a9?b=1&a=2").text()).contains("/Caf%C3%A9?b=1&a=2");
  }

  @Test
  void aRedirectAndItsTargetHaveSeparateKeys() {
    origin.otherwise(
        request ->
            request.target().equals("/a/") && request.header("Host").equals("news.example")
                ? page("here")
                : response(301, "", "Location: http://news.example/a/"));
    start();
    for (int i = 0; i < 2; i++) {
      assertThat(inlay.get("/a").status()).isEqualTo(301);
      assertThat(inlay.get("//a/").status()).isEqualTo(301);
      assertThat(inlay.get("/a/", "Host: www.news.example").status()).isEqualTo(301);
      assertThat(inlay.get("/a/", "Host: news.example:443").status()).isEqualTo(301);
      assertThat(inlay.get("/a/").status()).isEqualTo(200);
    }
  }

  @Test
  void anOriginThatInsistsOnItsOwnSpellingCausesNoLoop() {
    origin.otherwise(
        request ->
            request.target().equals("/%C3%A9")
                ? page("here")
                : response(301, "", "Location: /%C3%A9"));
    start();
    assertThat(inlay.get("/%c3%a9").header("Location")).isEqualTo("/%C3%A9");
    assertThat(inlay.get("/%C3%A9").text()).contains("here");
  }

  @Test
  void forwardingHeadersAreBelievedFromTrustedProxiesOnly() {
    origin.on(
        "/",
        request ->
            page(
                request.header("X-Forwarded-Proto")
                    + "://"
                    + request.header("Host")
                    + " "
                    + request.header("X-Forwarded-Host")));
    String[] claims = {
      "X-Forwarded-Proto: https",
      "X-Forwarded-Host: other.example",
      "X-Forwarded-For: 1.1.1.1, 203.0.113.9, 10.0.0.1"
    };
    assertThat(start().get("/", claims).text()).contains("http://news.example null");
    inlay.get("/?preview=1", claims);
    assertThat(origin.last("/").header("X-Forwarded-For")).isEqualTo("127.0.0.1");

    TestNode behind = start("trusted-proxies: [127.0.0.1, 10.0.0.0/8]");
    assertThat(behind.get("/", claims).text()).contains("https://other.example null");
    behind.get("/?preview=1", claims);
    assertThat(origin.last("/").header("X-Forwarded-For")).isEqualTo("203.0.113.9");
    assertThat(behind.get("/", claims[0]).text()).contains("https://news.example");
    assertThat(behind.get("/").text()).contains("http://news.example");
  }

  @Test
  void otherHostsAreRefusedOrKeptApart() {
    origin.on("/", request -> page(request.header("Host")));
    start().get("/");
    assertThat(inlay.get("/", "Host: b.example").text()).contains("b.example");
    TestNode strict = start("hosts: [News.Example]");
    assertThat(strict.get("/", "Host: b.example").status()).isEqualTo(421);
    assertThat(strict.get("/", "Host: NEWS.example:8080").status()).isEqualTo(200);
  }

  @Test
  void browsersThatTakeDifferentCodingsShareOneFetch() {
    String body = "words ".repeat(500);
    origin.on("/", page(body, "Vary: Accept-Encoding"));
    start();
    Map<String, String> codings =
        Map.of(
            "gzip, deflate, br, zstd",
            "gzip",
            "gzip, deflate, br",
            "gzip",
            "*",
            "gzip",
            "gzip;q=0, *",
            "",
            "identity",
            "");
    codings.forEach(
        (accepted, expected) -> {
          Answer answer = inlay.get("/", "Accept-Encoding: " + accepted);
          assertThat(answer.headers().text("Content-Encoding")).as(accepted).isEqualTo(expected);
          assertThat(answer.text()).isEqualTo(html(body));
        });
    assertThat(origin.fetches("/")).isEqualTo(1);
  }

  @Test
  void readersWhoWaitedOnAnotherVariantGetTheirOwn() {
    origin.on(
        "/", request -> page("in " + request.header("Accept-Language"), "Vary: Accept-Language"));
    start();
    var hold = origin.hold("/");
    var english = readers(3, "/", "Accept-Language: en");
    var french = readers(3, "/", "Accept-Language: fr");
    hold.countDown();
    assertThat(english).allSatisfy(answer -> assertThat(answer.join().text()).contains("in en"));
    assertThat(french).allSatisfy(answer -> assertThat(answer.join().text()).contains("in fr"));
    assertThat(origin.fetches("/"))
        .as("one to learn of Vary, and one for each language")
        .isEqualTo(3);
  }

  @Test
  void anOperatorMayIgnoreANameInVaryButNotTheDeviceClass() {
    origin.on("/", page("x", "Vary: User-Agent"));
    start("pages: { ignore-vary: [User-Agent] }").get("/", "User-Agent: One");
    assertThat(inlay.get("/", "User-Agent: Two").isHit()).isTrue();
    assertThat(inlay.get("/", PHONE).isHit()).isFalse();
  }

  @Test
  void aFloodOfVariantsPushesOutTheUnusedOnes() {
    origin.on("/", page("x", "Vary: Flavour"));
    start("pages: { disk: 0 }").get("/");
    for (int i = 0; i < 2 * MemoryTier.MAX_VARIANTS; i++) {
      clock.advance(ofSeconds(2));
      inlay.get("/", "Flavour: " + i);
      assertThat(inlay.get("/").isHit()).isTrue();
    }
    assertThat(inlay.get("/", "Flavour: 0").cacheStatus())
        .isEqualTo("inlay; fwd=vary-miss; stored");
  }
}
