package inlay.proxy.cdn;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Varnish;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The least settings, behind a real Varnish whose VCL only adds xkey to the built-in rules. */
class PlainVarnishTest extends CdnScenario {
  /** Many VCLs answer so when no page has a tag, after an example in older manuals of xkey. */
  private static final String VCL =
      """
      vcl 4.1;
      import xkey;
      backend inlay { .host = "127.0.0.1"; .port = "6081"; }
      sub vcl_recv {
        if (req.url ~ "^/elsewhere") { return (synth(404, "Unknown host")); }
        if (req.method == "PURGEKEYS") {
          set req.http.gone = xkey.purge(req.http.xkey-purge);
          if (req.http.gone == "0") { return (synth(404, "Key not found")); }
          return (synth(200));
        }
      }
      """;

  private Varnish varnish;

  private Answer get(String target, String... headers) {
    String[] all =
        Stream.concat(Stream.of("Host: news.example"), Stream.of(headers)).toArray(String[]::new);
    try (Wire wire = new Wire(varnish.port()).request("GET", target, null, all)) {
      return wire.read();
    }
  }

  /** Varnish names two requests for a hit: this one, and the one that stored the page. */
  private boolean isHit(String target) {
    return get(target).header("X-Varnish").contains(" ");
  }

  @Test
  void pagesAreStoredAndPurgedThereAndNothingPrivateIs() throws IOException {
    varnish = closing(new Varnish());
    start("cdn: { kind: varnish, url: '" + varnish.url() + "' }");
    varnish.start(inlay.port(), VCL);
    eventually().until(() -> forwarding(inlay).tags() > 0);
    settle(inlay);
    origin.on("/a", RawOrigin.page("first", "Surrogate-Key: a"));
    origin.on("/b", RawOrigin.page("other"));
    origin.on("/own", RawOrigin.page("yours", "Cache-Control: private"));
    Stream.of("/a", "/b", "/own").forEach(this::get);
    assertThat(Stream.of("/a", "/b", "/own").map(this::isHit)).containsExactly(true, true, false);

    origin.on("/b", RawOrigin.response(200, "{}", "Cache-Control: private"));
    assertThat(get("/b", "Accept: application/json").header("Cache-Control")).startsWith("private");
    assertThat(isHit("/b")).as("after a private answer for the same URL").isTrue();

    origin.on("/a", RawOrigin.page("second", "Surrogate-Key: a"));
    inlay.purge("{'tags':['a']}");
    eventually().until(() -> get("/a").text().contains("second"));
    settle(inlay);
    assertThat(isHit("/b")).isTrue();

    TestNode lost = start("cdn: { kind: varnish, url: '" + varnish.url() + "/elsewhere' }");
    eventually().until(() -> forwarding(lost).error().equals("status 404"));
    TestNode looped = start("cdn: { kind: varnish, url: '" + inlay.url() + "' }");
    eventually().until(() -> forwarding(looped).error().contains("answered by Inlay"));
  }
}
