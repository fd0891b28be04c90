package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.HttpDates;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the origin has told this cache about a response, from whichever header counts: {@code
 * Inlay-Cache-Control}, else {@code CDN-Cache-Control}, else {@code Surrogate-Control} and {@code
 * Cache-Control} together.
 *
 * @param lifetime in milliseconds, if the origin gave one
 * @param audience whom the header that counts was written for
 */
record CacheDirectives(
    Directives directives, @Nullable Reason refusal, OptionalLong lifetime, Audience audience) {

  enum Audience {
    /** Inlay-Cache-Control. */
    INLAY,
    /** CDN-Cache-Control and Surrogate-Control. */
    SHARED_CACHES,
    /** Cache-Control and Expires. */
    ALL_CACHES
  }

  /** Headers for one make of cache, in which any of these words keeps a response out of it. */
  private static final List<String> VENDOR_HEADERS =
      List.of("X-LiteSpeed-Cache-Control", "Edge-Control");

  private static final Pattern VENDOR_REFUSAL =
      Pattern.compile("(?i)(?<![!\\w-])(no-cache|no-store|private|bypass-cache)");

  static CacheDirectives read(int status, Headers response, long now) {
    if (!response.has("Inlay-Cache-Control")) {
      return forAnyCache(status, response, now);
    }
    CacheDirectives ours =
        targeted(Directives.parse(response.text("Inlay-Cache-Control")), null, Audience.INLAY);
    if (ours.refusal != null || ours.lifetime.isPresent() || ours.directives.has("public")) {
      return ours;
    }
    // This Inlay-Cache-Control only sets limits, so the other headers still decide whether to
    // store.
    CacheDirectives others = forAnyCache(status, response, now);
    return new CacheDirectives(
        ours.directives.over(others.directives), others.refusal, others.lifetime, others.audience);
  }

  private static CacheDirectives forAnyCache(int status, Headers response, long now) {
    Directives standard = Directives.parse(response.text("Cache-Control"));
    Reason ifVendorRefuses = vendorLimit(response, now) == 0 ? Reason.NO_STORE : null;
    Reason ifPrivate = standard.forbids("private") ? Reason.PRIVATE : ifVendorRefuses;
    Optional<Directives> cdn = Directives.targeted(response.text("CDN-Cache-Control"));
    if (cdn.isPresent()) {
      return targeted(cdn.get(), ifPrivate, Audience.SHARED_CACHES);
    }
    Directives surrogate = Directives.surrogate(response.text("Surrogate-Control"));
    boolean understood = standard.has("must-understand") && Cacheability.isUnderstood(status);
    boolean noStore =
        surrogate.forbids("no-store")
            || (!understood && (standard.forbids("no-store") || standard.has("must-understand")));
    Reason refusal = ifPrivate == null && noStore ? Reason.NO_STORE : ifPrivate;
    if (surrogate.has("max-age")) {
      return targeted(surrogate, refusal, Audience.SHARED_CACHES);
    }
    OptionalLong lifetime = lifetime(standard);
    if (lifetime.isEmpty() && response.has("Expires")) {
      long date = HttpDates.parse(response.get("Date")).orElse(now);
      lifetime =
          OptionalLong.of(
              Math.max(0, HttpDates.parse(response.get("Expires")).orElse(date) - date));
    }
    if (lifetime.isEmpty()
        && !response.has("Cache-Control")
        && response.tokens("Pragma").contains("no-cache")) {
      lifetime = OptionalLong.of(0);
    }
    return new CacheDirectives(standard, refusal, lifetime, Audience.ALL_CACHES);
  }

  /**
   * The milliseconds that the origin allows nginx, LiteSpeed or Akamai. This can shorten a lifetime
   * but never gives one, since a long one relies on purges that only that cache hears.
   */
  static long vendorLimit(Headers response, long now) {
    long limit = Long.MAX_VALUE;
    for (String name : VENDOR_HEADERS) {
      String field = response.text(name);
      limit =
          Math.min(
              limit,
              VENDOR_REFUSAL.matcher(field).find()
                  ? 0
                  : Directives.parse(field).mistypedLifetime());
    }
    for (String nginx : response.all("X-Accel-Expires")) {
      boolean absolute = nginx.startsWith("@");
      OptionalLong millis = Directives.deltaMillis(nginx.substring(absolute ? 1 : 0));
      if (millis.isPresent()) {
        limit = Math.min(limit, Math.max(0, millis.getAsLong() - (absolute ? now : 0)));
      }
    }
    return limit;
  }

  /**
   * Whether the origin has said that the response may be stored, and so vouches that it is whole.
   */
  boolean vouches() {
    return lifetime.orElse(0) > 0 || audience == Audience.INLAY || isComplete();
  }

  /**
   * Whether the WordPress plugin says that PHP finished the page and set no caching headers of its
   * own.
   */
  boolean isComplete() {
    return directives.has("complete");
  }

  /**
   * Whether the only obstacle is {@code max-age=0} or a past Expires, which servers add for
   * browsers.
   */
  boolean onlyExpiresAtOnce() {
    return audience == Audience.ALL_CACHES
        && lifetime.orElse(1) == 0
        && !directives.has("s-maxage")
        && !isNoCache(directives);
  }

  private static CacheDirectives targeted(
      Directives directives, @Nullable Reason otherwise, Audience audience) {
    Reason refusal = directives.forbids("no-store") ? Reason.NO_STORE : otherwise;
    return new CacheDirectives(
        directives,
        directives.forbids("private") ? Reason.PRIVATE : refusal,
        lifetime(directives),
        audience);
  }

  private static OptionalLong lifetime(Directives directives) {
    if (isNoCache(directives)) {
      return OptionalLong.of(0);
    }
    return directives.has("s-maxage")
        ? directives.millis("s-maxage")
        : directives.millis("max-age");
  }

  /** {@code no-cache="header"} restricts only that header, unless another no-cache follows. */
  private static boolean isNoCache(Directives directives) {
    return directives.mentions("no-cache") > (directives.text("no-cache").isEmpty() ? 0 : 1);
  }

  /** Headers that may not be stored with the page. */
  List<String> unstorableHeaders() {
    return Headers.tokensOf(directives.text("no-cache"));
  }

  long whileRevalidating() {
    return mustRevalidate() ? 0 : directives.millis("stale-while-revalidate").orElse(0);
  }

  /**
   * How long a stale page may cover an error. s-maxage forbids that (RFC 9111, section 5.2.2.10)
   * unless stale-if-error allows it.
   */
  long ifError() {
    long unlessSaid = directives.has("s-maxage") ? 0 : Freshness.MAX_STALE_AGE;
    return mustRevalidate() ? 0 : directives.millis("stale-if-error").orElse(unlessSaid);
  }

  private boolean mustRevalidate() {
    return isNoCache(directives)
        || directives.forbids("must-revalidate")
        || directives.forbids("proxy-revalidate");
  }
}
