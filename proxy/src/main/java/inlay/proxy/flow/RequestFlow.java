package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.proxy.cache.CacheLookup;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cookies.CookieJudge;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.Response;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Reason;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A request from top to bottom: key it, look it up, fetch on a miss, fill the blocks, and build the
 * response. On a hit every future here is already complete, so all of it runs at once on the event
 * loop. A miss goes on in {@link RequestCollapser}.
 */
public final class RequestFlow implements RequestHandler {
  private final CachePolicy policy;
  private final PageCache cache;
  private final RequestCollapser collapser;
  private final PassThrough passThrough;
  private final CookieFlow cookies;
  private final MemberFlow members;
  private final Relay relay;
  private final PlaceholderResolver placeholders;
  private final ResponseBuilder responses;
  private final InstantSource clock;
  private final WaitingRequests waiting;

  public RequestFlow(
      CachePolicy policy,
      CookieJudge judge,
      PageCache cache,
      RequestCollapser collapser,
      PassThrough passThrough,
      MemberFlow members,
      Relay relay,
      Map<String, Block> blocks,
      ResponseBuilder responses,
      WaitingRequests waiting,
      InstantSource clock) {
    this.policy = policy;
    this.cache = cache;
    this.collapser = collapser;
    this.passThrough = passThrough;
    this.cookies = new CookieFlow(judge, cache, passThrough, clock);
    this.members = members;
    this.relay = relay;
    this.placeholders = new PlaceholderResolver(blocks, this::find, passThrough, relay);
    this.responses = responses;
    this.waiting = waiting;
    this.clock = clock;
  }

  @Override
  public CompletableFuture<Response> handle(Request request) {
    long now = clock.millis();
    CompletableFuture<PageSource> source = findPage(request, now);
    CompletableFuture<Response> response =
        source.isDone()
            ? respond(request, source.join(), now)
            : source.thenCompose(found -> respond(request, found, clock.millis()));
    if (!response.isDone()) {
      waiting.add(response);
    }
    return response;
  }

  /** Only a whole page can be a group's. With a session cookie, an ESI include bypasses. */
  private CompletableFuture<PageSource> findPage(Request request, long now) {
    Decision decision = policy.decide(request.head(), now);
    CompletableFuture<PageSource> forMember =
        decision instanceof Decision.Bypass bypass && bypass.reason() == Reason.SESSION
            ? members.find(request, bypass, cookies, now)
            : null;
    return forMember == null ? find(request, decision, now) : forMember;
  }

  private CompletableFuture<PageSource> find(Request request, long now) {
    return find(request, policy.decide(request.head(), now), now);
  }

  private CompletableFuture<PageSource> find(Request request, Decision decision, long now) {
    if (decision instanceof CacheKey key) {
      return lookUp(request, key, now);
    }
    var bypass = (Decision.Bypass) decision;
    return CookieJudge.isForCookies(bypass)
        ? cookies.find(request, request.head(), bypass, key -> lookUp(request, key, now), now)
        : passThrough.bypass(request, bypass.reason());
  }

  private CompletableFuture<PageSource> lookUp(Request request, CacheKey key, long now) {
    CacheLookup lookup = cache.lookup(key, request.head(), now);
    if (lookup instanceof CacheLookup.Servable found) {
      return completedFuture(collapser.serve(request, found));
    }
    // A request with an expired page to fall back on waits only for upstream.patience.
    return lookup instanceof CacheLookup.Absent && waiting.isFull()
        ? WaitingRequests.refusal()
        : collapser.miss(request, key, lookup);
  }

  private CompletableFuture<Response> respond(Request request, PageSource source, long now) {
    cookies.note(request.head(), source);
    if (source instanceof PageSource.Cached cached) {
      var context = responses.contextFor(request, cached, now);
      if (cached.member() != null) {
        context.fillFor(cached.member());
      }
      return placeholders
          .fill(cached.entry().response().template(), context)
          .thenCompose(assembly -> responses.cached(cached, assembly, context));
    }
    if (source instanceof PageSource.Relayed relayed) {
      members.note(request.head(), relayed.response().headers());
      var context = new RenderContext(request, relayed.reason() == Reason.PREVIEW, now);
      return relay
          .open(context, relayed, template -> placeholders.fill(template, context))
          .thenApply(opened -> responses.relayed(request.head(), relayed, opened))
          .exceptionally(
              cutShort -> ResponseBuilder.unavailable(OriginFailure.of(cutShort).reason()));
    }
    return completedFuture(ResponseBuilder.unavailable(((PageSource.Unavailable) source).reason()));
  }
}
