package inlay.proxy.testing;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.metrics.SiteSnapshot;
import inlay.proxy.node.Node;
import inlay.proxy.site.Settings;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * A real node on free ports, in the test's own process. The YAML needs only {@code origin}; the
 * listeners, the token and the state directory are filled in where it lacks them. Requests go to
 * {@link #HOST} unless they name another.
 */
public final class TestNode implements AutoCloseable {
  public static final String HOST = "news.example";
  public static final String TOKEN = "test-token";
  public static final String BEARER = "Authorization: Bearer " + TOKEN;

  private final Path directory;
  private final InstantSource clock;
  private final Queue<CompletableFuture<Answer>> inBackground = new ConcurrentLinkedQueue<>();
  private final Optional<BusySite> neighbour;
  private Node node;

  private TestNode(String yaml, InstantSource clock, Optional<BusySite> neighbour) {
    this.neighbour = neighbour;
    this.clock = clock;
    try {
      directory = Files.createTempDirectory("inlay-test");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    write(yaml);
    open();
  }

  public static TestNode start(String yaml) {
    return start(yaml, InstantSource.system());
  }

  public static TestNode start(String yaml, InstantSource clock) {
    return new TestNode(yaml, clock, Optional.empty());
  }

  /** As {@link #start}, with a {@link BusySite} beside the test's own. */
  static TestNode startWithNeighbour(String yaml, InstantSource clock) {
    return new TestNode(yaml, clock, Optional.of(new BusySite()));
  }

  private void open() {
    try {
      node = new Node(() -> Settings.read(file(), Map.of(), Map.of()), clock);
      neighbour.ifPresent(site -> site.start(port(), adminPort()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Replaces the settings file, without reloading. */
  public void write(String yaml) {
    var text = new StringBuilder(yaml + "\n");
    for (String line :
        List.of(
            "listen: 127.0.0.1:0",
            "admin: { listen: \"127.0.0.1:0\", token: " + TOKEN + " }",
            "state-dir: state",
            "limits: { drain-timeout: 200ms }")) {
      if (yaml.lines()
          .noneMatch(given -> given.startsWith(line.substring(0, line.indexOf(':') + 1)))) {
        text.append(line).append('\n');
      }
    }
    neighbour.ifPresent(site -> text.append(site.settings()).append('\n'));
    try {
      Files.writeString(file(), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Stops, then starts with the same settings and state directory; free ports are picked anew. */
  public void restart() {
    restart(() -> {});
  }

  public void restart(Runnable whileStopped) {
    stop();
    whileStopped.run();
    open();
  }

  /** Stops the node, and keeps its files. */
  public void stop() {
    try {
      neighbour.ifPresent(BusySite::stop);
    } finally {
      node.close();
    }
  }

  public Path file() {
    return directory.resolve("inlay.yaml");
  }

  public Node node() {
    return node;
  }

  public int port() {
    return node.addresses().get(0).getPort();
  }

  public int tlsPort() {
    return node.addresses().get(1).getPort();
  }

  public int adminPort() {
    return node.adminAddress().getPort();
  }

  public String url() {
    return "http://127.0.0.1:" + port();
  }

  public String adminUrl() {
    return "http://127.0.0.1:" + adminPort();
  }

  public Wire connect() {
    return new Wire(port());
  }

  /** Headers are whole lines, such as {@code "Cookie: a=b"}. */
  public Answer get(String target, String... headers) {
    return send("GET", target, null, headers);
  }

  /** Sends the request now, and reads the answer in the background. */
  public CompletableFuture<Answer> getLater(String target, String... headers) {
    Wire wire = connect().get(target, headers);
    CompletableFuture<Answer> answer =
        CompletableFuture.supplyAsync(
            () -> {
              try (wire) {
                return wire.read();
              }
            },
            task -> new Thread(task).start());
    inBackground.add(answer);
    return answer;
  }

  public SiteSnapshot snapshot() {
    return node.site().config().snapshot();
  }

  /**
   * Returns once each request from {@link #getLater} has been answered or is waiting in the node.
   */
  public void awaitWaiters() {
    eventually()
        .until(
            () -> {
              inBackground.removeIf(CompletableFuture::isDone);
              return snapshot().clients().waiting() >= inBackground.size();
            });
  }

  /** Returns once the node has this many connections from readers. */
  public void awaitConnections(int count) {
    eventually()
        .until(() -> snapshot().clients().connections() == count + neighbour.stream().count());
  }

  /** Returns once no request to the origin is under way. */
  public void awaitIdleOrigin() {
    eventually().until(() -> snapshot().queue().running() == 0);
  }

  public Answer send(String method, String target, String body, String... headers) {
    return exchange(port(), method, target, body, headers);
  }

  /** Calls the admin port with the token. */
  public Answer admin(String method, String target, String body, String... headers) {
    return exchange(
        adminPort(),
        method,
        target,
        body,
        Stream.concat(Stream.of(BEARER), Stream.of(headers)).toArray(String[]::new));
  }

  /** Posts a purge, which must succeed. Single quotes in the JSON stand for double ones. */
  public void purge(String json) {
    Answer answer = admin("POST", "/purge", json.replace('\'', '"'));
    assertThat(answer.status()).as(answer.text()).isEqualTo(200);
  }

  private static Answer exchange(
      int port, String method, String target, String body, String... headers) {
    try (Wire wire =
        new Wire(port)
            .request(method, target, body == null ? null : body.getBytes(UTF_8), headers)) {
      return method.equals("HEAD") ? wire.readHead() : wire.read();
    }
  }

  @Override
  public void close() {
    stop();
    neighbour.ifPresent(BusySite::close);
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
