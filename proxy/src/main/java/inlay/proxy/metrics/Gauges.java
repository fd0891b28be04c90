package inlay.proxy.metrics;

import inlay.blocks.fragment.Fragment;
import inlay.proxy.origin.ConcurrencyLimiter;
import inlay.proxy.server.Listener;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;

/**
 * One reading of the metrics that other parts of the node keep. Each scrape takes a new one, so a
 * block or an origin server that a reload removed leaves no series behind.
 */
public final class Gauges {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  public Gauges(Vitals node, long droppedLogLines) {
    set(Metric.BUILD_INFO, 1, node.version(), node.site());
    set(Metric.PASS_THROUGH, node.rules().policy().settings().passThrough() ? 1 : 0);
    set(Metric.ACCESS_LOG_DROPPED_LINES, droppedLogLines);

    set(Metric.CONNECTIONS, node.connections());
    set(
        Metric.CONNECTIONS_REFUSED,
        node.listeners().get().stream().mapToLong(Listener::refused).sum());

    node.servers().forEach((url, up) -> set(Metric.ORIGIN_UP, up ? 1 : 0, url));
    setQueue("fetches", node.origin().fetches());
    setQueue("bypasses", node.origin().bypasses());
    setQueue("uploads", node.origin().uploads());

    long now = node.tiers().clock().millis();
    for (var block : node.rules().blocks().entrySet()) {
      block.getValue().fragments(Integer.MAX_VALUE).stream()
          .mapToLong(Fragment::madeAt)
          .mapToDouble(made -> Math.max(0, now - made) / 1e3)
          .min()
          .ifPresent(age -> set(Metric.BLOCK_AGE_SECONDS, age, block.getKey()));
    }

    set(Metric.PURGES_PENDING, node.purges().pending());
    set(Metric.PURGE_LOG_UP, node.purges().disconnectedSince() == 0 ? 1 : 0);
    node.redis().ifPresent(link -> set(Metric.REDIS_UP, link.isUp() ? 1 : 0));

    set(Metric.MEMORY_BYTES, node.tiers().memory().bytes(), "pages");
    set(Metric.MEMORY_BYTES, node.tiers().hotCopies().bytes(), "hot-copies");
    set(Metric.MEMORY_LIMIT_BYTES, node.memory());
    set(Metric.STORED_URLS, node.tiers().memory().urls());
    set(Metric.EVICTIONS, node.tiers().memory().evictions());
    set(Metric.STRAGGLERS_CUT, node.tiers().stragglers().cutOff());
  }

  private void setQueue(String name, ConcurrencyLimiter gate) {
    set(Metric.ORIGIN_REQUESTS_RUNNING, gate.running(), name);
    set(Metric.ORIGIN_REQUESTS_WAITING, gate.waiting(), name);
  }

  private void set(Metric metric, Number value, String... labels) {
    if (metric.type() == Metric.Type.COUNTER) {
      metric.counter(registry, labels).increment(value.doubleValue());
    } else {
      metric.gauge(registry, value, labels);
    }
  }

  String scrape() {
    return registry.scrape();
  }
}
