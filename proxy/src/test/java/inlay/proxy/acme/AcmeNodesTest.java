package inlay.proxy.acme;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.TestNode.HOST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Several nodes, one Redis and one Pebble. */
class AcmeNodesTest extends AcmeScenario {
  private static final String HOSTS = "hosts: [news.example]";

  private RedisServer redis;

  @BeforeEach
  void startRedis() throws Exception {
    redis = closing(RedisServer.start());
  }

  private String redis() {
    return "redis: " + redis.url();
  }

  /** Lets the nodes' wait after an empty Redis pass. */
  private String awaitFirst(TestNode node) {
    eventually()
        .pollInterval(Duration.ofMillis(100))
        .until(
            () -> {
              clock.advance(Duration.ofSeconds(1));
              return pebble.orders() > 0;
            });
    return awaitOtherThan("", node, HOST);
  }

  @Test
  void twoNodesGetOneCertificateAndRenewItUnderLoad() throws Exception {
    List<TestNode> nodes =
        List.of(start(redis(), HOSTS, acme(), reached()), start(redis(), HOSTS, acme()));
    String first = awaitFirst(nodes.get(0));
    assertThat(awaitOtherThan("", nodes.get(1), HOST)).isEqualTo(first);
    assertThat(pebble.orders()).isEqualTo(1);

    ExecutorService threads = Executors.newCachedThreadPool();
    closing(threads::shutdownNow);
    var renewed = new AtomicBoolean();
    var started = new CountDownLatch(4);
    List<Future<Set<String>>> readers =
        Stream.concat(nodes.stream(), nodes.stream())
            .map(node -> threads.submit(() -> read(node, started, renewed)))
            .toList();
    eventually().until(() -> started.getCount() == 0);
    clock.advance(Duration.ofDays(61));
    String second = awaitOtherThan(first, nodes.get(0), HOST);
    assertThat(awaitOtherThan(first, nodes.get(1), HOST)).isEqualTo(second);
    renewed.set(true);

    for (Future<Set<String>> reader : readers) {
      assertThat(reader.get()).containsExactlyInAnyOrder(first, second);
    }
    assertThat(pebble.orders()).isEqualTo(2);
    assertThat(pebble.accounts()).isEqualTo(1);
  }

  /** Asks over one lasting connection and over new ones in turn, and fails with any request. */
  private Set<String> read(TestNode node, CountDownLatch started, AtomicBoolean renewed)
      throws IOException {
    Set<String> serials = new HashSet<>();
    try (var lasting = new Wire(connect(node, HOST))) {
      for (boolean last = false; !last; ) {
        last = renewed.get();
        assertThat(lasting.get("/").read().text()).contains("home");
        try (SSLSocket socket = connect(node, HOST)) {
          assertThat(new Wire(socket).get("/").read().text()).contains("home");
          if (serials.add(serial(socket))) {
            started.countDown();
          }
        }
      }
    }
    return serials;
  }

  @Test
  void aCertificateOutlastsRedisAndReachesLaterNodesWithNoNewOrder() throws Exception {
    // The node that Pebble reaches has neither ACME nor the host, and answers all the same.
    start(redis(), "hosts: [other.example]", reached());
    TestNode first = start(redis(), HOSTS, acme());
    String serial = awaitFirst(first);

    eventually().until(() -> redis.cli("KEYS", "*acme:lease").isEmpty());
    String stored = redis.cli("GET", redis.cli("KEYS", "*acme:*:news.example"));
    assertThat(stored).hasSizeGreaterThan(1_000).doesNotContain("PRIVATE KEY", "CERTIFICATE");
    assertThat(redis.cli("GET", redis.cli("KEYS", "*acme:*:account*")))
        .isNotEmpty()
        .doesNotContain("privateKey");
    assertThat(serial(start(redis(), HOSTS, acme()), HOST))
        .as("from its first handshake")
        .isEqualTo(serial);

    redis.cli("FLUSHALL");
    assertThat(awaitOtherThan("", start(redis(), HOSTS, acme()), HOST)).isEqualTo(serial);

    redis.kill();
    first.restart();
    assertThat(serial(first, HOST)).isEqualTo(serial);
    TestNode late = start(redis(), HOSTS, acme());
    assertThat(status(late, HOST).problem()).contains("waiting for Redis");
    redis.restart();
    eventually()
        .pollInterval(Duration.ofMillis(100))
        .untilAsserted(() -> assertThat(serial(late, HOST)).isEqualTo(serial));
    assertThat(pebble.orders()).isEqualTo(1);
  }

  @Test
  void withoutRedisOnlyACertificateThatIsAboutToExpireIsRenewed() throws Exception {
    start(redis(), HOSTS, acme(), reached());
    String first = awaitFirst(inlay);
    redis.kill();

    clock.advance(Duration.ofDays(61));
    eventually().until(() -> status(inlay, HOST).problem().contains("waiting for Redis"));
    assertThat(pebble.orders()).isEqualTo(1);

    clock.advance(Duration.ofDays(15));
    awaitOtherThan(first, inlay, HOST);
    assertThat(pebble.orders()).isEqualTo(2);
  }

  @Test
  void aNodeWhoseTokenIsItsOwnDoesNotStartWithoutASecret() {
    assertThatThrownBy(() -> start(redis(), HOSTS, acme(), "admin: { listen: '127.0.0.1:0' }"))
        .hasMessageContaining("needs tls.acme.secret or admin.token");
  }
}
