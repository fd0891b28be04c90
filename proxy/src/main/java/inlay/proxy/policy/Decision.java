package inlay.proxy.policy;

/** What a request alone decides: it has a key, or it bypasses the cache. */
public sealed interface Decision permits Decision.Bypass, CacheKey {
  /**
   * The request goes to the origin as it came.
   *
   * @param culprit the name of the cookie, parameter, segment, rule or header behind the reason
   */
  record Bypass(Reason reason, String culprit) implements Decision {}
}
