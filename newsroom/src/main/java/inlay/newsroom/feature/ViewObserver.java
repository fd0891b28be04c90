package inlay.newsroom.feature;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.newsroom.view.Visits;
import inlay.proxy.admin.Call;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Reason;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.time.InstantSource;
import java.util.stream.Stream;

/** Records the requests and beacons that may be views of a story. It runs on every hit. */
final class ViewObserver implements ResponseObserver {
  /**
   * Browsers mark prefetches and prerenders with these. Many such pages are never shown, so the
   * request does not count; {@code beacon.js} reports those that are.
   */
  private static final AsciiString[] PREFETCH_HEADERS =
      Stream.of("sec-purpose", "purpose", "x-purpose", "x-moz")
          .map(AsciiString::cached)
          .toArray(AsciiString[]::new);

  private final Visits visits;
  private final AsciiString regionHeader;
  private final CachePolicy policy;
  private final InstantSource clock;

  ViewObserver(Visits visits, String regionHeader, CachePolicy policy, InstantSource clock) {
    this.policy = policy;
    this.visits = visits;
    this.regionHeader = AsciiString.cached(regionHeader);
    this.clock = clock;
  }

  @Override
  public void answered(RequestHead request, Response response, long bytes, long nanos) {
    if ((response.status() == 200 || response.status() == 304)
        && request.method().equals("GET")
        && response.outcome() != Outcome.OWN
        && !response.reason().equals(Reason.PREVIEW.label())
        && mayBeAPage(response)) {
      addVisit(request);
    }
  }

  /** A beacon stands for a GET of the path in its body, sent from one of the site's own pages. */
  void beacon(Call beacon) {
    String target = Url.toAscii(new String(beacon.body(), UTF_8).strip(), UTF_8);
    if (!target.startsWith("/")) {
      throw new IllegalArgumentException("expected the page's path as the body");
    }
    RequestHead sent = beacon.request();
    RequestHead get = RequestHead.get(sent.url().withTarget(target), sent.headers(), sent.client());
    boolean preview =
        policy.decide(get, clock.millis()) instanceof Decision.Bypass bypass
            && bypass.reason() == Reason.PREVIEW;
    if (!preview && !"cross-site".equals(get.header("Sec-Fetch-Site"))) {
      addVisit(get);
    }
  }

  private void addVisit(RequestHead request) {
    HttpHeaders headers = request.headers();
    for (AsciiString name : PREFETCH_HEADERS) {
      if (headers.contains(name)) {
        return;
      }
    }
    boolean regional = !regionHeader.isEmpty() && request.client().viaTrustedProxy();
    visits.add(
        clock.millis(),
        request.client().address(),
        request.host(),
        request.target(),
        headers.get(HttpHeaderNames.USER_AGENT, ""),
        regional ? headers.get(regionHeader, "") : "");
  }

  /** Keeps a page's images and scripts out of the queue. A 304 names no type. */
  private static boolean mayBeAPage(Response response) {
    String type = response.headers().mediaType();
    return type.equals("text/html") || type.isEmpty() || type.equals("application/xhtml+xml");
  }
}
