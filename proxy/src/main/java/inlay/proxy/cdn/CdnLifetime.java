package inlay.proxy.cdn;

import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.policy.Freshness;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * How long the CDN may keep a response: until Inlay itself would answer otherwise without a purge.
 * It is judged as the response leaves, so a page that a purge has overtaken gets no long lifetime.
 *
 * @param longest {@code cdn.ttl}, in milliseconds
 * @param purgesArrive whether, at a given time, a purge can be trusted to reach the CDN
 */
record CdnLifetime(PageCache cache, long longest, LongPredicate purgesArrive) {
  /** For what is stale or a fallback. It still lets the CDN absorb a spike. */
  private static final long LEAST_SECONDS = 1;

  private static final long BRIEF_MILLIS = 5_000;

  /** Rounded up, so that the CDN's next request falls in the next slot. */
  long seconds(
      List<CacheEntry> pages, List<PageParts.Shown> fragments, boolean provisional, long now) {
    if (provisional) {
      return LEAST_SECONDS;
    }
    long end = now + (purgesArrive.test(now) ? longest : Math.min(longest, BRIEF_MILLIS));
    for (CacheEntry page : pages) {
      end = Math.min(end, end(page, now));
    }
    for (PageParts.Shown shown : fragments) {
      end = Math.min(end, shown.block().currentUntil(shown.ref(), shown.fragment(), now));
    }
    return Math.max(LEAST_SECONDS, (end - now + 999) / 1_000);
  }

  /**
   * A hit in the last fifth of a page's lifetime refreshes it in the background. The CDN is made to
   * ask then, and again soon after, so that no reader waits for the origin.
   */
  private long end(CacheEntry page, long now) {
    if (cache.isPurged(page)) {
      return now;
    }
    Freshness freshness = page.freshness();
    long refreshAt = freshness.refreshAt(freshness.expiresAt());
    long expiry =
        Math.min(now + 1_000 * cache.ttlSeconds(page, now), page.response().regions().expiresAt());
    return Math.min(expiry, now < refreshAt ? refreshAt : now + BRIEF_MILLIS);
  }
}
