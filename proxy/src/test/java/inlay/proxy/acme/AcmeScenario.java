package inlay.proxy.acme;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.server.CertificateStatus;
import inlay.proxy.testing.Pebble;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * Nodes that get their certificates from a Pebble. Its time is real, so the clock starts at now.
 */
abstract class AcmeScenario extends Scenario {
  @TempDir protected static Path directory;

  /** Its keys take seconds to make, so a class's tests share it. */
  private static Pebble shared;

  protected Pebble pebble;

  @BeforeAll
  static void startPebble() throws Exception {
    shared = new Pebble(directory, false);
  }

  @AfterAll
  static void stopPebble() {
    shared.close();
  }

  @BeforeEach
  void usePebble() throws Exception {
    pebble = shared;
    pebble.reset();
    clock.set(Instant.now());
    origin.on("/", page("home", "Cache-Control: max-age=3600"));
  }

  /** The node that Pebble reaches. */
  protected String reached() {
    return "listen: 127.0.0.1:" + pebble.httpPort();
  }

  protected String acme(String directoryUrl, String more) {
    return "tls: { listen: '127.0.0.1:0', acme: { email: ops@news.example, directory: '%s', ca: '%s', %s } }"
        .formatted(directoryUrl, pebble.ca(), more);
  }

  protected String acme() {
    return acme(pebble.url(), "");
  }

  protected void reload(TestNode node, String... lines) {
    node.write("origin: " + origin.url() + "\n" + String.join("\n", lines));
    assertThat(node.node().reload()).isEmpty();
  }

  /** A connection that checks the chain and the name as a browser does, with a full handshake. */
  protected SSLSocket connect(TestNode node, String host) throws IOException {
    var plain = new Socket(InetAddress.getLoopbackAddress(), node.tlsPort());
    var socket =
        (SSLSocket)
            pebble.trusting().getSocketFactory().createSocket(plain, host, node.tlsPort(), true);
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    socket.setSSLParameters(parameters);
    socket.getSession().invalidate();
    return socket;
  }

  /** The serial number of the valid certificate that the node serves for the host; or empty. */
  protected String serial(TestNode node, String host) {
    try (SSLSocket socket = connect(node, host)) {
      return serial(socket);
    } catch (IOException none) {
      return "";
    }
  }

  protected static String serial(SSLSocket socket) throws IOException {
    return ((X509Certificate) socket.getSession().getPeerCertificates()[0])
        .getSerialNumber()
        .toString(16);
  }

  protected String awaitOtherThan(String old, TestNode node, String host) {
    return eventually()
        .pollInterval(Duration.ofMillis(100))
        .until(() -> serial(node, host), now -> !now.isEmpty() && !now.equals(old));
  }

  protected static CertificateStatus status(TestNode node, String host) {
    return node.node().certificates().stream()
        .filter(each -> each.name().equals(host))
        .findFirst()
        .orElseThrow();
  }

  protected static CertificateStatus awaitFailures(int count, TestNode node, String host) {
    return eventually().until(() -> status(node, host), status -> status.failures() == count);
  }
}
