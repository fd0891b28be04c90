package inlay.proxy.testing;

import static inlay.proxy.testing.RawOrigin.page;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * A second site on a test's node, kept busy with hits, misses, pushes and purges of everything. It
 * uses the paths, tag and block name that tests use most, and fails if it is ever given a page that
 * is not its own.
 */
final class BusySite implements AutoCloseable {
  static final String NAME = "neighbour";

  private static final String HOST = "Host: neighbour.example";
  private static final String BEARER = "Authorization: Bearer neighbours-token";
  private static final String[] PATHS = {"/", "/a", "/b", "/story"};
  private static final long PAUSE_MILLIS = 10;
  private static final int ROUNDS_PER_PURGE = 16;

  private final RawOrigin origin = new RawOrigin();
  private CountDownLatch stop = new CountDownLatch(0);
  private CompletableFuture<Void> running = CompletableFuture.completedFuture(null);

  BusySite() {
    origin.otherwise(
        seen ->
            page(
                NAME + seen.target() + "<live-block name=odds match=7></live-block>",
                "Surrogate-Key: post-7"));
  }

  String settings() {
    return "sites: { %s: { hosts: [neighbour.example], origin: '%s', token: neighbours-token,"
            .formatted(NAME, origin.url())
        + " access-log: { path: /dev/null }, redirect: { https: false }, blocks: { odds: { source: pushed, params: [match] } } } }";
  }

  /** Returns with the first round done, so that its one connection is open. */
  void start(int port, int adminPort) {
    var stopped = new CountDownLatch(1);
    stop = stopped;
    var reader = new Wire(port);
    var admin = new Wire(adminPort);
    read(reader, "/");
    running =
        CompletableFuture.runAsync(
            () -> {
              try (reader;
                  admin) {
                for (int round = 0; !stopped.await(PAUSE_MILLIS, TimeUnit.MILLISECONDS); round++) {
                  work(reader, admin, round);
                }
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            },
            task -> new Thread(task, NAME).start());
  }

  private static void work(Wire reader, Wire admin, int round) {
    read(reader, round % 5 == 0 ? "/crawled/" + round : PATHS[round % PATHS.length]);
    if (round % ROUNDS_PER_PURGE == 0) {
      change(admin, "PUT", "/blocks/odds?match=7", NAME + round);
      change(admin, "POST", "/purge", "{\"all\":true,\"tags\":[\"post-7\"]}");
    }
  }

  private static void read(Wire reader, String path) {
    assertThat(reader.get(path, HOST).read().text()).contains(NAME + path);
  }

  /** 503 is right while a test has stopped the Redis that both sites use. */
  private static void change(Wire admin, String method, String target, String body) {
    Answer answer = admin.request(method, target, body.getBytes(UTF_8), BEARER).read();
    assertThat(answer.status()).as(answer.text()).isIn(200, 503);
  }

  /** Throws what went wrong meanwhile. */
  void stop() {
    stop.countDown();
    running.join();
  }

  @Override
  public void close() {
    origin.close();
  }
}
