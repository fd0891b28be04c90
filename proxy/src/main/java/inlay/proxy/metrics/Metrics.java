package inlay.proxy.metrics;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.fragment.BlockEvents;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.origin.OriginEvents;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.policy.Reason;
import inlay.proxy.purge.AppliedPurge;
import inlay.proxy.purge.Purge;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/**
 * Counts and times what a site does. The meters that a hit uses are kept in fields, and the others
 * are looked up in the registry. Series that alerts watch are registered at zero, since a rate
 * cannot see a counter's first value.
 */
public final class Metrics implements ResponseObserver, BlockEvents, OriginEvents, AutoCloseable {
  private static final List<String> STATUS_CLASSES = List.of("1xx", "2xx", "3xx", "4xx", "5xx");

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Map<Outcome, OutcomeMeters> outcomes = new EnumMap<>(Outcome.class);
  private final List<Counter> responses =
      STATUS_CLASSES.stream().map(status -> Metric.RESPONSES.counter(registry, status)).toList();
  private final List<Timer> originResponses =
      STATUS_CLASSES.stream()
          .map(status -> Metric.ORIGIN_RESPONSE_SECONDS.timer(registry, status))
          .toList();
  private final LongAdder originFailures = new LongAdder();
  private final Counter sentBytes = Metric.SENT_BYTES.counter(registry);
  private final Counter savedBytes = Metric.SAVED_BYTES.counter(registry);

  private final Timer purgeLag = Metric.PURGE_LAG_SECONDS.timer(registry);

  /** {@code serverErrors} counts the responses of 5xx. */
  private record OutcomeMeters(Counter withoutReason, Timer duration, LongAdder serverErrors) {}

  /**
   * Counts since the start. Each request is in one of the first four.
   *
   * @param hits fresh or stale
   * @param misses stored or not
   * @param errors Inlay's error pages, and any other response of 5xx
   * @param originFailures responses of 5xx, and requests that got no complete response
   */
  public record Totals(
      long hits,
      long misses,
      long bypasses,
      long errors,
      long savedBytes,
      long originResponses,
      long originFailures,
      double originSeconds) {}

  public Metrics() {
    for (Outcome outcome : Outcome.values()) {
      Timer duration = Metric.REQUEST_DURATION_SECONDS.timer(registry, outcome.label());
      outcomes.put(outcome, new OutcomeMeters(requests(outcome, ""), duration, new LongAdder()));
    }
    Stream.of(Reason.ORIGIN_ERROR, Reason.ORIGIN_TIMEOUT, Reason.ORIGIN_BUSY, Reason.OVER_SHARE)
        .forEach(reason -> requests(Outcome.ERROR, reason.label()));
    Stream.of(Reason.COOKIE, Reason.SESSION)
        .forEach(reason -> requests(Outcome.BYPASS, reason.label()));
    requests(Outcome.UNSTORED, Reason.SET_COOKIE.label());
    Stream.of(Purge.Strength.values()).forEach(this::purges);
    Stream.of(OriginFailure.Kind.values())
        .filter(Metrics::isOriginsFault)
        .forEach(kind -> Metric.ORIGIN_ERRORS.counter(registry, kind.label()));
  }

  @Override
  public void answered(RequestHead request, Response response, long bytes, long nanos) {
    Outcome outcome = response.outcome();
    OutcomeMeters meters = meters(outcome);
    String reason = response.reason();
    (reason.isEmpty() ? meters.withoutReason() : requests(outcome, reason)).increment();
    meters.duration().record(nanos, NANOSECONDS);
    responses.get(statusClass(response.status())).increment();
    if (response.status() >= 500) {
      meters.serverErrors().increment();
    }
    sentBytes.increment((double) bytes);
    if (outcome == Outcome.HIT || outcome == Outcome.STALE) {
      savedBytes.increment((double) bytes);
    }
  }

  @Override
  public void answered(int status, long nanos) {
    originResponses.get(statusClass(status)).record(nanos, NANOSECONDS);
    if (status >= 500) {
      originFailures.increment();
    }
  }

  @Override
  public void failed(OriginFailure.Kind kind) {
    if (isOriginsFault(kind)) {
      originFailures.increment();
      Metric.ORIGIN_ERRORS.counter(registry, kind.label()).increment();
    }
  }

  @Override
  public void rendered(String block, long nanos, boolean succeeded) {
    renders(block, succeeded ? "ok" : "failed").record(nanos, NANOSECONDS);
  }

  @Override
  public void fellBack(String block, boolean placeholder) {
    fallbacks(block, placeholder ? "placeholder" : "previous").increment();
  }

  public void purged(AppliedPurge applied) {
    purges(applied.purge().strength()).increment();
    purgeLag.record(applied.lag());
  }

  /** How many responses readers have been sent. */
  public long responses() {
    double sum = 0;
    for (Counter status : responses) {
      sum += status.count();
    }
    return (long) sum;
  }

  public Totals totals() {
    return new Totals(
        withoutErrors(Outcome.HIT) + withoutErrors(Outcome.STALE),
        withoutErrors(Outcome.MISS) + withoutErrors(Outcome.UNSTORED),
        withoutErrors(Outcome.BYPASS),
        withoutErrors(Outcome.ERROR)
            + outcomes.values().stream().mapToLong(meters -> meters.serverErrors().sum()).sum(),
        (long) savedBytes.count(),
        originResponses.stream().mapToLong(Timer::count).sum(),
        originFailures.sum(),
        originResponses.stream().mapToDouble(timer -> timer.totalTime(SECONDS)).sum());
  }

  public long fallbacks(String block) {
    return (long) (fallbacks(block, "previous").count() + fallbacks(block, "placeholder").count());
  }

  private Counter fallbacks(String block, String to) {
    return Metric.BLOCK_FALLBACKS.counter(registry, block, to);
  }

  /** Prometheus's text format, with series for exactly the blocks that are named. */
  public synchronized String scrape(Gauges gauges, Collection<String> blocks) {
    for (Meter meter : registry.getMeters()) {
      String block = meter.getId().getTag("block");
      if (block != null && !blocks.contains(block)) {
        registry.remove(meter);
      }
    }
    for (String block : blocks) {
      List.of("ok", "failed").forEach(result -> renders(block, result));
      List.of("previous", "placeholder").forEach(to -> fallbacks(block, to));
    }
    return registry.scrape() + gauges.scrape();
  }

  private Counter requests(Outcome outcome, String reason) {
    return Metric.REQUESTS.counter(registry, outcome.label(), reason);
  }

  private Counter purges(Purge.Strength strength) {
    return Metric.PURGES.counter(registry, strength.label());
  }

  private Timer renders(String block, String result) {
    return Metric.BLOCK_RENDER_SECONDS.timer(registry, block, result);
  }

  private OutcomeMeters meters(Outcome outcome) {
    return requireNonNull(outcomes.get(outcome));
  }

  private long withoutErrors(Outcome outcome) {
    return meters(outcome).duration().count() - meters(outcome).serverErrors().sum();
  }

  private static boolean isOriginsFault(OriginFailure.Kind kind) {
    return kind != OriginFailure.Kind.UPLOAD
        && kind != OriginFailure.Kind.OVER_SHARE
        && kind != OriginFailure.Kind.ABANDONED;
  }

  /** An origin may send any three digits, so a status above 599 counts as 5xx. */
  private static int statusClass(int status) {
    return Math.max(1, Math.min(STATUS_CLASSES.size(), status / 100)) - 1;
  }

  @Override
  public synchronized void close() {

    registry.close();
  }
}
