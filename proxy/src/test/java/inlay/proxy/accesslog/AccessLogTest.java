package inlay.proxy.accesslog;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.Scrape;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AccessLogTest extends Scenario {
  private static final String DROPPED = "inlay_access_log_dropped_lines_total";

  @TempDir private Path directory;
  private Path log;

  @BeforeEach
  void serveAPage() {
    log = directory.resolve("access.log");
    origin.otherwise(seen -> page("story"));
  }

  @Test
  void aCombinedLineIsAsNginxWritesIt() throws IOException {
    start(logTo(log), "trusted-proxies: [127.0.0.1]");
    int size =
        inlay
            .get("/a?p=1", "X-Forwarded-For: 198.51.100.7", "User-Agent: say \"hi\"\t\\ \u00e9")
            .raw()
            .length;

    assertThat(lines(log, 1))
        .containsExactly(
            "198.51.100.7 - - [04/Mar/2026:12:00:00 +0000] \"GET /a?p=1 HTTP/1.1\" 200 "
                + size
                + " \"-\" \"say \\x22hi\\x22\\x09\\x5C \\xE9\"");
    assertThat(Files.getPosixFilePermissions(log)).doesNotContain(PosixFilePermission.OTHERS_READ);
  }

  @Test
  void aJsonLineHasTheManualsFieldsAndNoSecret() throws IOException {
    start("access-log: { path: " + log + ", format: JSON, hide: [invite] }");
    inlay.get(
        "/a?password=hunter2&invite=hunter2",
        "Cookie: id=hunter2",
        TestNode.BEARER,
        "Referer: https://news.example/?_wpnonce=hunter2",
        "User-Agent: \",\"status\":1");

    String text = lines(log, 1).get(0);
    JsonNode line = new ObjectMapper().readTree(text);
    assertThat(text).doesNotContain("hunter2", TestNode.TOKEN);
    assertThat(line.path("target").asText()).isEqualTo("/a?password=REDACTED&invite=REDACTED");
    assertThat(line.path("status").asInt()).isEqualTo(200);
    assertThat(line.path("reason").asText()).isEqualTo("preview");
    assertThat(line.path("agent").asText()).isEqualTo("\",\"status\":1");
    String example =
        Files.readAllLines(Path.of("../docs/operations.md")).stream()
            .filter(doc -> doc.startsWith("{\"time\""))
            .findFirst()
            .orElseThrow();
    assertThat(line.propertyStream().map(Map.Entry::getKey))
        .isEqualTo(
            new ObjectMapper().readTree(example).propertyStream().map(Map.Entry::getKey).toList());
  }

  @Test
  void aRequestThatCannotBeReadIsLoggedWithoutItsText() {
    start(logTo(log));
    try (Wire wire = inlay.connect()) {
      assertThat(wire.write("GET /?password=hunter2 HTTP/1.1\r\n\r\n").read().status())
          .isEqualTo(400);
    }

    assertThat(lines(log, 1).get(0)).contains("] \"-\" 400 ").doesNotContain("hunter2");
  }

  @Test
  void theLogFollowsEachWayOfRotatingIt() throws IOException {
    start(logTo(log));
    inlay.get("/first");
    lines(log, 1);

    Path rotated = Files.move(log, directory.resolve("access.log.1"));
    inlay.get("/after-rename");
    assertThat(lines(log, 1).get(0)).contains("/after-rename");

    Files.move(log, directory.resolve("access.log.2"));
    Files.createFile(log);
    inlay.get("/after-create");
    assertThat(lines(log, 1).get(0)).contains("/after-create");

    Files.write(log, new byte[0]);
    inlay.get("/after-truncate");
    assertThat(lines(log, 1).get(0)).startsWith("127.0.0.1").contains("/after-truncate");
    assertThat(lines(rotated, 1).get(0)).contains("/first");
  }

  @Test
  void aFileThatHangsCostsLinesAndNoReader() throws Exception {
    assertThat(new ProcessBuilder("mkfifo", log.toString()).start().waitFor()).isZero();
    start(logTo(log));
    int requests = 400;
    String agent = "User-Agent: " + "a".repeat(60_000);
    try (Wire wire = inlay.connect()) {
      for (int i = 0; i < requests; i++) {
        assertThat(wire.get("/a", agent).read().status()).isEqualTo(200);
      }
      // A connection's next response shows that the one before it has been logged or dropped.
      wire.get("/a", agent).read();
    }
    long dropped = (long) Scrape.of(inlay).value(DROPPED);

    assertThat(dropped).isBetween(100L, 130L);
    try (var pipe = Files.newBufferedReader(log)) {
      for (long i = dropped; i < requests; i++) {
        assertThat(pipe.readLine()).endsWith("aaa\"");
      }
    }
  }

  @Test
  void linesThatCannotBeWrittenAreCountedAndTheLogRecovers() throws IOException {
    Path inner = Files.createDirectory(directory.resolve("logs")).resolve("access.log");
    start(logTo(inner));
    Files.delete(inner);
    Files.delete(inner.getParent());
    inlay.get("/lost");
    eventually().until(() -> Scrape.of(inlay).value(DROPPED) == 1);

    Files.createDirectory(inner.getParent());
    inlay.get("/kept");
    assertThat(lines(inner, 1).get(0)).contains("/kept");
  }

  @Test
  void aReloadMovesTheLogUnlessItFailsAndStoppingLosesNoLine() throws IOException {
    start(logTo(log));
    inlay.write("origin: " + origin.url() + "\n" + logTo(directory.resolve("no/such.log")));
    assertThat(inlay.node().reload().orElseThrow())
        .contains("access-log.path", "its directory does not exist");
    inlay.get("/old");

    Path other = directory.resolve("other.log");
    inlay.write("origin: " + origin.url() + "\n" + logTo(other));
    assertThat(inlay.node().reload()).isEmpty();
    inlay.get("/new");
    inlay.restart();

    assertThat(Files.readAllLines(log)).singleElement().asString().contains("/old");
    assertThat(Files.readAllLines(other)).singleElement().asString().contains("/new");
  }

  @Test
  void badSettingsNameTheirKey() {
    assertThatThrownBy(() -> start("access-log: { format: json }"))
        .hasMessageContaining("access-log.path");
    assertThatThrownBy(() -> start("access-log: { path: a, format: xml }"))
        .hasMessageContaining("combined or json");
    assertThatThrownBy(() -> start("access-log: a.log")).hasMessageContaining("access-log");
    assertThatThrownBy(() -> start(logTo(directory))).hasMessageContaining("Is a directory");
  }

  private static String logTo(Path path) {
    return "access-log: { path: " + path + " }";
  }

  private static List<String> lines(Path file, int count) {
    return eventually()
        .ignoreExceptionsInstanceOf(IOException.class)
        .until(() -> Files.readAllLines(file), lines -> lines.size() == count);
  }
}
