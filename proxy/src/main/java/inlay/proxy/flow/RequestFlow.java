package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.Handler;
import inlay.proxy.http.Reply;
import inlay.proxy.http.Request;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.policy.Reason;
import io.netty.channel.EventLoopGroup;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;

/**
 * A request from top to bottom: find a page (key, look up, plan, and on a miss fetch, scan and
 * store), resolve its blocks, assemble, reply. On a hit every future here is already complete, so
 * the whole of it runs at once on the event loop.
 */
public final class RequestFlow implements Handler {
  private final InstantSource clock;
  private final Lookup lookup;
  private final Relay relay;
  private final Filler filler;
  private final Replies replies;
  private final Refetcher refetcher;

  public RequestFlow(Rules rules, Tiers tiers, Origin origin, EventLoopGroup loops) {
    var passes = new Passes(rules, tiers, origin);
    var misses = new Misses(rules, tiers, origin, passes);
    this.clock = tiers.clock();
    this.lookup = new Lookup(rules, tiers, misses, passes);
    this.relay = new Relay(rules, tiers);
    this.filler = new Filler(rules, lookup, passes, relay);
    this.replies = new Replies(rules.policy().targets(), tiers);
    this.refetcher = new Refetcher(rules, tiers, misses, loops);
  }

  @Override
  public CompletableFuture<Reply> handle(Request request) {
    long now = clock.millis();
    CompletableFuture<Found> found = lookup.find(request, now);
    return found.isDone()
        ? answer(request, found.join(), now)
        : found.thenCompose(late -> answer(request, late, clock.millis()));
  }

  private CompletableFuture<Reply> answer(Request request, Found found, long now) {
    if (found instanceof Found.Cached cached) {
      var filling = new Filling(request, false, now);
      return filler
          .fill(cached.page().copy().template(), filling)
          .thenApply(assembly -> replies.cached(cached, assembly, filling));
    }
    if (found instanceof Found.Relayed relayed) {
      var filling = new Filling(request, relayed.reason() == Reason.PREVIEW, now);
      return relay
          .open(request, relayed, part -> filler.fill(part, filling))
          .thenCompose(opened -> answer(request, relayed, opened, filling))
          .exceptionally(cut -> Replies.unavailable(OriginFailure.of(cut).reason()));
    }
    return completedFuture(Replies.unavailable(((Found.Unavailable) found).reason()));
  }

  private CompletableFuture<Reply> answer(
      Request request, Found.Relayed relayed, Relay.Opened opened, Filling filling) {
    if (opened.template() == null) {
      return completedFuture(replies.relayed(request, relayed, opened.fields(), opened.content()));
    }

    return filler
        .fill(opened.template(), filling)
        .thenApply(assembly -> replies.relayed(relayed, opened.fields(), assembly, filling));
  }

  /** Called a few times a second, from one thread, for the work that no reader starts. */
  public void tick(long now) {
    refetcher.tick(now);
  }
}
