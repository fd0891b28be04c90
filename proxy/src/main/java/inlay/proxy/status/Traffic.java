package inlay.proxy.status;

import inlay.proxy.accesslog.Secrets;
import inlay.proxy.cache.PageCache;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.Targets;
import java.time.InstantSource;
import java.util.List;

/**
 * Ranks URLs, misses and their causes from a sample of requests. Hits are sampled apart from the
 * rest, so that a flood of them does not hide the misses. Observers run on event loops; all else
 * needs the caller's lock.
 */
final class Traffic {
  private static final long PERIOD_MILLIS = 5 * 60_000;
  private static final int MAX_URL = 300;
  private static final int SHOWN = 10;

  /** {@code why} is a reason's label, or {@code miss}. */
  record Miss(String url, String why) {}

  /** The lists, counted from {@code since}. */
  record Lists(
      long since,
      List<TopList.Rank<String>> urls,
      List<TopList.Rank<Miss>> misses,
      List<TopList.Rank<Advice>> causes) {}

  /** A URL as it was requested. The thread that drains the samples normalises it. */
  private record SampledUrl(String host, String target, Targets targets, Secrets secrets) {
    String url() {
      return Text.cut(host + secrets.hide(targets.normalized(target)), MAX_URL);
    }
  }

  private record SampledMiss(SampledUrl requested, String why, List<Advice> causes) {}

  private final Sampler<SampledUrl> hits = new Sampler<>();
  private final Sampler<SampledMiss> nonHits = new Sampler<>();
  private final TopList<String> urls = new TopList<>();
  private final TopList<Miss> misses = new TopList<>();
  private final TopList<Advice> causes = new TopList<>();
  private long periodStart;
  private long since;

  Traffic(long now) {
    periodStart = now;
    since = now;
  }

  ResponseObserver observer(
      CachePolicy policy, PageCache cache, Secrets secrets, InstantSource clock) {
    Targets targets = policy.targets();
    return (request, response, bytes, nanos) -> {
      Outcome outcome = response.outcome();
      boolean hit = outcome == Outcome.HIT || outcome == Outcome.STALE;
      if (outcome == Outcome.OWN || outcome == Outcome.REFUSED) {
        return;
      }
      int weight = hit ? hits.draw() : nonHits.draw();
      if (weight == 0) {
        return;
      }
      var requested = new SampledUrl(request.host(), request.target(), targets, secrets);
      if (hit) {
        hits.add(requested, weight);
      } else {
        String why = response.reason().isEmpty() ? outcome.label() : response.reason();
        nonHits.add(
            new SampledMiss(
                requested,
                why,
                causes(policy.decide(request, clock.millis()), cache, request, response)),
            weight);
      }
    };
  }

  /** Lists only causes that an operator could change: a POST or a login could never be a hit. */
  private static List<Advice> causes(
      Decision decision, PageCache cache, RequestHead request, Response response) {
    if (decision instanceof Decision.Bypass bypass) {
      return switch (bypass.reason()) {
        case COOKIE, SESSION, RULE, PASS_THROUGH ->
            List.of(Advice.of(bypass.reason(), named(bypass, request)));
        default -> List.of();
      };
    }
    var key = (CacheKey) decision;
    Url url = key.url();
    if (response.outcome() == Outcome.MISS) {
      return switch (response.cacheStatus().forward()) {
        case VARY_MISS -> Advice.ofVary(cache.peek(key, request).variesBy());
        case URI_MISS -> Advice.ofParameters(url.target());
        default -> List.of();
      };
    }
    return Reason.ofLabel(response.reason())
        .filter(reason -> reason != Reason.RANGE)
        .map(reason -> Advice.ofResponse(reason, response.status(), response.headers(), url.path()))
        .orElse(List.of());
  }

  /** The policy names a cookie without "=" by its value, which must not be shown. */
  private static String named(Decision.Bypass bypass, RequestHead request) {
    boolean allValue =
        (bypass.reason() == Reason.COOKIE || bypass.reason() == Reason.SESSION)
            && !String.valueOf(request.header("Cookie")).contains(bypass.culprit() + "=");
    return allValue ? "" : bypass.culprit();
  }

  void tick(long now) {
    hits.drain((requested, weight) -> urls.add(requested.url(), weight));
    nonHits.drain(
        (miss, weight) -> {
          String url = miss.requested().url();
          urls.add(url, weight);
          misses.add(new Miss(url, miss.why()), weight);
          miss.causes().forEach(cause -> causes.add(cause, weight));
        });
    if (Math.abs(now - periodStart) >= PERIOD_MILLIS) {
      List.of(urls, misses, causes).forEach(TopList::startPeriod);
      since = Math.min(periodStart, now);
      periodStart = now;
    }
  }

  Lists lists() {
    return new Lists(since, urls.top(SHOWN), misses.top(SHOWN), causes.top(SHOWN));
  }
}
