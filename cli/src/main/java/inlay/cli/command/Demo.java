package inlay.cli.command;

import inlay.cli.demo.SlowOrigin;
import inlay.cli.demo.TrafficSimulator;
import inlay.proxy.config.BadSettings;
import inlay.proxy.config.Units;
import inlay.proxy.node.Node;
import inlay.proxy.site.Settings;
import inlay.proxy.site.StateDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;

/**
 * A real node before the demo's slow origin, with all its files in a directory that goes when it
 * stops.
 */
public final class Demo implements AutoCloseable {
  private static final String FREE_PORT = "127.0.0.1:0";

  /** Slow enough to feel, and inside the second that a block's first reader waits. */
  static final Duration DELAY = Duration.ofMillis(800);

  private final Deque<Runnable> stops = new ArrayDeque<>();
  private final StateDirectory scratch = new StateDirectory(Optional.empty());
  private final Node node;
  private final TrafficSimulator town;

  /**
   * Starts with the stories published and the first prices in, but with nothing moving until {@link
   * #simulate}.
   *
   * @param moreSettings YAML with top-level keys that the demo does not set itself
   * @param delay how long the origin takes over a page
   */
  public Demo(String listen, String adminListen, String moreSettings, Duration delay, Clock clock)
      throws IOException, InterruptedException {
    boolean started = false;
    try {
      var origin = new SlowOrigin(clock, delay);
      stops.push(origin::close);
      Path file = Files.writeString(settingsFile(), SlowOrigin.settings() + moreSettings);
      Map<String, String> environment =
          Map.of("DEMO_ZONE", clock.getZone().getId(), "DEMO_ADDRESS", address(listen));
      Map<String, String> overrides =
          Map.of(
              "origin",
              origin.url(),
              "listen",
              listen,
              "admin.listen",
              adminListen,
              "pages.memory",
              "32MB");
      node = new Node(() -> Settings.read(file, environment, overrides), clock);
      stops.push(node::close);
      town = new TrafficSimulator(url(), adminUrl(), node.token(), clock);
      stops.push(town::close);
      started = true;
    } finally {
      if (!started) {
        close();
      }
    }
  }

  /** The whole demo, moving, on free ports. */
  public static Demo onFreePorts(String moreSettings) throws IOException, InterruptedException {
    var demo = new Demo(FREE_PORT, FREE_PORT, moreSettings, DELAY, Clock.systemUTC());
    demo.simulate();
    return demo;
  }

  private static String address(String listen) {
    try {
      return Units.listenAddress(listen).getAddress().getHostAddress();
    } catch (IllegalArgumentException e) {
      throw new BadSettings("--listen: " + e.getMessage());
    }
  }

  /** Sets the simulated readers, editors and prices going. */
  public void simulate() {
    town.wake();
  }

  public Node node() {
    return node;
  }

  public String url() {
    return AdminClient.url("http", node.addresses().get(0));
  }

  public String adminUrl() {
    return AdminClient.url("http", node.adminAddress());
  }

  Path settingsFile() {
    return scratch.path().resolve("inlay.yaml");
  }

  @Override
  public void close() throws IOException {
    while (!stops.isEmpty()) {
      stops.pop().run();
    }
    scratch.close();
  }
}
