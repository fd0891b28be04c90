package inlay.proxy.metrics;

import inlay.proxy.server.CertificateStatus;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;

/**
 * One reading of the metrics that other parts of the node keep. Each scrape takes a new one, so a
 * block or an origin server that a reload removed leaves no series behind.
 */
public final class Gauges {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  private Gauges() {}

  /** What all sites share, which any site's snapshot has. These series have no label for a site. */
  public static Gauges ofNode(SiteSnapshot site, List<CertificateStatus> certificates) {
    var gauges = new Gauges();
    gauges.set(Metric.ACCESS_LOG_DROPPED_LINES, site.droppedLogLines());
    gauges.set(Metric.CONNECTIONS, site.clients().connections());
    gauges.set(Metric.CONNECTIONS_REFUSED, site.clients().refused());
    site.redisUp().ifPresent(up -> gauges.set(Metric.REDIS_UP, up ? 1 : 0));
    for (CertificateStatus each : certificates) {
      String[] labels = {each.name(), each.source()};
      gauges.set(Metric.CERTIFICATE_EXPIRY_TIMESTAMP_SECONDS, each.notAfter() / 1_000, labels);
      gauges.set(
          Metric.CERTIFICATE_LIFETIME_SECONDS,
          (each.notAfter() - each.notBefore()) / 1_000,
          labels);
      gauges.set(Metric.CERTIFICATE_FAILURES, each.failures(), labels);
    }
    return gauges;
  }

  public static Gauges ofSite(SiteSnapshot site) {
    var gauges = new Gauges();
    gauges.read(site);
    return gauges;
  }

  private void read(SiteSnapshot site) {
    set(Metric.BUILD_INFO, 1, site.version(), site.site());
    set(Metric.PASS_THROUGH, site.passThrough() ? 1 : 0);
    set(Metric.READERS_WAITING, site.clients().waiting());
    set(Metric.STRAGGLERS_CUT, site.clients().cutOff());
    set(Metric.STREAMS, site.streams().open());
    set(Metric.STREAMS_LIMIT, site.streams().limit());
    set(Metric.STREAM_FRAGMENTS, site.streams().topics());
    set(Metric.STREAM_EVENTS, site.streams().delivered());
    site.streams().refused().forEach((reason, count) -> set(Metric.STREAMS_REFUSED, count, reason));
    site.servers().forEach((url, up) -> set(Metric.ORIGIN_UP, up ? 1 : 0, url));
    set(Metric.ORIGIN_LIMIT, site.queue().limit());
    set(Metric.ORIGIN_LONGEST_WAIT_SECONDS, site.queue().longestWaitMillis() / 1e3);
    set(Metric.ADDRESSES_HELD_BACK, site.queue().addressesHeldBack());
    site.queue()
        .byKind()
        .forEach(
            (name, load) -> {
              set(Metric.ORIGIN_REQUESTS_RUNNING, load.running(), name);
              set(Metric.ORIGIN_REQUESTS_WAITING, load.waiting(), name);
            });
    for (var block : site.fragments()) {
      block.getValue().stream()
          .mapToDouble(fragment -> Math.max(0, site.now() - fragment.madeAt()) / 1e3)
          .min()
          .ifPresent(age -> set(Metric.BLOCK_AGE_SECONDS, age, block.getKey()));
    }
    for (SiteSnapshot.Cdn cdn : site.cdn()) {
      set(Metric.CDN_LAG_SECONDS, cdn.lagMillis() / 1e3, cdn.name());
      set(Metric.CDN_LAST_LAG_SECONDS, cdn.lastLagMillis() / 1e3, cdn.name());
      set(Metric.CDN_TAGS_WAITING, cdn.tags(), cdn.name());
      set(Metric.CDN_WIDENINGS, cdn.widenings(), cdn.name());
      cdn.calls().forEach((result, count) -> set(Metric.CDN_CALLS, count, cdn.name(), result));
    }
    set(Metric.PURGES_PENDING, site.pendingPurges());
    set(Metric.PURGE_LOG_UP, site.purgeLogUp() ? 1 : 0);

    set(Metric.MEMORY_BYTES, site.memory().pages(), "pages");
    set(Metric.MEMORY_BYTES, site.memory().hotCopies(), "hot-copies");
    set(Metric.MEMORY_LIMIT_BYTES, site.memory().limit());
    set(Metric.STORED_URLS, site.memory().urls());
    set(Metric.DICTIONARY_BYTES, site.memory().dictionary());
    set(Metric.EVICTIONS, site.memory().evictions());
  }

  public void set(Metric metric, Number value, String... labels) {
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
