package inlay.proxy.node;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.http.Url;
import inlay.proxy.site.SiteConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Gives each reader's request to the site that lists its host, with its port or else without. The
 * top level gets the rest. It never changes, so a response is counted by the site that made it.
 */
final class HostRouter implements RequestHandler, ResponseObserver {
  private final SiteConfig top;
  private final Map<String, SiteConfig> byHost = new HashMap<>();

  /** The first site is the top level. */
  HostRouter(List<SiteConfig> sites) {
    top = sites.get(0);
    sites.forEach(site -> site.settings().server().hosts().forEach(host -> byHost.put(host, site)));
  }

  @Override
  public CompletableFuture<Response> handle(Request request) {
    if (top.settings().sites().isEmpty()) {
      return top.readers().handle(request);
    }
    RequestHead head = request.head();
    SiteConfig site = siteOf(head.host());
    if (site == top && isDottedHostOfAnotherSite(head.host())) {
      return completedFuture(Response.error(421, Outcome.REFUSED, "unknown-host"));
    }
    CompletableFuture<Response> response = site.readers().handle(request);
    // A CDN stores by Host, and may pass on a reader's X-Forwarded-Host, which chose the site.
    SiteConfig addressed = head.client().viaTrustedProxy() ? siteOfHostHeader(head) : site;
    return addressed == site || addressed.cdn().isEmpty()
        ? response
        : response.thenApply(addressed.cdn().get()::forOtherSite);
  }

  @Override
  public void answered(RequestHead request, Response response, long bytes, long nanos) {
    siteOf(request.host()).observer().answered(request, response, bytes, nanos);
  }

  /** {@code sport.example.} is sport's name in the DNS, so the top level must not answer it. */
  private boolean isDottedHostOfAnotherSite(String host) {
    String name = Url.withoutPort(host);
    return name.endsWith(".")
        && siteOf(name.substring(0, name.length() - 1) + host.substring(name.length())) != top;
  }

  private SiteConfig siteOfHostHeader(RequestHead request) {
    return siteOf(
        request.headers().get(HttpHeaderNames.HOST, request.host()).toLowerCase(Locale.ROOT));
  }

  private SiteConfig siteOf(String host) {
    if (top.settings().sites().isEmpty()) {
      return top;
    }
    SiteConfig site = byHost.get(host);
    return site != null ? site : byHost.getOrDefault(Url.withoutPort(host), top);
  }
}
