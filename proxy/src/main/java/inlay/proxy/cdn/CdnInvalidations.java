package inlay.proxy.cdn;

import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.Url;
import inlay.proxy.policy.Targets;
import inlay.proxy.purge.Target;
import java.time.InstantSource;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Purges at the CDN the pages that a POST or the like has invalidated (RFC 9111, section 4.4),
 * where a reader would otherwise miss a change: a page whose origin gave it its lifetime, and the
 * page that the sender is redirected to. Anyone can POST, so these are too few to make a purge wait
 * or widen.
 */
final class CdnInvalidations {
  private static final int MAX_PER_MINUTE = 20;
  private static final Set<String> SAFE_METHODS = Set.of("GET", "HEAD", "OPTIONS", "TRACE");

  private final Targets targets;
  private final PageCache cache;
  private final CdnPurges purges;
  private final InstantSource clock;
  private long countedSince;
  private int count;

  CdnInvalidations(Targets targets, PageCache cache, CdnPurges purges, InstantSource clock) {
    this.targets = targets;
    this.cache = cache;
    this.purges = purges;
    this.clock = clock;
  }

  void note(RequestHead request, Response response) {
    if (response.outcome() != Outcome.BYPASS
        || response.status() >= 400
        || SAFE_METHODS.contains(request.method())) {
      return;
    }
    Url requested = request.url();
    forward(requested, page -> page.freshness().byOrigin());
    Stream.of("Location", "Content-Location")
        .flatMap(name -> response.headers().all(name).stream())
        .flatMap(link -> requested.resolve(link).stream())
        .filter(url -> url.host().equals(requested.host()))
        .forEach(url -> forward(url, page -> true));
  }

  private void forward(Url url, Predicate<CacheEntry> matters) {
    cache.variantsOf(url.withTarget(targets.keyed(url.target()))).stream()
        .filter(matters)
        .findAny()
        .filter(page -> takeTurn())
        .ifPresent(
            page -> purges.invalidated(new Target.ExactUrl(url.host(), page.key().purgeTarget())));
  }

  private synchronized boolean takeTurn() {
    long now = clock.millis();
    if (Math.abs(now - countedSince) >= 60_000) {
      countedSince = now;
      count = 0;
    }
    return ++count <= MAX_PER_MINUTE;
  }
}
