package inlay.proxy.acme;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.TestNode.HOST;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import inlay.proxy.server.CertificateStatus;
import inlay.proxy.testing.Pebble;
import inlay.proxy.testing.Pki;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** One node without Redis, and a Pebble. */
class AcmeTest extends AcmeScenario {
  private static final String BROKEN = "broken.example";

  @Test
  void eachHostGetsItsOwnAndAFailingOneBacksOffAcrossRestarts() throws Exception {
    pebble.breakDns(BROKEN);
    String hosts = "hosts: [broken.example, news.example]";
    start(hosts, acme(), reached());
    String serial = awaitOtherThan("", inlay, HOST);
    CertificateStatus failing = awaitFailures(1, inlay, BROKEN);

    assertThat(failing.problem()).startsWith("validation failed").contains(BROKEN);
    assertThat(inlay.get("/").header("Location")).isEqualTo("https://news.example/");
    assertThat(inlay.get("/", "Host: " + BROKEN).text()).as("no https to go to").contains("home");
    assertThat(inlay.admin("GET", "/metrics", null).text())
        .contains("inlay_certificate_failures{name=\"broken.example\",source=\"acme\"} 1.0")
        .contains("inlay_certificate_failures{name=\"news.example\",source=\"acme\"} 0.0");
    assertThat(inlay.admin("GET", "/status.json", null).text()).contains("validation failed");
    try (Stream<Path> files = Files.walk(inlay.file().resolveSibling("state/acme"))) {
      assertThat(files.map(AcmeTest::permissions))
          .containsExactly("rwx------", "rwx------", "rw-------", "rw-------", "rw-------");
    }

    inlay.restart();
    assertThat(serial(inlay, HOST)).isEqualTo(serial);
    assertThat(status(inlay, BROKEN)).isEqualTo(failing);
    String sport = "sites: { sport: { hosts: [sport.example], origin: '" + origin.url() + "' } }";
    reload(inlay, hosts, acme(), reached(), sport);
    awaitOtherThan("", inlay, "sport.example");
    assertThat(pebble.orders()).isEqualTo(3);

    pebble.mendDns(BROKEN);
    clock.advance(Duration.ofMinutes(1));
    awaitOtherThan("", inlay, BROKEN);
    awaitFailures(0, inlay, BROKEN);

    pebble.breakDns(HOST);
    clock.advance(Duration.ofDays(61));
    awaitFailures(1, inlay, HOST);
    assertThat(serial(inlay, HOST)).as("after a failed renewal").isEqualTo(serial);
  }

  private static String permissions(Path file) {
    try {
      return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void anExternalAccountIsBoundAndFilesServeBesideAcme() throws Exception {
    pebble = closing(new Pebble(Files.createDirectory(directory.resolve("eab")), true));
    String hosts = "hosts: [news.example, a.files.example, 10.0.0.7]";
    String withFiles = "tls: { " + new Pki().write("*.files.example", directory) + ", ";
    String except = "except: 10.0.0.7, ";
    start(hosts, acme(pebble.url(), except).replace("tls: { ", withFiles), reached());
    assertThat(awaitFailures(1, inlay, HOST).problem()).contains("tls.acme.eab");

    String eab = "eab: { key-id: customer, hmac-key: " + Pebble.EAB_KEY + " }";
    reload(inlay, hosts, acme(pebble.url(), except + eab).replace("tls: { ", withFiles), reached());
    clock.advance(Duration.ofMinutes(1));
    awaitOtherThan("", inlay, HOST);

    assertThat(pebble.orders()).isEqualTo(1);
    assertThat(inlay.node().certificates())
        .extracting(CertificateStatus::source)
        .containsExactly("file", "acme");
    assertThat(inlay.get("/", "Host: a.files.example").status()).isEqualTo(301);
    assertThat(inlay.get("/", "Host: 10.0.0.7").status()).isEqualTo(200);

    String challenge = "/.well-known/acme-challenge/" + "t".repeat(43);
    origin.on(challenge, page("the origin's"));
    assertThat(inlay.get(challenge).text()).contains("the origin's");
    assertThat(inlay.get(challenge, "Host: stranger.example").status()).isEqualTo(421);
  }

  /** Pebble 2.4 has neither, so a stand-in serves its directory and adds them. */
  @Test
  void retryAfterAndRenewalInformationAreObeyed() throws Exception {
    var busy = new AtomicBoolean(true);
    var window = new AtomicReference<>(clock.instant().plus(Duration.ofDays(40)));
    HttpServer front =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    String url = "http://127.0.0.1:" + front.getAddress().getPort();
    String json =
        pebble.directoryJson().replaceFirst("\\{", "{\"renewalInfo\": \"" + url + "/ari\",");
    front.createContext(
        "/dir", call -> reply(call, busy.get() ? 503 : 200, busy.get() ? "at lunch" : json));
    front.createContext(
        "/ari",
        call ->
            reply(
                call,
                200,
                "{\"suggestedWindow\": {\"start\": \"%s\", \"end\": \"%s\"}}"
                    .formatted(window.get(), window.get().plusSeconds(60))));
    front.start();
    closing(() -> front.stop(0));

    start("hosts: [news.example]", acme(url + "/dir", ""), reached());
    CertificateStatus refused = awaitFailures(1, inlay, HOST);
    assertThat(refused.problem()).isEqualTo("HTTP 503 at lunch");
    assertThat(Duration.ofMillis(refused.nextOrder() - clock.millis()))
        .isBetween(Duration.ofMinutes(110), Duration.ofMinutes(120));

    busy.set(false);
    clock.advance(Duration.ofHours(2));
    String first = awaitOtherThan("", inlay, HOST);
    eventually()
        .until(
            () ->
                Math.abs(status(inlay, HOST).nextOrder() - window.get().toEpochMilli()) <= 60_000);

    // As before a revocation.
    window.set(clock.instant());
    clock.advance(Duration.ofDays(1));
    awaitOtherThan(first, inlay, HOST);
    assertThat(pebble.orders()).isEqualTo(2);
  }

  private static void reply(HttpExchange call, int status, String body) throws IOException {
    try (call) {
      call.getResponseHeaders().set("Content-Type", "application/json");
      call.getResponseHeaders().set("Retry-After", "7200");
      call.sendResponseHeaders(status, body.length());
      call.getResponseBody().write(body.getBytes(UTF_8));
    }
  }
}
