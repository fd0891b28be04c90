package inlay.cli.state;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.cli.command.Main;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A node in a process of its own is killed, and another starts from its {@code state-dir}. */
class CrashTest extends StoredStateScenario {
  private final int port = RedisServer.freePort();
  private final int adminPort = RedisServer.freePort();
  @TempDir Path directory;
  private Process process;

  @Test
  void nothingAcknowledgedIsLostToAKill() throws IOException {
    serve("true");
    storePage("/purged", "Surrogate-Key: match-0");
    storePage("/kept");
    assertThat(admin("PUT", "/blocks/odds?match=0", "purged", "Surrogate-Key: match-0").status())
        .isEqualTo(200);
    Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();
    var writers =
        IntStream.rangeClosed(1, 4)
            .mapToObj(
                first ->
                    CompletableFuture.runAsync(
                        () -> writeUntilKilled(first, acknowledged),
                        task -> new Thread(task).start()))
            .toArray(CompletableFuture<?>[]::new);
    eventually().until(() -> acknowledged.size() >= 100);
    assertThat(admin("POST", "/purge", "{\"tags\":[\"match-0\"]}").status()).isEqualTo(200);
    killAndStartAgain();
    CompletableFuture.allOf(writers).exceptionally(killed -> null).join();

    for (int id : acknowledged) {
      assertThat(odds(id)).isEqualTo("price " + id);
      assertThat(push(inlay, id, "late", "Inlay-Version: 7")).isEqualTo(409);
      assertThat(story(id)).contains("Story " + id);
    }
    assertThat(odds(0)).isEqualTo("none");
    assertThat(inlay.get("/purged").text()).isEqualTo(html("new"));
    assertThat(inlay.get("/kept").text()).isEqualTo(html("old"));
  }

  /** A limit on the size of files stands for the full disk. */
  @Test
  void aFullStateDirectoryGivesErrorsAndLosesNothingAcknowledged() throws IOException {
    serve("ulimit -f 3500");
    storePage("/purged", "Surrogate-Key: post-1");
    int stored = 0;
    Answer answer;
    while ((answer = putStory(stored)).status() == 200) {
      stored++;
    }
    // Either the story or the purge of its lists is the first write that does not fit.
    assertThat(answer.status() + answer.text())
        .startsWith("503")
        .containsAnyOf("state.db", "state-dir cannot be written");
    do {
      answer = admin("POST", "/purge", "{\"tags\":[\"other\"]}");
    } while (answer.status() == 200);
    assertThat(answer.text()).contains("state-dir cannot be written").doesNotContain("Redis");
    // A push writes less than a purge, so it may fit in the room that is left.
    int pushed = 0;
    while ((answer = admin("PUT", "/blocks/odds?match=" + pushed, "5/2")).status() == 200) {
      pushed++;
    }
    assertThat(answer.status() + answer.text()).startsWith("503").contains("state.db");
    assertThat(admin("POST", "/purge", "{\"tags\":[\"post-1\"]}").status()).isEqualTo(503);
    assertThat(admin("GET", "/stories/0", "").status()).isEqualTo(200);
    assertThat(exchange(port, "GET", "/block?name=none", "").status()).isEqualTo(200);

    killAndStartAgain();
    assertThat(stored).isGreaterThan(10);
    IntStream.range(0, stored).forEach(id -> assertThat(story(id)).contains("Story " + id));
    IntStream.range(0, pushed).forEach(match -> assertThat(odds(match)).isEqualTo("5/2"));
    assertThat(inlay.get("/purged").text()).isEqualTo(html("new"));
  }

  private void writeUntilKilled(int first, Set<Integer> acknowledged) {
    for (int id = first; ; id += 4) {
      if (putStory(id).status() == 200
          && admin("PUT", "/blocks/odds?match=" + id, "price " + id, "Inlay-Version: 7").status()
              == 200) {
        acknowledged.add(id);
      }
    }
  }

  private Answer putStory(int id) {
    return admin(
        "PUT", "/stories/" + id, "{\"url\":\"/%d\",\"title\":\"Story %<d\"}".formatted(id));
  }

  /** Returns once the page is in the disk tier, and the origin has a newer one. */
  private void storePage(String path, String... headers) throws IOException {
    Path log = directory.resolve("state/pages.db-wal");
    long before = Files.size(log);
    origin.on(path, page("old", headers));
    exchange(port, "GET", path, "");
    eventually().until(() -> Files.size(log) > before);
    origin.on(path, page("new"));
  }

  private void serve(String shellFirst) throws IOException {
    Path settings =
        Files.writeString(
            directory.resolve("inlay.yaml"),
            """
            origin: %s
            listen: 127.0.0.1:%d
            admin: { listen: "127.0.0.1:%d", token: %s }
            state-dir: state
            %s"""
                .formatted(origin.url(), port, adminPort, TestNode.TOKEN, BLOCKS));
    Path output = directory.resolve("output");
    process =
        new ProcessBuilder(
                "bash",
                "-c",
                shellFirst + " && exec \"$@\"",
                "bash",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + directory,
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "serve",
                "--config",
                settings.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    closing(() -> process.destroyForcibly().waitFor());
    eventually().until(() -> Files.readString(output).contains("is serving") || !process.isAlive());
    assertThat(output).content().contains("is serving");
  }

  private void killAndStartAgain() {
    process.destroyForcibly().onExit().join();
    clock.set(Instant.now());
    start(BLOCKS, "state-dir: " + directory.resolve("state"));
  }

  private Answer admin(String method, String target, String body, String... header) {
    return exchange(
        adminPort,
        method,
        target,
        body,
        TestNode.BEARER,
        header.length == 0 ? "Accept: */*" : header[0]);
  }

  private static Answer exchange(
      int port, String method, String target, String body, String... headers) {
    try (Wire wire = new Wire(port)) {
      return wire.request(method, target, body.isEmpty() ? null : body.getBytes(UTF_8), headers)
          .read();
    }
  }
}
