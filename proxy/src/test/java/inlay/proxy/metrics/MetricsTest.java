package inlay.proxy.metrics;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.Pki;
import inlay.proxy.testing.Promtool;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.Scrape;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest extends Scenario {
  private static final String WEATHER =
      "blocks: { weather: { source: origin, path: /w, slot: 10m } }";

  @Test
  void theManualListsEveryMetricAsItIsDefined() throws IOException {
    assertThat(Files.readAllLines(Path.of("../docs/operations.md")))
        .filteredOn(line -> line.startsWith("| `inlay_"))
        .containsExactlyElementsOf(
            Stream.of(Metric.values())
                .map(
                    metric ->
                        "| `%s` | %s | %s | %s |"
                            .formatted(
                                metric.exposed(),
                                metric.type().name().toLowerCase(Locale.ROOT),
                                String.join(", ", metric.labels()),
                                metric.help()))
                .toList());
  }

  @Test
  void requestsAreCountedByOutcomeAndReason() {
    origin.on("/a", page("a"));
    origin.on("/own", page("own", "Set-Cookie: id=1"));
    origin.on("/gone", seen -> null);
    start();
    int size = inlay.get("/a").raw().length;
    inlay.get("/a");
    inlay.get("/a");
    inlay.get("/a", "Cookie: odd=1");
    int own = inlay.get("/own").raw().length;
    int error = inlay.get("/gone").raw().length;

    expect(
        Map.of(
            "inlay_requests_total{outcome='hit',reason=''}", 2,
            "inlay_requests_total{outcome='miss',reason=''}", 1,
            "inlay_requests_total{outcome='bypass',reason='cookie'}", 1,
            "inlay_requests_total{outcome='unstored',reason='set-cookie'}", 1,
            "inlay_requests_total{outcome='error',reason='origin-error'}", 1,
            "inlay_request_duration_seconds_bucket{outcome='hit',le='+Inf'}", 2,
            "inlay_responses_total{status='5xx'}", 1,
            "inlay_origin_response_seconds_count{status='2xx'}", 3,
            "inlay_saved_bytes_total", 2 * size,
            "inlay_sent_bytes_total", 4 * size + own + error));
    assertThat(Scrape.of(inlay).value("inlay_stored_urls")).isEqualTo(1);
  }

  @Test
  void blocksReportTheirAgeRendersAndFallbacks() {
    origin.on("/a", page("<live-block name=\"weather\">soon</live-block>"));
    origin.on("/w", response(200, "sun"));
    start(WEATHER);
    eventually().until(() -> inlay.get("/a").text().contains("sun"));
    origin.on("/w", response(500, ""));
    clock.advance(Duration.ofMinutes(11));
    inlay.get("/a");

    expect(
        Map.of(
            "inlay_block_age_seconds{block='weather'}", 660,
            "inlay_block_render_seconds_count{block='weather',result='ok'}", 1,
            "inlay_block_render_seconds_count{block='weather',result='failed'}", 1,
            "inlay_block_fallbacks_total{block='weather',to='previous'}", 1));
  }

  @Test
  void countsOutliveAReloadAndARemovedBlockGoes() {
    start(WEATHER);
    inlay.purge("{'tags':['a'],'soft':true}");
    inlay.write("origin: " + origin.url() + "\npass-through: true");
    assertThat(inlay.node().reload()).isEmpty();

    expect(
        Map.of(
            "inlay_purges_total{mode='soft'}", 1,
            "inlay_purges_total{mode='expire'}", 0,
            "inlay_purge_lag_seconds_count", 1,
            "inlay_pass_through", 1));
    assertThat(Scrape.of(inlay).text()).doesNotContain("weather", "inlay_redis_up");
  }

  @Test
  void everyMetricIsExposedAsPromtoolWantsAndAnOutageOfRedisShows(@TempDir Path files)
      throws Exception {
    RedisServer redis = closing(RedisServer.start());
    origin.on("/a", page("<live-block name=\"weather\">soon</live-block>"));
    origin.on("/w", response(200, "sun"));
    String tls = "tls: { listen: '127.0.0.1:0', " + new Pki().write("news.example", files) + " }";
    start(WEATHER, "redis: " + redis.url(), tls, new FakeCdn(FakeCdn.Vendor.FASTLY, clock).yaml());
    eventually().until(() -> inlay.get("/a").text().contains("sun"));
    expect(Map.of("inlay_redis_up", 1, "inlay_purge_log_up", 1));

    String text = Scrape.of(inlay).text();
    assertThat(
            text.lines()
                .filter(line -> line.startsWith("# TYPE inlay_"))
                .map(line -> line.split(" ", -1)[2])
                .filter(name -> !name.endsWith("_seconds_max")))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Metric.values()).map(Metric::exposed).toList());
    assertThat(text).containsPattern("(?m)^inlay_build_info\\{site=\".+\",version=\".+\"} 1");
    assertThat(text).containsPattern("(?m)^process_cpu_seconds_total \\d");
    Promtool.run(text.getBytes(UTF_8), "check", "metrics");

    redis.kill();
    assertThat(inlay.admin("POST", "/purge", "{\"all\":true}").status()).isEqualTo(503);
    expect(Map.of("inlay_redis_up", 0, "inlay_purge_log_up", 0, "inlay_purges_pending", 1));
  }

  @Test
  void nothingThatAReaderSendsBecomesALabel() {
    origin.otherwise(seen -> response(799, "odd"));
    start();
    inlay.get("/chosen?chosen=1", "Cookie: chosen=1", "Host: chosen.example");
    inlay.send("CHOSEN", "/", null);

    expect(Map.of("inlay_responses_total{status='5xx'}", 2));
    assertThat(Scrape.of(inlay).text()).doesNotContainIgnoringCase("chosen");
  }

  @Test
  void histogramsKeepTheirBucketsAndADurationOnABoundFallsInThatBucket() {
    var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    Timer timer = Metric.PURGE_LAG_SECONDS.timer(registry);
    timer.record(Duration.ofNanos(25_000));
    timer.record(Duration.ofNanos(25_001));
    timer.record(Duration.ofHours(1));

    var scrape = new Scrape(registry.scrape());
    assertThat(Pattern.compile("le=\"(.*)\"").matcher(scrape.text()).results())
        .map(bound -> bound.group(1))
        .containsExactly(
            "2.5E-5 1.0E-4 2.5E-4 0.001 0.0025 0.01 0.025 0.05 0.1 0.25 0.5 1.0 2.5 5.0 10.0 30.0 60.0 +Inf"
                .split(" ", -1));
    assertThat(Stream.of("2.5E-5", "1.0E-4", "60.0", "+Inf"))
        .map(bound -> scrape.value("inlay_purge_lag_seconds_bucket{le='" + bound + "'}"))
        .containsExactly(1.0, 2.0, 2.0, 3.0);
    assertThat(scrape.value("inlay_purge_lag_seconds_sum")).isEqualTo(3600.000050001);
  }

  /** A request is counted after its response has left. */
  private void expect(Map<String, Integer> values) {
    eventually()
        .untilAsserted(
            () -> {
              Scrape scrape = Scrape.of(inlay);
              values.forEach(
                  (series, value) ->
                      assertThat(scrape.value(series)).as(series).isEqualTo(value.doubleValue()));
            });
  }
}
