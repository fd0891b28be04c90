package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.THEN_CLOSE;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.response;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Pki;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How an exchange with the origin ends, and that its connection is then let go. */
class OriginEndingsTest extends Scenario {
  @ParameterizedTest
  @CsvSource({"true,200", "false,502"})
  void overTlsABodyOfNoStatedLengthIsWholeOnlyAfterTheClosingAlert(
      boolean alert, int status, @TempDir Path directory) throws Exception {
    var pki = new Pki();
    var tls = SSLContext.getInstance("TLS");
    tls.init(pki.issue("localhost").toKeyManagerFactory().getKeyManagers(), null, null);
    ServerSocket server = closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    TestNode node =
        closing(
            TestNode.start(
                "origin: https://localhost:%d\nupstream: { ca: %s }"
                    .formatted(server.getLocalPort(), pki.writeAuthority(directory))));

    var answer = node.getLater("/");
    Socket plain = closing(server.accept());
    var wire = new Wire(tls.getSocketFactory().createSocket(plain, null, false));
    for (String line = wire.line(); !line.isEmpty(); ) {
      line = wire.line();
    }
    wire.write("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + html("story"));
    (alert ? wire.socket() : plain).shutdownOutput();

    assertThat(answer.get(30, SECONDS).status()).isEqualTo(status);
  }

  @Test
  void aHealthCheckThatIsAnsweredTooLateLetsGoOfItsConnection() throws Exception {
    var probes = new AtomicInteger();
    var givenUp = new CountDownLatch(1);
    var rest = new CompletableFuture<byte[]>();
    origin.on(
        "/health",
        request -> {
          if (probes.getAndIncrement() > 0) {
            givenUp.countDown();
            return response(200, "fine") + THEN_CLOSE;
          }
          givenUp.await();
          rest.complete(
              request.wire().write("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nla").rest());
          return null;
        });
    start("upstream: { health-path: /health, health-every: 100ms }");
    assertThat(rest.get(25, SECONDS)).isEmpty();
  }
}
