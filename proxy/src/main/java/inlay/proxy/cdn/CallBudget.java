package inlay.proxy.cdn;

import java.util.List;

/**
 * When a CDN may next be called: a token bucket, the time that the CDN has asked for, and a
 * back-off after failures. It is stored, so the limits hold across nodes and restarts. Times are
 * epoch milliseconds, and one that lies further ahead than it can have been set counts as past.
 */
final class CallBudget {
  private static final long FIRST_BACK_OFF_MILLIS = 1_000;
  private static final long MAX_BACK_OFF_MILLIS = 30_000;
  private static final long MAX_RETRY_AFTER_MILLIS = 3_600_000;
  private static final long CLOCK_SKEW_MILLIS = 5_000;

  /** The tokens that the bucket lacked at {@code spentAt}. */
  private double spent;

  private long spentAt;
  private long blockedUntil;
  private long failedAt;
  private long backOff;

  /** Whether the CDN must not be called, whatever tokens there are. */
  boolean isWaiting(long now) {
    return isAhead(blockedUntil, now, MAX_RETRY_AFTER_MILLIS)
        || isAhead(failedAt + backOff, now, backOff);
  }

  void spend(double tokens, CallLimits limits, long now) {
    spent = limits.burst() - tokens(limits, now) + tokens;
    spentAt = now;
  }

  /** Takes the results of calls that were made together. */
  void record(List<CallResult> results, CallLimits limits, long now) {
    if (results.stream().allMatch(CallResult.ACCEPTED::equals)) {
      backOff = 0;
      return;
    }
    failedAt = now;
    backOff = Math.min(Math.max(FIRST_BACK_OFF_MILLIS, 2 * backOff), MAX_BACK_OFF_MILLIS);
    long asked = results.stream().mapToLong(CallResult::retryAfterMillis).max().orElse(0);
    blockedUntil = now + Math.min(asked, MAX_RETRY_AFTER_MILLIS);
    if (results.stream().anyMatch(result -> result.kind() == CallResult.Kind.LIMITED)) {
      // Others draw on the same account. One call is left for when the wait is over.
      spent = limits.burst() - (asked > 0 ? limits.cost(limits.tagsPerCall()) : 0);
      spentAt = now;
    }
  }

  /** Takes what another budget for the same API knows better. */
  void restrictTo(CallBudget other) {
    blockedUntil = Math.max(blockedUntil, other.blockedUntil);
    if (other.spentAt > spentAt) {
      spent = other.spent;
      spentAt = other.spentAt;
    }
  }

  /** A new purge does not wait out a long back-off, since the CDN may be back. */
  void shortenBackOff() {
    backOff = Math.min(backOff, FIRST_BACK_OFF_MILLIS);
  }

  double tokens(CallLimits limits, long now) {
    long elapsed = now >= spentAt - CLOCK_SKEW_MILLIS ? Math.max(0, now - spentAt) : spentAt - now;
    return Math.min(limits.burst(), limits.burst() - spent + limits.refillIn(elapsed));
  }

  /** Whether a time that was set at most {@code longest} ahead has yet to come. */
  static boolean isAhead(long time, long now, long longest) {
    return longest > 0 && now < time && time - now <= longest + CLOCK_SKEW_MILLIS;
  }
}
