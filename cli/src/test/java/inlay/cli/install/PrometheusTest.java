package inlay.cli.install;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.cli.demo.Demo;
import inlay.proxy.metrics.Metric;
import inlay.proxy.purge.Purge;
import inlay.proxy.testing.Promtool;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the files in conf/ to a real Prometheus. */
class PrometheusTest {
  private static final Path ALERTS = Path.of("../conf/alerts.yml").toAbsolutePath();
  private static final Path ALERT_TESTS = Path.of("../conf/alerts.test.yml");
  private static final Path DASHBOARD = Path.of("../conf/grafana-dashboard.json");

  private final ObjectMapper json = new ObjectMapper();
  private final int port = RedisServer.freePort();

  @Test
  void everyAlertIsTestedAndInTheManual() throws Exception {
    Promtool.run(new byte[0], "test", "rules", ALERT_TESTS.toString());

    List<String> alerts = find(ALERTS, "- alert: (\\w+)");
    assertThat(find(ALERT_TESTS, "- alertname: (\\w+)")).isNotEmpty().isEqualTo(alerts);
    assertThat(find(Path.of("../docs/operations.md"), "\\| `(Inlay\\w+)`")).isEqualTo(alerts);
  }

  @Test
  void alertsAndPanelsNameOnlyMetricsThatExist() throws IOException {
    String name = "(inlay_\\w+?)(?:_bucket|_count|_sum)?\\b";
    List<String> defined = Stream.of(Metric.values()).map(Metric::exposed).toList();

    assertThat(find(ALERTS, name)).isNotEmpty().isSubsetOf(defined);
    assertThat(find(DASHBOARD, name)).isNotEmpty().isSubsetOf(defined);
  }

  @Test
  void everyPanelHasDataFromTheDemo(@TempDir Path directory) throws Exception {
    List<String> queries = json.readTree(DASHBOARD.toFile()).findValuesAsText("expr");
    assertThat(queries).hasSizeGreaterThan(20);
    // The demo has no TLS. DashboardTilesTest runs these.
    queries.removeIf(query -> query.contains("inlay_certificate_"));

    try (Demo demo = new Demo("127.0.0.1:0", "127.0.0.1:0", "", Demo.DELAY, Clock.systemUTC())) {
      demo.simulate();
      Process prometheus = start(directory, demo.node().adminAddress().getPort());
      try {
        eventually()
            .atMost(Duration.ofMinutes(2))
            .pollInterval(Duration.ofMillis(250))
            .ignoreExceptionsInstanceOf(UncheckedIOException.class)
            .untilAsserted(
                () -> {
                  demo.node().stores().purges().submit(Purge.tags(List.of("block:weather"))).join();
                  assertThat(queries).filteredOn(query -> !hasData(query)).isEmpty();
                });
        assertThat(hasData("inlay_no_such_metric")).isFalse();
        assertThat(api("rules").findValuesAsText("health")).isNotEmpty().doesNotContain("err");
      } finally {
        prometheus.destroyForcibly().waitFor();
      }
    }
  }

  private Process start(Path directory, int adminPort) throws IOException {
    Path settings =
        Files.writeString(
            directory.resolve("prometheus.yml"),
            """
            global: { scrape_interval: 1s, evaluation_interval: 1s }
            rule_files: ["%s"]
            scrape_configs: [{ job_name: inlay, static_configs: [{ targets: ["127.0.0.1:%d"] }] }]
            """
                .formatted(ALERTS, adminPort));
    return new ProcessBuilder(
            "prometheus",
            "--config.file=" + settings,
            "--storage.tsdb.path=" + directory.resolve("data"),
            "--web.listen-address=127.0.0.1:" + port)
        .redirectErrorStream(true)
        .redirectOutput(directory.resolve("log").toFile())
        .start();
  }

  /** A quantile or a ratio of no events is NaN, which Grafana draws as nothing. */
  private boolean hasData(String panelQuery) {
    String query =
        panelQuery
            .replace("$instance", ".+")
            .replace("$site", ".*")
            .replace("$__rate_interval", "1m")
            .replace("$__range", "1h");
    return api("query?query=" + URLEncoder.encode(query, UTF_8)).findValues("value").stream()
        .anyMatch(sample -> !sample.path(1).asText().equals("NaN"));
  }

  private JsonNode api(String target) {
    try (var wire = new Wire(port)) {
      return json.readTree(wire.get("/api/v1/" + target).read().text());
    } catch (IOException notReadyYet) {
      throw new UncheckedIOException(notReadyYet);
    }
  }

  private static List<String> find(Path file, String regex) throws IOException {
    return Pattern.compile(regex)
        .matcher(Files.readString(file))
        .results()
        .map(found -> found.group(1))
        .toList();
  }
}
