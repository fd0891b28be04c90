package inlay.cli.demo;

import inlay.cli.client.AdminClient;
import inlay.proxy.config.BadSettings;
import inlay.proxy.config.Units;
import inlay.proxy.node.Node;
import inlay.proxy.site.OpenResources;
import inlay.proxy.site.Settings;
import inlay.proxy.site.StateDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** A real node in front of the demo's origin. Its files are deleted when it stops. */
public final class Demo implements AutoCloseable {

  /** Slow enough to feel, and inside the second that a block's first reader waits. */
  public static final Duration DELAY = Duration.ofMillis(800);

  private final OpenResources open = new OpenResources();
  private final StateDirectory scratch = open.add(new StateDirectory(Optional.empty()));
  private final Node node;
  private final TrafficSimulator traffic;

  /**
   * Starts with the stories published and the first prices in, but with nothing moving until {@link
   * #simulate}.
   *
   * @param moreSettings YAML with top-level keys that the demo does not set itself
   * @param delay how long the origin takes over a page
   */
  public Demo(String listen, String adminListen, String moreSettings, Duration delay, Clock clock)
      throws IOException, InterruptedException {
    try {
      var origin = open.add(new SlowOrigin(clock, delay));
      Path file = Files.writeString(settingsFile(), Templates.text("inlay.yaml") + moreSettings);
      Map<String, String> environment =
          Map.of(
              "DEMO_ZONE",
              clock.getZone().getId(),
              "DEMO_ADDRESS",
              address(listen),
              "DEMO_ORIGIN",
              origin.address());
      Map<String, String> overrides = Map.of("listen", listen, "admin.listen", adminListen);
      node = open.add(new Node(() -> Settings.read(file, environment, overrides), clock));
      var admin = new AdminClient(node.settings(), node.adminAddress());
      traffic = open.add(new TrafficSimulator(url(), admin, clock));
    } catch (IOException | InterruptedException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private static String address(String listen) {
    try {
      return Units.listenAddress(listen).getAddress().getHostAddress();
    } catch (IllegalArgumentException e) {
      throw new BadSettings("--listen: " + e.getMessage());
    }
  }

  /** Starts the simulated readers, editors and prices. */
  public void simulate() {
    traffic.start();
  }

  public Node node() {
    return node;
  }

  public String url() {
    return AdminClient.url(node.addresses().get(0));
  }

  public String adminUrl() {
    return AdminClient.url(node.adminAddress());
  }

  public Path settingsFile() {
    return scratch.path().resolve("inlay.yaml");
  }

  @Override
  public void close() {
    open.close();
  }
}
