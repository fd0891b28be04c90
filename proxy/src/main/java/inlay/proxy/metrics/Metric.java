package inlay.proxy.metrics;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Defines each of Inlay's metrics; a test holds the table in docs/operations.md to this list. No
 * label takes a value that a client can choose.
 */
public enum Metric {
  BUILD_INFO(Type.GAUGE, "Always 1", "version", "site"),
  PASS_THROUGH(Type.GAUGE, "1 while pass-through is on"),
  REQUESTS(
      Type.COUNTER, "Readers' requests, and why the cache did not answer", "outcome", "reason"),
  RESPONSES(Type.COUNTER, "Responses to readers, by class of status", "status"),
  REQUEST_DURATION_SECONDS(Type.HISTOGRAM, "Time until the response began", "outcome"),
  SENT_BYTES(Type.COUNTER, "Body bytes sent to readers, after compression"),
  SAVED_BYTES(Type.COUNTER, "Body bytes sent to readers from the cache"),
  CONNECTIONS(Type.GAUGE, "Readers' open connections"),
  READERS_WAITING(Type.GAUGE, "Requests that are waiting for the origin or for a block"),
  CONNECTIONS_REFUSED(Type.COUNTER, "Connections closed for being over limits.connections"),
  CERTIFICATE_EXPIRY_TIMESTAMP_SECONDS(
      Type.GAUGE, "When the certificate in use expires; 0 while a host has none", "name", "source"),
  CERTIFICATE_LIFETIME_SECONDS(
      Type.GAUGE, "The whole time for which the certificate in use is valid", "name", "source"),
  CERTIFICATE_FAILURES(
      Type.GAUGE,
      "Attempts in a row to get or load a new certificate that failed",
      "name",
      "source"),
  ORIGIN_RESPONSE_SECONDS(Type.HISTOGRAM, "Time until the origin's header came", "status"),
  ORIGIN_ERRORS(Type.COUNTER, "Requests that got no complete response from the origin", "kind"),
  ORIGIN_UP(Type.GAUGE, "1 while the server counts as reachable", "server"),
  ORIGIN_REQUESTS_RUNNING(Type.GAUGE, "Requests at the origin now", "queue"),
  ORIGIN_REQUESTS_WAITING(Type.GAUGE, "Requests that wait for their turn at the origin", "queue"),
  ORIGIN_LIMIT(Type.GAUGE, "Requests that the origin has been found to take at once"),
  ORIGIN_LONGEST_WAIT_SECONDS(Type.GAUGE, "Age of the oldest request in the origin's queue"),
  ADDRESSES_HELD_BACK(Type.GAUGE, "Addresses whose requests wait behind others, or get 429"),

  BLOCK_AGE_SECONDS(Type.GAUGE, "Age of the block's newest fragment in memory", "block"),
  BLOCK_RENDER_SECONDS(Type.HISTOGRAM, "Time to render a fragment", "block", "result"),
  BLOCK_FALLBACKS(
      Type.COUNTER,
      "Times that the previous fragment or the placeholder was served",
      "block",
      "to"),
  STREAMS(Type.GAUGE, "Event streams to open pages"),
  STREAMS_LIMIT(Type.GAUGE, "The setting limits.streams"),
  STREAMS_REFUSED(Type.COUNTER, "Event streams that were not opened", "reason"),
  STREAM_FRAGMENTS(Type.GAUGE, "Distinct fragments that open pages follow"),
  STREAM_EVENTS(Type.COUNTER, "Fragments sent to open pages"),
  PURGES(Type.COUNTER, "Purges applied on this node, whichever node took them", "mode"),
  PURGE_LAG_SECONDS(Type.HISTOGRAM, "Time from a purge's arrival at any node to its effect here"),
  PURGES_PENDING(Type.GAUGE, "Purges that this node holds until Redis takes them"),
  PURGE_LOG_UP(Type.GAUGE, "1 while this node receives other nodes' purges"),
  CDN_LAG_SECONDS(Type.GAUGE, "Age of the oldest purge that the CDN has not taken", "cdn"),
  CDN_LAST_LAG_SECONDS(Type.GAUGE, "Time that the last purge waited until the CDN took it", "cdn"),
  CDN_TAGS_WAITING(Type.GAUGE, "Tags that wait to be sent to the CDN, or to be repeated", "cdn"),
  CDN_CALLS(Type.COUNTER, "This node's calls to the CDN's purge API", "cdn", "result"),
  CDN_WIDENINGS(
      Type.COUNTER, "Times that waiting purges became one of the whole site, on any node", "cdn"),
  REDIS_UP(Type.GAUGE, "1 while Redis answers; absent with the embedded store"),
  MEMORY_BYTES(Type.GAUGE, "Memory used by pages, and by compressed copies of hot pages", "use"),
  MEMORY_LIMIT_BYTES(Type.GAUGE, "The setting pages.memory"),
  STORED_URLS(Type.GAUGE, "URLs with a page in memory"),
  DICTIONARY_BYTES(
      Type.GAUGE, "Size of the site dictionary; 0 while there is none, or it is withdrawn"),
  EVICTIONS(Type.COUNTER, "URLs evicted from memory, or not admitted, for lack of room"),
  STRAGGLERS_CUT(Type.COUNTER, "Slow readers cut off to free pages that are no longer cached"),
  ACCESS_LOG_DROPPED_LINES(Type.COUNTER, "Lines lost to a full queue or a failed write");

  /** Prometheus's types of metric. */
  public enum Type {
    COUNTER,
    GAUGE,
    HISTOGRAM
  }

  /** One scale for every histogram, from a hit's microseconds to a slow origin's minute. */
  private static final Duration[] BUCKETS =
      DoubleStream.of(
              .025, .1, .25, 1, 2.5, 10, 25, 50, 100, 250, 500, 1e3, 2.5e3, 5e3, 1e4, 3e4, 6e4)
          .mapToObj(millis -> Duration.ofNanos(Math.round(millis * 1e6)))
          .toArray(Duration[]::new);

  private final String meterName = "inlay." + name().toLowerCase(Locale.ROOT).replace('_', '.');
  private final Type type;
  private final String help;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> labels;

  Metric(Type type, String help, String... labels) {
    this.type = type;
    this.help = help;
    this.labels = List.of(labels);
  }

  public Type type() {
    return type;
  }

  public String help() {
    return help;
  }

  public List<String> labels() {
    return labels;
  }

  /** The name in a query. */
  public String exposed() {
    return meterName.replace('.', '_') + (type == Type.COUNTER ? "_total" : "");
  }

  /** Finds or registers a series. Here and below, values follow the order of {@link #labels}. */
  Counter counter(MeterRegistry registry, String... values) {
    return Counter.builder(meterName).description(help).tags(tags(values)).register(registry);
  }

  Timer timer(MeterRegistry registry, String... values) {
    return Timer.builder(meterName)
        .description(help)
        .tags(tags(values))
        .serviceLevelObjectives(BUCKETS)
        .register(registry);
  }

  void gauge(MeterRegistry registry, Number value, String... values) {
    Gauge.builder(meterName, () -> value).description(help).tags(tags(values)).register(registry);
  }

  private List<Tag> tags(String... values) {
    return IntStream.range(0, labels.size())
        .mapToObj(i -> Tag.of(labels.get(i), values[i]))
        .toList();
  }
}
