package inlay.cli.install;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.TestNode.HOST;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Pebble;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Only an order loads the jar's libraries for keys and certificate requests. */
class AcmeFromJarTest {
  @Test
  void theLauncherGetsACertificateAndServesIt(@TempDir Path home) throws Exception {
    Shell.jar(home);
    int tlsPort = RedisServer.freePort();
    try (var origin = new RawOrigin();
        var pebble = new Pebble(home, false)) {
      origin.on("/", RawOrigin.page("home"));
      Files.writeString(
          home.resolve("inlay.yaml"),
          """
          origin: %s
          hosts: [%s]
          listen: 127.0.0.1:%d
          admin: { listen: '127.0.0.1:0' }
          tls:
            listen: 127.0.0.1:%d
            acme: { email: ops@news.example, directory: '%s', ca: '%s' }
          """
              .formatted(
                  origin.url(), HOST, pebble.httpPort(), tlsPort, pebble.url(), pebble.ca()));
      Shell shell = new Shell(home).with("INLAY_CACHE_DIR", "/dev/null/none");
      SSLSocketFactory browser = pebble.trusting().getSocketFactory();

      try (Shell.Job node = shell.start("exec bin/inlay serve --config ~/inlay.yaml").serving()) {
        eventually()
            .pollInterval(Duration.ofMillis(100))
            .ignoreExceptions()
            .untilAsserted(() -> assertThat(frontPage(browser, tlsPort)).contains("home"));
        assertThat(node.err()).doesNotContain("ERROR");
      }
      assertThat(pebble.orders()).isOne();
    }
  }

  private static String frontPage(SSLSocketFactory browser, int port) throws IOException {
    try (var plain = new Socket(InetAddress.getLoopbackAddress(), port);
        var wire = new Wire(browser.createSocket(plain, HOST, port, true))) {
      return wire.get("/").read().text();
    }
  }
}
