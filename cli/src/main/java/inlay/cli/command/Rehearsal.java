package inlay.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import inlay.proxy.node.Node;
import inlay.proxy.site.Settings;
import inlay.proxy.site.StateDirectory;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Starts a node, serves a miss and a hit, and stops, all on loopback. The launcher has Java record
 * the classes that this loads, and later starts map that archive instead of reading the jar.
 */
public final class Rehearsal {
  private static final String SETTINGS =
      """
      origin: http://${STUB}
      # The stub is not Redis, but the attempt to connect loads the client's classes.
      redis: redis://${STUB}
      listen: 127.0.0.1:0
      admin: { listen: "127.0.0.1:0" }
      limits: { drain-timeout: 100ms }
      blocks:
        news: { source: origin, path: /, extract: "#news", selector: "#news" }
        odds: { source: pushed }
      """;
  private static final byte[] PAGE =
      "<html><body><p id=news>News</p><live-block name=odds></live-block></body></html>"
          .getBytes(UTF_8);

  private Rehearsal() {}

  public static void main(String[] arguments) throws IOException {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
    Main.commandLine().parseArgs("serve", "--listen", "127.0.0.1:0");
    JvmOptions.of("").flags();
    Signals.on("HUP", () -> {});
    var stub = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    stub.createContext("/", Rehearsal::answer);
    stub.start();
    try (var scratch = new StateDirectory(Optional.empty())) {
      Path file = Files.writeString(scratch.path().resolve("inlay.yaml"), SETTINGS);
      Map<String, String> environment =
          Map.of("STUB", NetUtil.toSocketAddressString(stub.getAddress()));
      for (var overrides : List.of(Map.of("redis", ""), Map.<String, String>of())) {
        try (var node =
            new Node(() -> Settings.read(file, environment, overrides), InstantSource.system())) {
          get(node.addresses().get(0), "/");
          get(node.addresses().get(0), "/");
          get(node.adminAddress(), "/metrics");
        }
      }
    } finally {
      stub.stop(0);
    }
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getResponseHeaders().set("Content-Type", "text/html; charset=utf-8");
      exchange.sendResponseHeaders(200, PAGE.length);
      exchange.getResponseBody().write(PAGE);
    }
  }

  private static void get(InetSocketAddress address, String path) throws IOException {
    URLConnection call =
        URI.create("http://127.0.0.1:" + address.getPort() + path)
            .toURL()
            .openConnection(Proxy.NO_PROXY);
    call.setReadTimeout(30_000);
    call.setRequestProperty("Accept-Encoding", "gzip, br, zstd");
    try (InputStream body = call.getInputStream()) {
      body.readAllBytes();
    }
  }
}
