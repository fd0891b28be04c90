package inlay.proxy.cache;

import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.cache.CacheLookup.Absent;
import inlay.proxy.cache.CacheLookup.Expired;
import inlay.proxy.cache.CacheLookup.Fresh;
import inlay.proxy.cache.CacheLookup.Stale;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.Freshness;

/**
 * Judges an entry by its lifetime, and by the purges, invalidations and reloads since its fetch.
 */
record EntryJudge(Purges purges, Invalidations invalidations, String configHash) {
  /** How far ahead of this node's clock another node's may be. */
  private static final long CLOCK_SKEW_MILLIS = 5_000;

  CacheLookup lookup(CacheEntry entry, RequestHead request, long now) {
    Verdict purge = verdict(entry);
    if (purge == Verdict.HARD) {
      return new Absent(Absent.Cause.PURGED, entry.response().variant().names());
    }
    Freshness freshness = entry.freshness();
    long expiry = expiry(freshness);
    boolean mayFetch = !entry.isBackingOff(now);
    long fetchedAt = freshness.fetchedAt();
    // A page from the future was fetched before the clock was corrected, so its age is unknown.
    boolean mustWait =
        purge == Verdict.EXPIRED
            || now >= entry.regionsExpireAt()
            || fetchedAt - now > CLOCK_SKEW_MILLIS
            || isInvalidFor(entry, request);
    if (now < expiry && purge == Verdict.VALID && !mustWait) {
      boolean lastFifth = now >= freshness.refreshAt(expiry) && now - fetchedAt >= 1_000;
      return new Fresh(entry, (lastFifth || entry.isInvalidated()) && mayFetch);
    }
    boolean whileRevalidating =
        !mustWait
            && (now < expiry
                || freshness.allowsStaleUntil(expiry + freshness.whileRevalidating(), now));
    boolean inPlaceOfAnError = !mayFetch && entry.allowsStaleIfError(now);
    return whileRevalidating || inPlaceOfAnError ? new Stale(entry, mayFetch) : new Expired(entry);
  }

  /**
   * An origin that gives its own lifetime expects RFC 9111's invalidation. Any other may answer
   * every POST with 200, as WordPress does, so its page is only refreshed. But a client that was
   * redirected to the page, as after a comment, waits to see its own change.
   */
  boolean isInvalidFor(CacheEntry entry, RequestHead request) {
    return entry.isInvalidated()
        && (entry.freshness().byOrigin()
            || invalidations.wasRedirected(entry.key().url(), request));
  }

  /** While the purge log cannot be read, purges may be missed, so lifetimes are cut short. */
  long expiry(Freshness freshness) {
    long since = purges.disconnectedSince();
    return since == 0
        ? freshness.expiresAt()
        : Math.min(
            freshness.expiresAt(),
            Math.max(freshness.fetchedAt(), since) + Purges.LIFETIME_WHILE_DISCONNECTED);
  }

  Verdict verdict(CacheEntry entry) {
    Verdict purge = entry.stamp().verdict(purges);
    return purge == Verdict.VALID && !entry.configHash().equals(configHash) ? Verdict.SOFT : purge;
  }
}
