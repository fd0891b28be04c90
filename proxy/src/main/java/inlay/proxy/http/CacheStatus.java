package inlay.proxy.http;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Pattern;

/**
 * What the cache did with a request. It feeds the Cache-Status header (RFC 9211), the metrics and
 * the access log.
 *
 * @param collapsed whether the request shared another's fetch
 * @param detail why the cache did not answer, from a fixed set of words; or empty
 */
public record CacheStatus(Outcome outcome, Forward forward, boolean collapsed, String detail) {
  public static final String HEADER = "Cache-Status";

  /** The nearest cache adds the header's last member. */
  private static final Pattern OWN_MEMBER =
      Pattern.compile(
          "(?:^|,\\s*)inlay(?=;)(?:; fwd=[\\w-]+)?(; stored)?(?:; detail=([\\w-]+))?[^,]*$");

  public static final CacheStatus HIT = new CacheStatus(Outcome.HIT, Forward.NONE, false, "");
  public static final CacheStatus STALE = new CacheStatus(Outcome.STALE, Forward.NONE, false, "");

  /** Why the request went to the origin. */
  public enum Forward {
    NONE(""),
    URI_MISS("; fwd=uri-miss"),
    VARY_MISS("; fwd=vary-miss"),
    STALE("; fwd=stale"),
    BYPASS("; fwd=bypass");

    private final String parameter;

    Forward(String parameter) {
      this.parameter = parameter;
    }
  }

  /**
   * What a client can read from the header: whether its request stored the page, and the detail.
   */
  public record Reported(boolean stored, String detail) {}

  /** Empty unless Inlay wrote the header's last member. */
  public static Optional<Reported> parse(String header) {
    return OWN_MEMBER
        .matcher(header)
        .results()
        .findFirst()
        .map(own -> new Reported(own.group(1) != null, requireNonNullElse(own.group(2), "")));
  }

  public static CacheStatus unstored(String detail) {
    return new CacheStatus(Outcome.UNSTORED, Forward.URI_MISS, false, detail);
  }

  public static CacheStatus bypass(String detail) {
    return new CacheStatus(Outcome.BYPASS, Forward.BYPASS, false, detail);
  }

  public static CacheStatus staleIfError(String detail) {
    return new CacheStatus(Outcome.STALE, Forward.STALE, false, detail);
  }

  /** The header's value for a response that is not from a stored page. */
  public String header() {
    if (forward == Forward.NONE) {
      return "inlay; detail=" + (detail.isEmpty() ? outcome.label() : detail);
    }
    return "inlay" + forward.parameter + "; detail=" + detail;
  }

  /** The header's value for a stored page that is fresh for so many more seconds. */
  public String header(long ttl) {
    if (outcome == Outcome.MISS) {
      return "inlay" + forward.parameter + "; stored" + (collapsed ? "; collapsed" : "");
    }
    return (forward == Forward.NONE ? "inlay; hit" : header()) + "; ttl=" + ttl;
  }
}
