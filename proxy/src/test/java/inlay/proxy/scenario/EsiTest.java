package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** ESI, for sites that come from Varnish. */
class EsiTest extends Scenario {
  private static final String OPT_IN = "Surrogate-Control: content=\"ESI/1.0\"";

  private static String include(String src) {
    return "<esi:include src=\"" + src + "\"/>";
  }

  @Test
  void markupCountsOnlyWhenTheOriginOptsIn() {
    String body =
        "a<esi:remove>no<esi:include src='/never'/></esi:remove>b<esi:comment text=\"x > y\"/>c<!--esi <i>"
            + include("part?a=1&amp;b=2")
            + "</i>-->d";
    origin.on("/dir/page", page(body, OPT_IN));
    origin.on("/plain", page(body));
    origin.on("/dir/part", request -> response(200, request.target()));
    start();
    assertThat(inlay.get("/dir/page", "Accept-Encoding: gzip").text())
        .isEqualTo(html("abc <i>/dir/part?a=1&b=2</i>d"));
    assertThat(inlay.get("/plain").text()).isEqualTo(html(body));
    assertThat(origin.fetches("/never")).isZero();
    assertThat(origin.last("/plain").header("Surrogate-Capability")).contains("ESI/1.0");
  }

  @Test
  void includesAreFetchedSideBySideAndLiveAndDieOnTheirOwn() {
    var version = new AtomicInteger(1);
    origin.on("/", page(include("/a") + include("http://news.example/b"), OPT_IN));
    origin.on("/a", request -> response(200, "a" + version, "Cache-Control: max-age=10"));
    origin.on("/b", request -> response(200, "b" + version, "Surrogate-Key: b"));
    start();
    var hold = origin.hold("/a");
    var first = inlay.getLater("/");
    origin.awaitFetches("/b", 1);
    hold.countDown();
    assertThat(first.join().text()).isEqualTo(html("a1b1"));
    version.set(2);
    clock.advance(ofSeconds(10));
    assertThat(inlay.get("/", "If-None-Match: " + first.join().header("ETag")).text())
        .isEqualTo(html("a2b1"));
    inlay.purge("{'tags':['b']}");
    assertThat(inlay.get("/").text()).isEqualTo(html("a2b2"));
    assertThat(origin.fetches("/")).isEqualTo(1);
  }

  @Test
  void aFailedIncludeGivesItsAltOrAGap() {
    origin.on(
        "/",
        page(
            "<esi:include src='/gone' alt='/alt'></esi:include>|<esi:include src='/gone' onerror='continue'/>|",
            OPT_IN));
    origin.on(
        "/strict",
        page(
            "["
                + include("/gone")
                + include("http://elsewhere.example/alt")
                + include("file:///alt")
                + "]",
            OPT_IN));
    origin.on("/alt", response(200, "alt"));
    start();
    Answer strict = inlay.get("/strict");
    assertThat(strict.text()).isEqualTo(html("[]"));
    assertThat(strict.header("Cache-Control")).contains("no-store");
    assertThat(origin.fetches("/alt")).isZero();
    assertThat(inlay.get("/").text()).isEqualTo(html("alt||"));
    assertThat(inlay.get("/").header("Cache-Control")).isEqualTo("no-cache, max-age=0");
  }

  @Test
  void aPrivateFragmentIsNeverShared() {
    var renders = new AtomicInteger();
    origin.on("/", page(include("/me"), OPT_IN, "Cache-Control: public, max-age=60"));
    origin.on(
        "/me",
        request ->
            response(
                200,
                renders.incrementAndGet() + " " + request.header("Cookie"),
                "Cache-Control: private",
                "Set-Cookie: a=b"));
    start();
    assertThat(inlay.get("/", "Cookie: PHPSESSID=A").text()).isEqualTo(html("1 PHPSESSID=A"));
    assertThat(inlay.get("/").text()).isEqualTo(html("2 null"));
    Answer hit = inlay.get("/");
    assertThat(hit.text()).isEqualTo(html("3 null"));
    assertThat(hit.header("Cache-Control")).isEqualTo("private, no-store");
    assertThat(hit.header("Set-Cookie")).isNull();
  }

  @Test
  void depthAndCountAreBounded() {
    origin.on("/loop", response(200, "x" + include("/loop"), OPT_IN));
    origin.on("/bomb", response(200, "x" + include("/bomb").repeat(100), OPT_IN));
    start();
    assertThat(inlay.get("/loop").text()).isEqualTo("xxxxxx");
    assertThat(inlay.get("/bomb").text()).isEqualTo("x".repeat(257));
    assertThat(origin.fetches("/bomb")).isEqualTo(1);
  }

  @Test
  void anIncludeMayHoldLiveBlocks() {
    origin.on("/", page(include("/part"), OPT_IN));
    origin.on("/part", response(200, "<live-block name=odds></live-block>"));
    start("blocks: { odds: { source: pushed } }").admin("PUT", "/blocks/odds", "2/1");
    assertThat(inlay.get("/").text()).isEqualTo(html("2/1"));
  }
}
