package inlay.proxy.cdn;

import inlay.proxy.http.Headers;
import inlay.proxy.policy.ResponseHeaders;
import java.util.List;

/**
 * The headers in which one CDN is told a response's tags and lifetime.
 *
 * @param maxTags on one response
 * @param lifetimeHeader if it is Cache-Control, the lifetime is in {@code s-maxage}
 * @param followsVary whether the CDN keeps responses apart by Vary, with no setting of its own
 */
record HeaderDialect(String tagHeader, int maxTags, String lifetimeHeader, boolean followsVary) {
  static final String CACHE_CONTROL = "Cache-Control";

  /** Headers for CDNs that the origin may have sent. Only Inlay knows what they should say. */
  private static final String[] FOR_CDNS = {
    "Cache-Tag", "CDN-Tag", "CDN-Cache-Control", "Cloudflare-CDN-Cache-Control", "Edge-Control"
  };

  /** How many tags fit a header of this size. The site's own tag is longer than the rest. */
  static int tagsIn(int bytes) {
    return bytes / (CdnTags.LENGTH + 1) - 1;
  }

  /** Adds tags, in place of any that the origin gave. */
  Headers tagged(Headers headers, List<String> tags) {
    boolean bySpace = tagHeader.matches("(?i)surrogate-key|xkey");
    return headers.with(tagHeader, String.join(bySpace ? " " : ",", tags));
  }

  Headers withoutInstructions(Headers headers) {
    Headers rest = headers.without(FOR_CDNS).without(tagHeader);
    return usesSharedMaxAge() ? rest : rest.without(lifetimeHeader);
  }

  /** For a response that the CDN must not store. Fastly goes by {@code private} alone. */
  Headers unstorable(Headers headers) {
    Headers marked = ResponseHeaders.asPrivate(withoutInstructions(headers));
    return usesSharedMaxAge() ? marked : marked.plus(lifetimeHeader, "no-store, max-age=0");
  }

  /**
   * Cache-Control, and the CDN's lifetime. Inlay decides when a stale page may be served, so the
   * CDN is allowed none.
   *
   * @param forBrowsers the directives for browsers; may be empty
   */
  Headers lifetime(String forBrowsers, long seconds) {
    if (usesSharedMaxAge()) {
      String own = "s-maxage=" + seconds + ", stale-while-revalidate=0";
      return Headers.of(CACHE_CONTROL, forBrowsers.isEmpty() ? own : forBrowsers + ", " + own);
    }
    String own = "max-age=" + seconds + ", stale-while-revalidate=0";
    return forBrowsers.isEmpty()
        ? Headers.of(lifetimeHeader, own)
        : Headers.of(CACHE_CONTROL, forBrowsers, lifetimeHeader, own);
  }

  boolean usesSharedMaxAge() {
    return lifetimeHeader.equalsIgnoreCase(CACHE_CONTROL);
  }
}
