package inlay.cli.command;

import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WarmCommandTest extends Scenario {
  private static final String SITE = "http://news.example";
  private static final String SECURE = "https://news.example/a";
  private static final String TRUSTING = "trusted-proxies: [127.0.0.1]";

  @TempDir Path directory;

  @BeforeEach
  void pages() {
    origin.otherwise(seen -> page(seen.target()));
  }

  @Test
  void fillsTheCacheForDesktopAndPhoneFromAnIndex() {
    start();
    origin.on("/map.xml", response(301, "", "Location: /index.xml"));
    origin.on(
        "/index.xml",
        xml("<sitemapindex><sitemap><loc>" + SITE + "/posts.xml</loc></sitemap></sitemapindex>"));
    origin.on(
        "/posts.xml",
        xml(
            "<urlset><url><loc>"
                + SITE
                + "/a</loc></url><url><loc>"
                + SITE
                + "/café.png</loc></url></urlset>"));
    assertThat(warm(0, "", SITE + "/map.xml").out())
        .isEqualTo(
            "Warmed 2 URLs: 3 copies stored, 0 already cached; 0 URLs not stored, 0 failed\n");
    assertThat(inlay.get("/a").isHit()).isTrue();
    assertThat(inlay.get("/a", "User-Agent: Mozilla/5.0 (iPhone) Mobile/15E148").isHit()).isTrue();
    assertThat(inlay.get("/caf%C3%A9.png").isHit()).isTrue();
    assertThat(origin.seen("/a"))
        .hasSize(2)
        .allSatisfy(seen -> assertThat(seen.header("User-Agent")).containsIgnoringCase("inlay"));
    assertThat(warm(0, "", SITE + "/map.xml").out()).contains("0 copies stored, 3 already cached");
  }

  @Test
  void theSummaryNamesWhatWasNotStoredAndWhy() throws Exception {
    start("hosts: [news.example]");
    origin.on("/cookie", page("yours", "Set-Cookie: a=b"));
    origin.on("/gone", response(404, "no"));
    origin.on("/old", response(301, "", "Location: /new"));
    origin.on("/away", response(301, "", "Location: http://other.example/"));
    Path list =
        Files.writeString(
            directory.resolve("urls.txt"), "/cookie\n/gone\n/old\n/away\n/wp-cron.php\n");
    assertThat(warm(0, "", "--base", SITE, list).out())
        .contains(
            "the origin set a cookie (set-cookie)\n    " + SITE + "/cookie\n  Stop the plugin")
        .contains("it answered 404\n    " + SITE + "/gone\n")
        .contains("another site, http://other.example\n    " + SITE + "/away\n")
        .contains("(admin)\n    " + SITE + "/wp-cron.php\n")
        .endsWith(
            "Warmed 5 URLs: 2 copies stored, 0 already cached; 4 URLs not stored, 0 failed\n");
    assertThat(inlay.get("/new").isHit()).isTrue();
    assertThat(origin.fetches("/wp-cron.php")).isZero();
    assertThat(warm(1, "", SITE + "/cookie").out()).contains("0 copies stored");

    origin.on("/broken", response(500, "oops"));
    origin.on("/loop", response(302, "", "Location: /loop"));
    assertThat(
            warm(1, "", SITE + "/a", SITE + "/broken", SITE + "/loop", "http://other.example/")
                .out())
        .contains(
            "it answered 500",
            "redirects without end",
            "its host is not in hosts",
            "2 copies stored",
            "3 failed");
  }

  @Test
  void httpsIsSentAsATrustedProxyWouldSendIt() {
    start(TRUSTING);
    warm(0, TRUSTING, SECURE);
    assertThat(inlay.get("/a", "X-Forwarded-Proto: https").isHit()).isTrue();
    assertThat(inlay.get("/a").isHit()).isFalse();
  }

  @Test
  void httpsIsRefusedWhereItWouldFillTheWrongKey() {
    start();
    assertThat(warm(2, "", SITE + "/b", SECURE).err()).contains("trusted-proxies");
    assertThat(origin.connections()).isZero();
  }

  @Test
  void httpsUsesTheNodesOwnTlsAndProxyProtocol() throws Exception {
    X509Bundle authority =
        new CertificateBuilder().subject("CN=ca").setIsCertificateAuthority(true).buildSelfSigned();
    X509Bundle own =
        new CertificateBuilder()
            .subject("CN=news")
            .addSanDnsName("news.example")
            .buildIssuedBy(authority);
    Path pem =
        Files.writeString(
            directory.resolve("site.pem"), own.getPrivateKeyPEM() + own.getCertificatePEM());
    String tls = "tls: { listen: \"127.0.0.1:%d\", cert: " + pem + " }\n";
    String proxied = TRUSTING + "\nproxy-protocol: true";
    for (String more : new String[] {"", proxied}) {
      inlay = start(tls.formatted(0) + more);
      warm(0, tls.formatted(inlay.tlsPort()) + more, SECURE);
      assertThat(origin.last("/a").header("X-Forwarded-Proto")).isEqualTo("https");
      warm(0, tls.formatted(inlay.tlsPort()) + more, SITE + "/a");
      assertThat(origin.last("/a").header("X-Forwarded-Proto")).isEqualTo("http");
    }
    inlay = start(proxied);
    warm(0, proxied, SECURE);
    assertThat(origin.last("/a").header("X-Forwarded-Proto")).isEqualTo("https");
    assertThat(origin.last("/a").header("Host")).isEqualTo(TestNode.HOST);
  }

  @Test
  void aNodeThatIsNotRunningAndBadOptionsAreNamed() {
    Path settings =
        Run.settings(
            directory, "origin: " + origin.url(), "listen: 127.0.0.1:" + RedisServer.freePort());
    Run run = Run.inlay("warm", "-c", settings, SITE + "/a");
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.err()).contains("cannot reach Inlay at 127.0.0.1:");
    assertThat(Run.inlay("warm", "-c", settings, "--rate", "0", SITE).err())
        .contains("--rate: expected");
    assertThat(Run.inlay("warm", "-c", settings, directory.resolve("none.txt")).err())
        .contains("cannot read", "none.txt");
  }

  private static String xml(String text) {
    return response(200, text, "Content-Type: application/xml");
  }

  private Run warm(int status, String yaml, Object... arguments) {
    Path settings =
        Run.settings(
            directory, "origin: " + origin.url(), "listen: 127.0.0.1:" + inlay.port(), yaml);
    Run run =
        Run.inlay(
            Stream.concat(
                    Stream.of("warm", "-c", settings, "--rate", "10000"), Stream.of(arguments))
                .toArray());
    assertThat(run.status()).as(run.toString()).isEqualTo(status);
    return run;
  }
}
