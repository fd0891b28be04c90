package inlay.proxy.cdn;

import java.util.Locale;

/**
 * How one call to a CDN ended.
 *
 * @param error for operators, with no secret in it; empty if the call was accepted
 * @param retryAfterMillis what the CDN asked for; 0 if it named no time
 */
record CallResult(Kind kind, String error, long retryAfterMillis) {
  static final CallResult ACCEPTED = new CallResult(Kind.ACCEPTED, "", 0);

  enum Kind {
    ACCEPTED,
    /** Over the CDN's rate limit. */
    LIMITED,
    /** The CDN would not take this request, and may take one for the whole site. */
    REJECTED,
    FAILED;

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static CallResult failed(String error) {
    return new CallResult(Kind.FAILED, error, 0);
  }
}
