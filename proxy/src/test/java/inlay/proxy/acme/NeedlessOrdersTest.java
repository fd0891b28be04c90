package inlay.proxy.acme;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import inlay.proxy.server.CertificateStatus;
import inlay.proxy.testing.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Let's Encrypt issues five certificates a week for a name, so no mishap may waste one. */
class NeedlessOrdersTest extends Scenario {
  private static final String HOSTS = "hosts: [news.example]";

  private StubAuthority authority;

  @BeforeEach
  void startAuthority() throws Exception {
    authority = closing(new StubAuthority());
    clock.set(Instant.now());
  }

  private CertificateStatus status() {
    return inlay.node().certificates().get(0);
  }

  private CertificateStatus awaitOutcome() {
    return eventually().until(this::status, now -> now.notAfter() > 0 || now.failures() > 0);
  }

  private void reload(String... lines) {
    inlay.write("origin: " + origin.url() + "\n" + String.join("\n", lines));
    assertThat(inlay.node().reload()).isEmpty();
  }

  private Path stored(String prefix) throws IOException {
    try (Stream<Path> files = Files.walk(inlay.file().resolveSibling("state/acme"))) {
      return files
          .filter(file -> file.getFileName().toString().startsWith(prefix))
          .findFirst()
          .orElseThrow();
    }
  }

  @Test
  void aClockBehindTheAuthoritysDoesNotLengthenItsRetryAfter() {
    authority.ahead = Duration.ofMinutes(10);
    start(HOSTS, authority.tls());

    assertThat(awaitOutcome().problem()).isEmpty();
  }

  @Test
  void oneFailedRequestDoesNotThrowAnOrderAway() {
    authority.failOnce.add("/order");
    authority.failOnce.add("/finalize");
    authority.failOnce.add("/certificate");
    start(HOSTS, authority.tls());

    assertThat(awaitOutcome().problem()).isEmpty();
    assertThat(authority.failOnce).isEmpty();
    assertThat(authority.orders()).isEqualTo(1);
  }

  @Test
  void aCertificateIsKeptThroughATrialOfAnotherAuthority() throws Exception {
    StubAuthority staging = closing(new StubAuthority());
    start(HOSTS, authority.tls());
    CertificateStatus first = awaitOutcome();

    var held = staging.server.hold("/new-order");
    reload(HOSTS, staging.tls());
    inlay.restart();
    assertThat(status().notAfter()).as("until the new one comes").isEqualTo(first.notAfter());
    held.countDown();
    clock.advance(Duration.ofMinutes(1));
    eventually().until(() -> status().nextOrder() >= first.nextOrder());

    reload(HOSTS, authority.tls());
    assertThat(status()).isEqualTo(first);
  }

  @Test
  void aCertificateThatComesAfterAReloadDroppedItsHostIsKept() throws Exception {
    var held = authority.server.hold("/certificate");
    start(HOSTS, authority.tls());
    authority.server.awaitFetches("/certificate", 1);
    reload("hosts: [a.example]", authority.tls().replace("email", "except: a.example, email"));
    held.countDown();
    eventually().until(() -> Files.readString(stored("news.example")).contains("PRIVATE KEY"));

    reload(HOSTS, authority.tls());
    assertThat(status().notAfter()).isPositive();
  }

  /** A link to itself stands in for another user's file, which a test run by root could read. */
  @Test
  void aFileThatCannotBeReadIsNeitherReplacedNorOrderedAgain() throws Exception {
    start(HOSTS, authority.tls());
    CertificateStatus first = awaitOutcome();
    Path file = stored("news.example");
    Path aside = inlay.file().resolveSibling("aside");

    inlay.restart(
        () ->
            assertDoesNotThrow(
                () -> {
                  Files.move(file, aside);
                  Files.createSymbolicLink(file, file);
                }));
    assertThat(awaitOutcome().problem()).contains("cannot read", "news.example.json");
    Files.move(aside, file, StandardCopyOption.ATOMIC_MOVE);

    eventually().until(() -> status().equals(first));
    assertThat(authority.orders()).isEqualTo(1);
  }

  @Test
  void nothingIsOrderedThatCouldNotBeSaved() throws Exception {
    start("hosts: [a.example]", authority.tls().replace("email", "except: a.example, email"));
    Path inTheWay = inlay.file().resolveSibling("state/acme");
    Files.createSymbolicLink(inTheWay, inTheWay.resolveSibling("nowhere"));

    reload(HOSTS, authority.tls());
    assertThat(awaitOutcome().problem()).contains("cannot write");
    assertThat(authority.server.connections()).isZero();

    Files.delete(inTheWay);
    clock.advance(Duration.ofMinutes(1));
    eventually().until(() -> status().notAfter() > 0);
  }

  @Test
  void aDamagedAccountKeyIsReplacedAndANewEmailIsSent() throws Exception {
    start(HOSTS, authority.tls());
    awaitOutcome();
    Path key = stored("account");
    Files.writeString(key, Files.readString(key).replace(": \"M", ": \"A"));
    inlay.restart();
    reload(HOSTS, authority.tls("desk@news.example"));

    clock.advance(Duration.ofDays(61));
    eventually().until(() -> authority.orders() == 2 || status().failures() > 0);
    assertThat(status().problem()).isEmpty();
    assertThat(authority.contacts).isEqualTo("[\"mailto:desk@news.example\"]");
  }
}
