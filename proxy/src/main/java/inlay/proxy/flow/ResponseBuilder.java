package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.blocks.assemble.HotCopies;
import inlay.blocks.page.SiteDictionary;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cdn.CdnResponses;
import inlay.proxy.dictionary.DictionaryNegotiator;
import inlay.proxy.dictionary.DictionaryNegotiator.Choice;
import inlay.proxy.http.CacheStatus;
import inlay.proxy.http.Content;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.policy.ConditionalRequests;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Targets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The last step of a request: validators, range and content coding. */
public final class ResponseBuilder {
  /** Compressing this much on the event loop costs less than leaving it. */
  private static final int SHORT_TEXT = 4 << 10;

  private final Targets targets;
  private final PageCache cache;
  private final HotCopies hotCopies;
  private final DictionaryNegotiator dictionaries;
  private final SlowClientLimiter slowClients;
  private final Executor workers;
  private final @Nullable CdnResponses cdn;

  /** {@code cdn} is null unless the site is behind one. */
  public ResponseBuilder(
      Targets targets,
      PageCache cache,
      HotCopies hotCopies,
      DictionaryNegotiator dictionaries,
      SlowClientLimiter slowClients,
      Executor workers,
      @Nullable CdnResponses cdn) {
    this.cache = cache;
    this.targets = targets;
    this.hotCopies = hotCopies;
    this.dictionaries = dictionaries;
    this.slowClients = slowClients;
    this.workers = workers;
    this.cdn = cdn;
  }

  /** The context in which to fill a stored page for {@link #cached}. */
  RenderContext contextFor(Request request, PageSource.Cached source, long now) {
    var context = new RenderContext(request, false, now);
    if (cdn != null) {
      context.trackParts(source);
    }
    return context;
  }

  /** It is complete at once, unless this is the first reader to need the page in some form. */
  CompletableFuture<Response> cached(
      PageSource.Cached source, Assembly assembly, RenderContext context) {
    // A reader's own include is not marked as secret, so it must not meet a dictionary.
    Choice dictionary =
        context.hasPrivateInclude()
            ? Choice.NONE
            : dictionaries.choose(context.request().head(), source.entry(), context.now());
    long unprepared = assembly.unprepared(dictionary.used());
    if (unprepared == 0) {
      return completedFuture(build(source, assembly, dictionary, context));
    }
    return CompletableFuture.supplyAsync(
        () -> {
          assembly.prepare(dictionary.used());
          Response response = build(source, assembly, dictionary, context);
          cache.reweigh(source.entry());
          context.included().forEach(cache::reweigh);
          return response;
        },
        unprepared <= SHORT_TEXT ? Runnable::run : workers);
  }

  private Response build(
      PageSource.Cached source, Assembly assembly, Choice dictionary, RenderContext context) {
    Response response = forReader(source, assembly, dictionary, context);
    return cdn == null
        ? response
        : cdn.forStored(response, context.request().head(), context.parts(), context.isPrivate());
  }

  /** A CDN gets no 304, after which it might keep the tags that the page had before. */
  private Response forReader(
      PageSource.Cached source, Assembly assembly, Choice dictionary, RenderContext context) {
    RequestHead request = context.request().head();
    CacheEntry entry = source.entry();
    int status = entry.response().status();
    SiteDictionary used = dictionary.used();
    Headers headers = used == null ? entry.headers() : entry.dczHeaders();
    headers = status / 100 == 3 ? withTracking(request, headers) : headers;
    HitHeaders own =
        HitHeaders.of(source, assembly, context.now(), cache.ttlSeconds(entry, context.now()));
    if (context.isPrivate()) {
      headers = ResponseHeaders.unstorable(headers);
    } else if (cdn == null
        && status / 100 == 2
        && ConditionalRequests.isNotModified(request, own.etag(), headers)) {
      return new Response(
          304,
          used == null ? entry.notModifiedHeaders() : ResponseHeaders.notModified(headers),
          own.in(Coding.IDENTITY),
          Content.Whole.NONE,
          source.status());
    }
    ConditionalRequests.Range range =
        status == 200
            ? ConditionalRequests.range(request, own.etag(), headers, assembly.length())
            : null;
    Body body =
        range == null
            ? wholeBody(entry, assembly, used, context)
            : assembly.plain(range.first(), range.length());
    slowClients.watch(context.request(), entry, body);
    return range == null
        ? new Response(
            status,
            headers,
            own.in(body.coding(), dictionary.offered()),
            new Content.Whole(body),
            source.status())
        : partial(
            range, body, assembly.length(), headers, own.in(Coding.IDENTITY), source.status());
  }

  /** A body with one reader's include or values in it must not be kept as a hot copy. */
  private Body wholeBody(
      CacheEntry entry,
      Assembly assembly,
      @Nullable SiteDictionary dictionary,
      RenderContext context) {
    if (dictionary != null) {
      return context.isPrivate()
          ? assembly.dcz(dictionary)
          : hotCopies.choose(assembly, entry.hitCounter(), dictionary, context.now());
    }
    int accepted = ContentCodings.accepted(context.request().head());
    if (context.isPrivate()) {
      return assembly.gzipOrPlain(accepted);
    }
    return hotCopies.choose(assembly, entry.hitCounter(), accepted, context.now());
  }

  private static Response partial(
      ConditionalRequests.Range range,
      Body plain,
      long size,
      Headers headers,
      Headers own,
      CacheStatus cacheStatus) {
    if (range.length() == 0) {
      Headers none = Headers.of("Content-Range", "bytes */" + size, "Cache-Control", "no-store");
      return new Response(416, none, own, Content.Whole.NONE, cacheStatus);
    }
    String part =
        "bytes " + range.first() + "-" + (range.first() + range.length() - 1) + "/" + size;
    return new Response(
        206, headers, own.plus("Content-Range", part), new Content.Whole(plain), cacheStatus);
  }

  Response relayed(RequestHead request, PageSource.Relayed source, Relay.Opened opened) {
    Headers headers = ResponseHeaders.relayed(opened.headers(), source.reason());
    int status = source.response().status();
    Headers own = Headers.of(CacheStatus.HEADER, source.status().header());
    // A neutral fetch had neither this reader's validators nor their tracking parameters.
    if (source.neutral()
        && status == 200
        && ConditionalRequests.isNotModified(request, headers.get("ETag"), headers)) {
      opened.content().discard();
      return new Response(
          304, headers.without("Content-Encoding"), own, Content.Whole.NONE, source.status());
    }
    return new Response(
        status,
        source.neutral() && status / 100 == 3 ? withTracking(request, headers) : headers,
        own,
        opened.content(),
        source.status());
  }

  static Response unavailable(Reason reason) {
    int status =
        switch (reason) {
          case OVER_SHARE -> 429;
          // As nginx logs it. A 5xx would let any flood that hangs up raise an alert.
          case ABANDONED -> 499;
          case ORIGIN_BUSY -> 503;
          case ORIGIN_TIMEOUT -> 504;
          default -> 502;
        };
    return Response.error(status, Outcome.ERROR, reason.label());
  }

  private Headers withTracking(RequestHead request, Headers headers) {
    String location = headers.get("Location");
    return location == null
        ? headers
        : headers.with("Location", targets.withTrackingOf(request.target(), location));
  }
}
