package inlay.proxy.policy;

import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import java.time.Duration;

/**
 * How long a stored page may be used. Times are epoch milliseconds.
 *
 * @param bornAt when its age was zero
 * @param whileRevalidating how long past its expiry it may be served while a fetch runs
 * @param ifError how long past its expiry it may be served when the origin fails
 * @param byOrigin whether the lifetime is one that browsers were given too, in which case the
 *     origin's validators are trusted
 */
public record Freshness(
    long bornAt,
    long fetchedAt,
    long expiresAt,
    long whileRevalidating,
    long ifError,
    boolean byOrigin) {
  /** WordPress nonces die at twelve hours. */
  public static final long MAX_STALE_AGE = Duration.ofHours(10).toMillis();

  static final long MAX_LIFETIME = Duration.ofDays(3).toMillis();

  /** What to do about a stored page. */
  public enum Plan {
    SERVE,
    SERVE_AND_REFRESH,
    SERVE_STALE_AND_REFRESH,
    FETCH
  }

  /** {@code disconnectedSince} is when the node lost touch with the purge log, or 0. */
  public Plan plan(Verdict verdict, long now, long disconnectedSince) {
    if (verdict == Verdict.HARD) {
      return Plan.FETCH;
    }
    long expiry =
        disconnectedSince == 0
            ? expiresAt
            : Math.min(
                expiresAt,
                Math.max(fetchedAt, disconnectedSince) + Purges.LIFETIME_WHILE_DISCONNECTED);
    if (now >= expiry) {
      return isWithin(now, expiry + whileRevalidating) ? Plan.SERVE_STALE_AND_REFRESH : Plan.FETCH;
    }
    if (verdict == Verdict.SOFT) {
      return Plan.SERVE_STALE_AND_REFRESH;
    }
    boolean lastFifth = now >= expiry - (expiry - fetchedAt) / 5 && now - fetchedAt >= 1_000;
    return lastFifth ? Plan.SERVE_AND_REFRESH : Plan.SERVE;
  }

  public boolean allowsStaleIfError(Verdict verdict, long now) {
    return verdict != Verdict.HARD && (now < expiresAt || isWithin(now, expiresAt + ifError));
  }

  private boolean isWithin(long now, long limit) {
    return now < limit && now - bornAt < MAX_STALE_AGE;
  }

  /** False if the origin wants to be asked for every reader. */
  public boolean isReusable() {
    return expiresAt + whileRevalidating > fetchedAt;
  }

  /** When there is no more use for the page. */
  public long keepUntil() {
    return Math.max(expiresAt, bornAt + MAX_STALE_AGE);
  }

  public Freshness endingBy(long time) {
    return time >= expiresAt ? this : new Freshness(bornAt, fetchedAt, time, 0, ifError, false);
  }

  public long ageSeconds(long now) {
    return Math.max(0, now - bornAt) / 1000;
  }

  /** Negative once the page is stale. */
  public long ttlSeconds(long now) {
    return Math.floorDiv(expiresAt - now, 1000);
  }
}
