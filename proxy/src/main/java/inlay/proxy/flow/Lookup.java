package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Decision;
import inlay.proxy.store.Page;
import java.util.concurrent.CompletableFuture;

/** The first half of a request: key, look up, plan, and on a miss, fetch. */
final class Lookup {
  private final Rules rules;
  private final Tiers tiers;
  private final RequestCollapser misses;
  private final PassThrough passes;

  Lookup(Rules rules, Tiers tiers, RequestCollapser misses, PassThrough passes) {
    this.rules = rules;
    this.tiers = tiers;
    this.misses = misses;
    this.passes = passes;
  }

  CompletableFuture<PageSource> find(Request request, long now) {
    Decision decision = rules.policy().decide(request, now);
    if (decision instanceof Decision.Bypass bypass) {
      return passes.pass(request, bypass.reason());
    }
    var key = (CacheKey) decision;
    Page page = tiers.memory().get(key, request);
    if (page == null) {
      return misses.obtain(request, key, null);
    }
    page.hit(now);
    Verdict verdict = page.verdict(tiers.purges(), rules.configHash());
    return switch (page.freshness().plan(verdict, now, tiers.purges().disconnectedSince())) {
      case SERVE -> serve(page, Outcome.HIT);
      case SERVE_AND_REFRESH -> serveAndRefresh(request, page, Outcome.HIT, now);
      case SERVE_STALE_AND_REFRESH -> serveAndRefresh(request, page, Outcome.STALE, now);
      case FETCH ->
          page.isBackingOff(now) && page.freshness().allowsStaleIfError(verdict, now)
              ? serve(page, Outcome.STALE)
              : misses.obtain(request, key, page);
    };
  }

  private CompletableFuture<PageSource> serveAndRefresh(
      Request request, Page page, Outcome outcome, long now) {
    if (!page.isBackingOff(now)) {
      misses.refresh(request, page);
    }
    return serve(page, outcome);
  }

  private static CompletableFuture<PageSource> serve(Page page, Outcome outcome) {
    return completedFuture(new PageSource.Cached(page, outcome, ""));
  }
}
