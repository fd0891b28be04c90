package inlay.proxy.testing;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** A test with a raw origin, a clock that it moves by hand, and nodes that are stopped after it. */
public abstract class Scenario {
  protected final RawOrigin origin = new RawOrigin();
  protected final TestClock clock = new TestClock();
  protected TestNode inlay;
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  /**
   * Starts a node before the origin with these further lines of YAML; the first becomes {@code
   * inlay}. In the package {@code scenario}, the node also serves a {@link BusySite}.
   */
  protected TestNode start(String... lines) {
    boolean isScenario = getClass().getPackageName().endsWith(".scenario");
    return isScenario ? keep(TestNode.startWithNeighbour(yaml(lines), clock)) : startAlone(lines);
  }

  /**
   * For a test of what is the whole node's, such as its limits on connections, or of its own sites.
   */
  protected TestNode startAlone(String... lines) {
    return keep(TestNode.start(yaml(lines), clock));
  }

  private String yaml(String... lines) {
    return "origin: " + origin.url() + "\n" + String.join("\n", lines);
  }

  private TestNode keep(TestNode node) {
    closing(node);
    inlay = inlay == null ? node : inlay;
    return node;
  }

  protected <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  /** Sends requests side by side, and returns once the node has taken them all up. */
  protected List<CompletableFuture<Answer>> readers(int count, String target, String... headers) {
    List<CompletableFuture<Answer>> answers =
        IntStream.range(0, count).mapToObj(i -> inlay.getLater(target, headers)).toList();
    inlay.awaitWaiters();
    return answers;
  }

  @AfterEach
  void stopEverything() throws Exception {
    origin.close();
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }
}
