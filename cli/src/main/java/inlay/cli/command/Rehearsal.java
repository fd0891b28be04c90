package inlay.cli.command;

import inlay.cli.demo.SlowOrigin;
import inlay.proxy.node.Node;
import inlay.proxy.site.Settings;
import inlay.proxy.site.StateDirectory;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Starts a few nodes in turn, each of which serves a page twice on loopback. The launcher has Java
 * record the classes that this loads, and later starts map that archive instead of reading the jar.
 */
public final class Rehearsal {
  private static final String SETTINGS =
      """
      origin: http://${ORIGIN}
      # The origin is not Redis, but the attempt to connect loads the client's classes.
      redis: redis://${ORIGIN}
      state-dir: ${STATE}
      listen: 127.0.0.1:0
      admin: { listen: "127.0.0.1:0" }
      limits: { drain-timeout: 100ms }
      blocks:
        ferries: { source: origin, path: /, extract: "#ferries", selector: "#ferries" }
        odds: { source: pushed, params: [race] }
      """;

  private Rehearsal() {}

  public static void main(String[] arguments) throws IOException {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
    Main.commandLine().parseArgs("serve", "--listen", "127.0.0.1:0");
    JvmOptions.of("").flags();
    ReloadSignal.listen();
    try (var origin = new SlowOrigin(Clock.systemUTC(), Duration.ZERO);
        var scratch = new StateDirectory(Optional.empty())) {
      Path file = Files.writeString(scratch.path().resolve("inlay.yaml"), SETTINGS);
      Map<String, String> environment =
          Map.of("ORIGIN", origin.address(), "STATE", scratch.path().resolve("state").toString());
      Map<String, String> embedded = Map.of("redis", "");
      // The second node reads the page that the first left on disk.
      for (var overrides : List.of(embedded, embedded, Map.<String, String>of())) {
        try (var node =
            new Node(() -> Settings.read(file, environment, overrides), InstantSource.system())) {
          get(node.addresses().get(0), "/");
          get(node.addresses().get(0), "/");
          get(node.adminAddress(), "/metrics");
        }
      }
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
