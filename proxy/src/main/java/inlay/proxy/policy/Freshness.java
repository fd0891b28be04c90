package inlay.proxy.policy;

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

  /** Whether it may be served in place of an error. */
  public boolean allowsStaleIfError(long now) {
    return now < expiresAt || allowsStaleUntil(expiresAt + ifError, now);
  }

  /**
   * Whether {@code now} is before a limit on serving stale, and the page is not too old for that.
   */
  public boolean allowsStaleUntil(long limit, long now) {
    return now < limit && now - bornAt < MAX_STALE_AGE;
  }

  /** False if the origin requires revalidation for every request. */
  public boolean isReusable() {
    return expiresAt + whileRevalidating > fetchedAt;
  }

  /** When a hit starts to refresh a page that expires at {@code expiry}: in its last fifth. */
  public long refreshAt(long expiry) {
    return expiry - (expiry - fetchedAt) / 5;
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
}
