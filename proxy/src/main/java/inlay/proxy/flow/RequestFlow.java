package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.Response;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.policy.Reason;
import io.netty.channel.EventLoopGroup;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;

/**
 * A request from top to bottom: find a page (key, look up, plan, and on a miss fetch, scan and
 * store), resolve its blocks, assemble, response. On a hit every future here is already complete,
 * so the whole of it runs at once on the event loop.
 */
public final class RequestFlow implements RequestHandler {
  private final InstantSource clock;
  private final Lookup lookup;
  private final Relay relay;
  private final PlaceholderResolver filler;
  private final ResponseBuilder responses;
  private final PurgeRefresher refetcher;

  public RequestFlow(Rules rules, Tiers tiers, Origin origin, EventLoopGroup loops) {
    var passes = new PassThrough(rules, tiers, origin);
    var misses = new RequestCollapser(rules, tiers, origin, passes);
    this.clock = tiers.clock();
    this.lookup = new Lookup(rules, tiers, misses, passes);
    this.relay = new Relay(rules, tiers);
    this.filler = new PlaceholderResolver(rules, lookup, passes, relay);
    this.responses = new ResponseBuilder(rules.policy().targets(), tiers);
    this.refetcher = new PurgeRefresher(rules, tiers, misses, loops);
  }

  @Override
  public CompletableFuture<Response> handle(Request request) {
    long now = clock.millis();
    CompletableFuture<PageSource> found = lookup.find(request, now);
    return found.isDone()
        ? answer(request, found.join(), now)
        : found.thenCompose(late -> answer(request, late, clock.millis()));
  }

  private CompletableFuture<Response> answer(Request request, PageSource found, long now) {
    if (found instanceof PageSource.Cached cached) {
      var filling = new RenderContext(request, false, now);
      return filler
          .fill(cached.page().copy().template(), filling)
          .thenApply(assembly -> responses.cached(cached, assembly, filling));
    }
    if (found instanceof PageSource.Relayed relayed) {
      var filling = new RenderContext(request, relayed.reason() == Reason.PREVIEW, now);
      return relay
          .open(request, relayed, part -> filler.fill(part, filling))
          .thenCompose(opened -> answer(request, relayed, opened, filling))
          .exceptionally(cut -> ResponseBuilder.unavailable(OriginFailure.of(cut).reason()));
    }
    return completedFuture(ResponseBuilder.unavailable(((PageSource.Unavailable) found).reason()));
  }

  private CompletableFuture<Response> answer(
      Request request, PageSource.Relayed relayed, Relay.Opened opened, RenderContext filling) {
    if (opened.template() == null) {
      return completedFuture(
          responses.relayed(request, relayed, opened.headers(), opened.content()));
    }

    return filler
        .fill(opened.template(), filling)
        .thenApply(assembly -> responses.relayed(relayed, opened.headers(), assembly, filling));
  }

  /** Called a few times a second, from one thread, for the work that no reader starts. */
  public void tick(long now) {
    refetcher.tick(now);
  }
}
