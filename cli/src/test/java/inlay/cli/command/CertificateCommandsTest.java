package inlay.cli.command;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Pebble;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code check} and {@code warm} make of certificates and redirects. */
class CertificateCommandsTest extends Scenario {
  @TempDir private Path directory;

  private Run check(String... lines) {
    return Run.inlay(
        "check",
        "-c",
        Run.settings(directory, "origin: " + origin.url(), String.join("\n", lines)));
  }

  @Test
  void checkReportsEachHostWithoutOrderingAndWarmTrustsWhatWasIssued() throws Exception {
    Pebble pebble = closing(new Pebble(directory, false));
    pebble.breakDns("broken.example");
    clock.set(Instant.now());
    origin.on("/", page("home"));
    start(
        "hosts: broken.example",
        "sites: { news: { hosts: news.example, origin: '" + origin.url() + "' } }",
        "listen: 127.0.0.1:" + pebble.httpPort(),
        "tls: { listen: '127.0.0.1:%d', acme: { email: ops@news.example, directory: '%s', ca: '%s' } }"
            .formatted(RedisServer.freePort(), pebble.url(), pebble.ca()));
    eventually()
        .until(
            () ->
                inlay.node().certificates().stream()
                    .allMatch(each -> each.notAfter() > 0 || each.failures() > 0));

    Run check = Run.inlay("check", "-c", inlay.file());
    assertThat(check.out())
        .contains("ok    the certificate for news.example is valid until")
        .contains(
            "FAIL  no certificate for broken.example; the last order failed: validation failed")
        .contains("will connect to port 80")
        .doesNotContain("http://news.example/");
    assertThat(check.status()).isEqualTo(1);
    assertThat(pebble.orders()).isEqualTo(2);
    assertThat(Run.inlay("warm", "-c", inlay.file(), "http://news.example/").out())
        .contains("2 copies stored");
    assertThat(origin.last("/").header("X-Forwarded-Proto")).isEqualTo("https");
  }

  @ParameterizedTest
  @CsvSource({"30, ok .* is valid until", "10, warn .* expires at", "-1, FAIL .* expired at"})
  void aFileIsJudgedByItsTimeLeft(int days, String finding) throws Exception {
    Instant end = Instant.now().plus(Duration.ofDays(days));
    X509Bundle pair =
        new CertificateBuilder()
            .subject("CN=news.example")
            .notBefore(end.minus(Duration.ofDays(90)))
            .notAfter(end)
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    Files.writeString(
        directory.resolve("site.pem"), pair.getCertificatePEM() + pair.getPrivateKeyPEM());
    assertThat(check("hosts: news.example", "tls: { listen: 0, cert: site.pem }").out())
        .containsPattern(finding);
  }

  @Test
  void aCanonicalHostThatTheOriginSendsReadersAwayFromIsALoop() {
    origin.on("/", response(301, "", "Location: http://www.news.example/"));
    assertThat(
            check("hosts: [news.example, www.news.example]", "redirect: { host: news.example }")
                .out())
        .contains("the setting redirect sends readers back");
  }
}
