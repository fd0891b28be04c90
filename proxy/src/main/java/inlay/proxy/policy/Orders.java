package inlay.proxy.policy;

import inlay.proxy.http.Dates;
import inlay.proxy.http.Fields;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the origin has told this cache about a reply, from whichever field counts: {@code
 * Inlay-Cache-Control}, else {@code CDN-Cache-Control}, else {@code Surrogate-Control} and {@code
 * Cache-Control} together.
 *
 * @param lifetime in milliseconds, if the origin gave one
 * @param audience whom the field that counts was written for
 */
record Orders(
    Directives directives, @Nullable Reason refusal, OptionalLong lifetime, Audience audience) {

  enum Audience {
    /** Inlay-Cache-Control. */
    INLAY,
    /** CDN-Cache-Control and Surrogate-Control. */
    SHARED_CACHES,
    /** Cache-Control and Expires. */
    ALL_CACHES
  }

  /** Fields for one make of cache, in which any of these words keeps a reply out of it. */
  private static final List<String> VENDOR_FIELDS =
      List.of("X-LiteSpeed-Cache-Control", "Edge-Control");

  private static final Pattern VENDOR_REFUSAL =
      Pattern.compile("(?i)(?<![!\\w-])(no-cache|no-store|private|bypass-cache)");

  static Orders read(int status, Fields reply, long now) {
    if (!reply.has("Inlay-Cache-Control")) {
      return forAnyCache(status, reply, now);
    }
    Orders ours =
        targeted(Directives.parse(reply.text("Inlay-Cache-Control")), null, Audience.INLAY);
    if (ours.refusal != null || ours.lifetime.isPresent() || ours.directives.has("public")) {
      return ours;
    }
    // A field that only sets limits is no leave to store what another field forbids.
    Orders others = forAnyCache(status, reply, now);
    return new Orders(
        ours.directives.over(others.directives), others.refusal, others.lifetime, others.audience);
  }

  private static Orders forAnyCache(int status, Fields reply, long now) {
    Directives standard = Directives.parse(reply.text("Cache-Control"));
    Reason ifVendorRefuses = vendorLimit(reply, now) == 0 ? Reason.NO_STORE : null;
    Reason ifPrivate = standard.forbids("private") ? Reason.PRIVATE : ifVendorRefuses;
    Optional<Directives> cdn = Directives.targeted(reply.text("CDN-Cache-Control"));
    if (cdn.isPresent()) {
      return targeted(cdn.get(), ifPrivate, Audience.SHARED_CACHES);
    }
    Directives surrogate = Directives.surrogate(reply.text("Surrogate-Control"));
    boolean understood = standard.has("must-understand") && Storability.isUnderstood(status);
    boolean noStore =
        surrogate.forbids("no-store")
            || (!understood && (standard.forbids("no-store") || standard.has("must-understand")));
    Reason refusal = ifPrivate == null && noStore ? Reason.NO_STORE : ifPrivate;
    if (surrogate.has("max-age")) {
      return targeted(surrogate, refusal, Audience.SHARED_CACHES);
    }
    OptionalLong lifetime = lifetime(standard);
    if (lifetime.isEmpty() && reply.has("Expires")) {
      long date = Dates.parse(reply.get("Date")).orElse(now);
      lifetime =
          OptionalLong.of(Math.max(0, Dates.parse(reply.get("Expires")).orElse(date) - date));
    }
    if (lifetime.isEmpty()
        && !reply.has("Cache-Control")
        && reply.tokens("Pragma").contains("no-cache")) {
      lifetime = OptionalLong.of(0);
    }
    return new Orders(standard, refusal, lifetime, Audience.ALL_CACHES);
  }

  /**
   * The milliseconds that the origin allows nginx, LiteSpeed or Akamai. This can shorten a lifetime
   * but never gives one, since a long one relies on purges that only that cache hears.
   */
  static long vendorLimit(Fields reply, long now) {
    long limit = Long.MAX_VALUE;
    for (String name : VENDOR_FIELDS) {
      String field = reply.text(name);
      limit =
          Math.min(
              limit,
              VENDOR_REFUSAL.matcher(field).find()
                  ? 0
                  : Directives.parse(field).mistypedLifetime());
    }
    for (String nginx : reply.all("X-Accel-Expires")) {
      boolean absolute = nginx.startsWith("@");
      OptionalLong millis = Directives.deltaMillis(nginx.substring(absolute ? 1 : 0));
      if (millis.isPresent()) {
        limit = Math.min(limit, Math.max(0, millis.getAsLong() - (absolute ? now : 0)));
      }
    }
    return limit;
  }

  /** Whether the origin has said that the reply may be stored, and so vouches that it is whole. */
  boolean vouches() {
    return lifetime.orElse(0) > 0 || audience == Audience.INLAY;
  }

  /**
   * Whether {@code max-age=0} or a past Expires is all that is said, as servers do for browsers.
   */
  boolean onlyExpiresAtOnce() {
    return audience == Audience.ALL_CACHES
        && lifetime.orElse(1) == 0
        && !directives.has("s-maxage")
        && !isNoCache(directives);
  }

  private static Orders targeted(
      Directives directives, @Nullable Reason otherwise, Audience audience) {
    Reason refusal = directives.forbids("no-store") ? Reason.NO_STORE : otherwise;
    return new Orders(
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

  /** {@code no-cache="field"} restricts only that field, unless another no-cache follows. */
  private static boolean isNoCache(Directives directives) {
    return directives.mentions("no-cache") > (directives.text("no-cache").isEmpty() ? 0 : 1);
  }

  /** Fields that may not be stored with the page. */
  List<String> unstorableFields() {
    return Fields.tokensOf(directives.text("no-cache"));
  }

  long whileRevalidating() {
    return mustRevalidate() ? 0 : directives.millis("stale-while-revalidate").orElse(0);
  }

  /**
   * RFC 9111 gives s-maxage the force of proxy-revalidate; stale-if-error is leave all the same.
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
