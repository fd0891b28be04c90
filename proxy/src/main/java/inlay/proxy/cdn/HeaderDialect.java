package inlay.proxy.cdn;

import inlay.proxy.http.Headers;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.ResponseHeaders;
import java.util.List;
import java.util.stream.Stream;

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

  /** Neither Varnish nor Fastly has the scheme in its key. */
  static final List<String> SCHEME_HEADERS = List.of("x-forwarded-proto", "fastly-ssl");

  /** The request headers for which Inlay may answer otherwise at a page's URL. */
  static final List<String> SELECTING_HEADERS =
      Stream.of(
              List.of("accept", "authorization", "cookie"),
              SCHEME_HEADERS,
              CachePolicy.partialPageHeaders())
          .flatMap(List::stream)
          .toList();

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

  /**
   * For a response that the CDN must not store. Fastly goes by {@code private} alone. It and
   * Varnish remember such a response for minutes, and without Vary that would hide the page for
   * everyone.
   */
  Headers unstorable(Headers headers) {
    Headers marked = ResponseHeaders.asPrivate(withoutInstructions(headers));
    if (followsVary) {
      marked = ResponseHeaders.varying(marked, SELECTING_HEADERS);
    }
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
