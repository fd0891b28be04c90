package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Pki;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The redirects to https and to the canonical host, and HSTS. */
class RedirectsTest extends Scenario {
  private static final String HOSTS = "hosts: [news.example, www.news.example]";
  private static final String PROXY = "trusted-proxies: 127.0.0.1";
  private static final String HTTP = "X-Forwarded-Proto: http";
  private static final String HTTPS = "X-Forwarded-Proto: https";
  private static final String HSTS = "Strict-Transport-Security";

  @BeforeEach
  void serveAPage() {
    origin.on("/", page("home", HSTS + ": max-age=1"));
  }

  private String location(String target, String... headers) {
    return inlay.get(target, headers).headers().text("Location");
  }

  @Test
  void httpGoesToHttpsOnTheSameHost(@TempDir Path directory) throws Exception {
    String tls =
        "tls: { listen: '127.0.0.1:0', " + new Pki().write("news.example", directory) + " }";
    start(HOSTS, tls, "redirect: { https: true }");

    assertThat(inlay.get("/").status()).isEqualTo(301);
    assertThat(location("/a%2Fb?utm_source=x"))
        .isEqualTo("https://news.example/a%2Fb?utm_source=x");
    assertThat(location("/", "Host: news.example:" + inlay.port()))
        .isEqualTo("https://news.example:" + inlay.tlsPort() + "/");
    assertThat(location("/", "Host: news.example:99")).isEqualTo("https://news.example/");
    assertThat(location("//other.example/")).isEqualTo("https://news.example//other.example/");
    assertThat(location("/", "X-Forwarded-Host: other.example")).isEqualTo("https://news.example/");
    assertThat(inlay.get("/", "Host: other.example").status()).isEqualTo(421);
    assertThat(inlay.get("http://other.example/").status()).isEqualTo(421);
    assertThat(inlay.send("POST", "/comment", "a=b").status()).isEqualTo(308);

    assertThat(inlay.get("/", HTTPS).status())
        .as("behind a proxy that is not listed")
        .isEqualTo(200);
    assertThat(inlay.send("PURGE", "/", null, TestNode.BEARER).status()).isEqualTo(200);
    assertThat(inlay.get("/purge/", TestNode.BEARER).status()).isEqualTo(200);
    assertThat(location("/_inlay/stream")).isEmpty();
  }

  @Test
  void aTrustedProxysRequestIsRedirectedOnlyIfItSaysHttp() {
    start(HOSTS, PROXY, "redirect: { https: true, https-port: 8443, host: www.news.example }");
    String www = "Host: www.news.example";

    assertThat(location("/", www, HTTP)).isEqualTo("https://www.news.example:8443/");
    assertThat(inlay.get("/", www, HTTPS).status()).isEqualTo(200);
    assertThat(inlay.get("/", www).status()).isEqualTo(200);
    assertThat(location("/a", HTTP)).isEqualTo("https://www.news.example:8443/a");
    assertThat(location("/a", HTTPS)).isEqualTo("https://www.news.example/a");
    assertThat(location("/a")).isEqualTo("//www.news.example/a");
  }

  @Test
  void eachSiteHasItsOwnCanonicalHost() {
    startAlone(
        HOSTS,
        "redirect: { host: news.example }",
        "sites: { sport: { hosts: [sport.example, www.sport.example], origin: '"
            + origin.url()
            + "' } }");

    assertThat(location("/a?b", "Host: WWW.news.example:8080"))
        .isEqualTo("http://news.example:8080/a?b");
    assertThat(inlay.get("/").status()).isEqualTo(200);
    assertThat(inlay.get("/", "Host: www.sport.example").status()).isEqualTo(200);
  }

  @Test
  void hstsReplacesTheOriginsOnHttpsAloneAndReachesAliases() {
    start(
        HOSTS,
        PROXY,
        "redirect: { https: true, host: news.example }",
        "hsts: { max-age: 365d, subdomains: true, preload: true }");
    String value = "max-age=31536000; includeSubDomains; preload";
    String www = "Host: www.news.example";

    assertThat(List.of(inlay.get("/", HTTPS), inlay.get("/", HTTPS), inlay.get("/", www, HTTPS)))
        .allSatisfy(answer -> assertThat(answer.headers().all(HSTS)).containsExactly(value));
    assertThat(inlay.get("/", HTTP).headers().has(HSTS)).isFalse();
    assertThat(location("/", www, HTTP)).isEqualTo("https://www.news.example/");
  }

  @Test
  void explainNamesARedirectAndTakesAPathToTheCanonicalAddress() {
    start(
        HOSTS, PROXY, "redirect: { https: true, host: www.news.example }", "hsts: { max-age: 1d }");

    assertThat(inlay.admin("POST", "/explain", "{\"url\": \"http://news.example/a?b\"}").text())
        .contains("Inlay redirects it", "https://www.news.example/a?b");
    assertThat(inlay.admin("POST", "/explain", "{\"url\": \"/\"}").text())
        .contains("Cacheable", "https://www.news.example/");
  }
}
