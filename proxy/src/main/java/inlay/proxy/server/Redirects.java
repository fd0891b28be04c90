package inlay.proxy.server;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends readers to https and to the canonical host, and adds HSTS. A redirect's host is always one
 * of the site's, since no other gets past {@link RequestValidator}.
 */
public final class Redirects {
  private static final String HSTS = "Strict-Transport-Security";

  private final RedirectSettings settings;
  private final Predicate<String> hasCertificate;
  private final Supplier<List<Listener>> listeners;
  private final @Nullable String canonical;
  private final @Nullable Headers hsts;

  /**
   * @param hasCertificate whether https works for a host name yet
   * @param listeners the plain one, then any with TLS
   */
  public Redirects(
      RedirectSettings settings,
      Predicate<String> hasCertificate,
      Supplier<List<Listener>> listeners) {
    this.settings = settings;
    this.hasCertificate = hasCertificate;
    this.listeners = listeners;
    this.canonical = settings.host().map(Url::withoutPort).orElse(null);
    this.hsts = settings.hsts().map(value -> Headers.of(HSTS, value)).orElse(null);
  }

  /** The site itself, if the settings ask for nothing. */
  public RequestHandler before(RequestHandler site) {
    return settings.https() || canonical != null || hsts != null
        ? request -> handle(request, site)
        : site;
  }

  /** Where a reader who connects directly and asks for this URL ends up, after any redirects. */
  public Url destination(Url url) {
    var reader = new ClientInfo("", url.scheme(), false);
    String location = location(RequestHead.get(url, new DefaultHttpHeaders(), reader));
    return location == null ? url : destination(Url.split(location).orElseThrow());
  }

  private CompletableFuture<Response> handle(Request request, RequestHandler site) {
    RequestHead head = request.head();
    boolean secure = head.client().scheme().equals("https");
    String location =
        (secure || !settings.https()) && !isAlias(head.host()) ? null : location(head);
    CompletableFuture<Response> response =
        location == null ? site.handle(request) : completedFuture(redirect(head, location));
    Headers header = hsts;
    return secure && header != null ? response.thenApply(each -> with(each, header)) : response;
  }

  private boolean isAlias(String host) {
    return canonical != null && !canonical.equals(Url.withoutPort(host));
  }

  private @Nullable String location(RequestHead head) {
    // Another ACME client may be behind Inlay, and its challenge is for this very host.
    if (!head.target().startsWith("/") || head.target().startsWith(RequestValidator.CHALLENGES)) {
      return null;
    }
    Url asked = head.url();
    String name = asked.hostWithoutPort();
    boolean upgrade = settings.https() && !asked.isSecure() && isCertainlyPlain(head);
    // A browser learns HSTS for an alias only by visiting it over https.
    boolean viaAlias = upgrade && hsts != null && hasCertificate.test(name);
    String to = canonical == null || viaAlias ? name : canonical;
    if (upgrade && hasCertificate.test(to)) {
      return new Url("https", to + ":" + httpsPort(head), asked.target())
          .withoutDefaultPort()
          .toString();
    }
    if (to.equals(name) || (asked.isSecure() && !hasCertificate.test(to))) {
      return null;
    }
    // With no scheme, a browser keeps its own, which a proxy in front may not have reported.
    String scheme = asked.isSecure() || isCertainlyPlain(head) ? asked.scheme() + ":" : "";
    String host =
        settings
            .host()
            .filter(given -> !given.equals(to))
            .orElse(to + asked.host().substring(name.length()));
    return scheme + "//" + host + asked.target();
  }

  /**
   * A proxy that ends TLS sends every request on as http, so redirecting those would never end. It
   * is enough here that one claims to, trusted or not: a false claim only forgoes a redirect.
   */
  private static boolean isCertainlyPlain(RequestHead head) {
    List<String> claims = Headers.tokensOf(head.headers(), "X-Forwarded-Proto");
    return claims.isEmpty() ? !head.client().viaTrustedProxy() : !claims.contains("https");
  }

  /**
   * The TLS listener's, if the reader named the plain one's. If not, ports are mapped on the way.
   */
  private int httpsPort(RequestHead head) {
    List<Listener> bound = listeners.get();
    boolean direct =
        bound.size() > 1
            && !head.client().viaTrustedProxy()
            && head.url().port() == bound.get(0).address().getPort();
    return settings.httpsPort().orElse(direct ? bound.get(1).address().getPort() : 443);
  }

  /** A 308 keeps the method and the body. Nothing stores either, so a setting can be taken back. */
  private static Response redirect(RequestHead head, String location) {
    return Response.own(head.isRead() ? 301 : 308, "text/plain", new byte[0])
        .with("Location", location);
  }

  private static Response with(Response response, Headers header) {
    return new Response(
        response.status(),
        response.headers().overriddenBy(header),
        response.ownHeaders(),
        response.content(),
        response.cacheStatus());
  }
}
