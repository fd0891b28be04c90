package inlay.cli.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.testing.Promtool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the queries of the dashboard's tiles through promtool, on nodes that die. */
class DashboardTilesTest {
  private final ObjectMapper json = new ObjectMapper();
  private final List<Map<String, ?>> checks = new ArrayList<>();

  @Test
  void aTileNeverShowsWhatADeadNodeLastSaid(@TempDir Path directory) throws Exception {
    // One sample a minute. Node a dies in minute 2. Node b loses both in 3, and dies in 5.
    List<Map<String, String>> series =
        List.of(
            series("up", "a", "1 1 0x200"),
            series("inlay_build_info", "a", "1 1 stale"),
            series("inlay_origin_up", "a", "1 1 stale"),
            series("inlay_redis_up", "a", "1 1 stale"),
            series("up", "b", "1x4 0x200"),
            series("inlay_build_info", "b", "1x4 stale"),
            series("inlay_origin_up", "b", "1 1 1 0 1 stale"),
            series("inlay_redis_up", "b", "1 1 1 0 1 stale"),
            series("inlay_requests_total", "b", "0+60x4 stale"),
            series("up", "embedded", "1x9 stale"),
            series("inlay_build_info", "embedded", "1x9 stale"),
            series("inlay_certificate_expiry_timestamp_seconds", "a", "600 600"),
            series("inlay_certificate_expiry_timestamp_seconds", "b", "900 900"),
            series("inlay_certificate_failures", "b", "2 3"),
            series("up", "not-inlay", "0x200"));
    for (String tile : List.of("Origin", "Redis")) {
      expect(tile, ".+", 1, "Up");
      expect(tile, ".+", 2, "Unknown");
      expect(tile, "b", 2, "Up");
      expect(tile, ".+", 3, "Down");
      expect(tile, ".+", 180, "Unknown");
      expect(tile, "embedded", 20, "Unknown");
    }
    expect("Redis", "embedded", 1, "Not used");
    check(query("Time left", ".+"), 1, "540");
    check(query("Failed attempts", ".+"), 1, "3");
    check(query("Nodes down", ".+"), 1, "0");
    check(query("Nodes down", ".+"), 180, "2");
    check("count(" + query("Requests", "b") + ")", 4, "1");
    check("absent(" + query("Requests", "b") + ")", 5, "1");

    Path file = directory.resolve("tiles.yml");
    Files.writeString(
        file,
        json.writeValueAsString(
            Map.of(
                "tests",
                List.of(
                    Map.of(
                        "interval", "1m", "input_series", series, "promql_expr_test", checks)))));
    Promtool.run(new byte[0], "test", "rules", file.toString());
  }

  private static Map<String, String> series(String name, String node, String values) {
    return Map.of(
        "series", "%s{job='cache', instance='%s'}".formatted(name, node), "values", values);
  }

  private void expect(String title, String nodes, int minute, String word) throws IOException {
    JsonNode tile = tile(title);
    assertThat(tile.at("/targets/0/instant").asBoolean())
        .as("a range would end at the last sample")
        .isTrue();
    String value =
        tile.at("/fieldConfig/defaults/mappings/0/options")
            .propertyStream()
            .filter(mapping -> mapping.getValue().path("text").asText().equals(word))
            .findAny()
            .orElseThrow()
            .getKey();
    check(query(title, nodes), minute, value);
  }

  private void check(String query, int minute, String value) {
    checks.add(
        Map.of(
            "expr",
            query,
            "eval_time",
            minute + "m",
            "exp_samples",
            List.of(Map.of("labels", "{}", "value", Double.valueOf(value)))));
  }

  private String query(String title, String nodes) throws IOException {
    return tile(title)
        .at("/targets/0/expr")
        .asText()
        .replace("$instance", nodes)
        .replace("$site", ".*")
        .replace("$__rate_interval", "4m");
  }

  private JsonNode tile(String title) throws IOException {
    return json.readTree(Path.of("../conf/grafana-dashboard.json").toFile())
        .path("panels")
        .valueStream()
        .filter(panel -> !panel.path("type").asText().equals("row"))
        .filter(panel -> panel.path("title").asText().equals(title))
        .findAny()
        .orElseThrow();
  }
}
