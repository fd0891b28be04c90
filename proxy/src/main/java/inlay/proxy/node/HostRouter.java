package inlay.proxy.node;

import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.http.Url;
import inlay.proxy.site.SiteConfig;
import java.util.HashMap;
import java.util.List;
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
    return siteOf(request.head()).readers().handle(request);
  }

  @Override
  public void answered(RequestHead request, Response response, long bytes, long nanos) {
    siteOf(request).observer().answered(request, response, bytes, nanos);
  }

  private SiteConfig siteOf(RequestHead request) {
    if (top.settings().sites().isEmpty()) {
      return top;
    }
    SiteConfig site = byHost.get(request.host());
    return site != null ? site : byHost.getOrDefault(Url.withoutPort(request.host()), top);
  }
}
