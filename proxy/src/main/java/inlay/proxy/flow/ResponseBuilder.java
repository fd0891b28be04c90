package inlay.proxy.flow;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.blocks.assemble.HotCopies;
import inlay.proxy.http.Content;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.Response;
import inlay.proxy.policy.ConditionalRequests;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Targets;
import inlay.proxy.store.Page;
import java.util.List;

/** The last step of a request: from what was found and assembled to status, headers and content. */
final class ResponseBuilder {
  private final Targets targets;
  private final HotCopies hotCopies;
  private final SlowClientLimiter stragglers;

  ResponseBuilder(Targets targets, Tiers tiers) {
    this.targets = targets;
    this.hotCopies = tiers.hotCopies();
    this.stragglers = tiers.stragglers();
  }

  Response cached(PageSource.Cached found, Assembly assembly, RenderContext filling) {
    Request request = filling.request();
    Page page = found.page();
    int status = page.copy().status();
    Headers headers = status / 100 == 3 ? withTracking(request, page.headers()) : page.headers();
    if (filling.isUnshareable()) {
      headers = headers.with("Cache-Control", "private, no-store");
    }
    HitHeaders own = HitHeaders.of(found, assembly, filling.now());
    String etag = own.etag();
    if (status / 100 == 2
        && !filling.isUnshareable()
        && ConditionalRequests.isNotModified(request, etag, headers)) {
      return new Response(
          304,
          page.notModifiedHeaders(),
          own.in(Coding.IDENTITY),
          Content.Whole.NONE,
          found.outcome(),
          "");
    }
    ConditionalRequests.Range range =
        status == 200 ? ConditionalRequests.range(request, etag, headers, assembly.length()) : null;
    Body body =
        range == null
            ? hotCopies.choose(
                assembly, page.heat(), ContentCodings.accepted(request), filling.now())
            : assembly.plain(range.first(), range.length());
    stragglers.watch(request, page, body);
    return range == null
        ? new Response(
            status, headers, own.in(body.coding()), new Content.Whole(body), found.outcome(), "")
        : partial(
            range, body, assembly.length(), headers, own.in(Coding.IDENTITY), found.outcome());
  }

  private static Response partial(
      ConditionalRequests.Range range,
      Body plain,
      long size,
      Headers headers,
      Headers own,
      Outcome outcome) {
    if (range.length() == 0) {
      Headers none = Headers.of("Content-Range", "bytes */" + size, "Cache-Control", "no-store");
      return new Response(416, none, own, Content.Whole.NONE, outcome, "");
    }
    String part =
        "bytes " + range.first() + "-" + (range.first() + range.length() - 1) + "/" + size;
    return new Response(
        206, headers, own.plus("Content-Range", part), new Content.Whole(plain), outcome, "");
  }

  /** A response for one reader, whose body is the origin's. */
  Response relayed(Request request, PageSource.Relayed found, Headers opened, Content content) {
    Headers headers = ResponseHeaders.relayed(opened, found.reason());
    int status = found.response().status();
    boolean neutral = !found.asSent();
    String forward =
        found.outcome() != Outcome.BYPASS
            ? "inlay; fwd=uri-miss; detail="
            : "inlay; fwd=bypass; detail=";
    Headers own = Headers.of(Response.CACHE_STATUS, forward + found.reason().label());
    // The origin saw neither this reader's validators nor their tracking parameters.
    if (neutral
        && status == 200
        && ConditionalRequests.isNotModified(request, headers.get("ETag"), headers)) {
      content.discard();
      return new Response(
          304,
          headers.without("Content-Encoding"),
          own,
          Content.Whole.NONE,
          found.outcome(),
          found.reason().label());
    }
    return new Response(
        status,
        neutral && status / 100 == 3 ? withTracking(request, headers) : headers,
        own,
        content,
        found.outcome(),
        found.reason().label());
  }

  /** A response for one reader, whose body was assembled. */
  Response relayed(
      PageSource.Relayed found, Headers opened, Assembly assembly, RenderContext filling) {
    Request request = filling.request();
    Body body =
        Coding.GZIP.isIn(ContentCodings.accepted(request)) ? assembly.gzip() : assembly.plain();
    Headers headers =
        ResponseHeaders.varying(ResponseHeaders.assembled(opened), List.of("Accept-Encoding"));
    if (filling.isUnshareable()) {
      headers = headers.with("Cache-Control", "private, no-store");
    }
    return relayed(
        request, found, ResponseHeaders.coded(headers, body.coding()), new Content.Whole(body));
  }

  static Response unavailable(Reason reason) {
    int status =
        switch (reason) {
          case ORIGIN_BUSY -> 503;
          case ORIGIN_TIMEOUT -> 504;
          default -> 502;
        };
    return Response.error(status, Outcome.ERROR, reason.label());
  }

  private Headers withTracking(Request request, Headers headers) {
    String location = headers.get("Location");
    return location == null
        ? headers
        : headers.with("Location", targets.withTrackingOf(request.target(), location));
  }
}
