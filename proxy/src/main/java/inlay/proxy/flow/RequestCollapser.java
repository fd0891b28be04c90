package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Variant;
import inlay.proxy.store.Flights;
import inlay.proxy.store.Flights.Seat;
import inlay.proxy.store.Page;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes a request that memory cannot answer through a fetch, its own or one that it shares.
 *
 * <p>A reader never gets a page from before a purge that preceded the request. Such a reader does
 * not join the older fetch if the purge may concern it, and, since a page's tags are known only
 * when it arrives, checks again then. Each new round starts after the reader came, so this ends.
 */
final class RequestCollapser {
  private static final int MAX_SHARED_ROUNDS = 3;

  private final Rules rules;
  private final Tiers tiers;
  private final FetchFlow fetches;
  private final PassThrough passes;
  private final Duration patience;

  RequestCollapser(Rules rules, Tiers tiers, Origin origin, PassThrough passes) {
    this.rules = rules;
    this.tiers = tiers;
    this.fetches = new FetchFlow(rules, tiers, origin);
    this.passes = passes;
    this.patience = origin.settings().patience();
  }

  /** One reader's wait. Only its request's event loop completes the answer. */
  private record Wait(
      Request request,
      CacheKey key,
      long arrivalMark,
      String forward,
      CompletableFuture<PageSource> answer) {}

  CompletableFuture<PageSource> obtain(Request request, CacheKey key, @Nullable Page old) {
    Reason remembered = old == null ? tiers.flights().hitForPass(key.id()) : null;
    if (remembered != null) {
      return passOn(request, key, remembered);
    }
    if (old == null
        && request.headers().contains(HttpHeaderNames.RANGE)
        && tiers.flights().isUnshareable(key.id())) {
      return passes.pass(request, Reason.RANGE);
    }
    boolean expired = old != null && verdict(old) != Verdict.HARD;
    boolean otherVariant = old == null && !tiers.memory().variesBy(key).isEmpty();
    String forward = expired ? "fwd=stale" : (otherVariant ? "fwd=vary-miss" : "fwd=uri-miss");
    var wait = new Wait(request, key, tiers.purges().now(), forward, new CompletableFuture<>());
    round(wait, old, tiers.memory().variesBy(key), 1);
    return wait.answer();
  }

  /** Fetches in the background, unless that is already under way. */
  CompletableFuture<?> refresh(Request cause, Page old) {
    Seat<Fetched> seat =
        board(
            cause.sibling(cause.target(), cause.headers()),
            old.key(),
            old.copy().variant().names(),
            old,
            false,
            false);
    return seat.leads()
        ? seat.flight().result().thenAccept(Fetched::discard)
        : seat.flight().result();
  }

  private void round(Wait wait, @Nullable Page old, List<String> variesBy, int round) {
    if (round > MAX_SHARED_ROUNDS + 2) {
      // The origin names other headers in Vary each time.
      passOn(wait.request(), wait.key(), Reason.VARY).thenAccept(wait.answer()::complete);
      return;
    }
    boolean alone =
        round > MAX_SHARED_ROUNDS
            || tiers.flights().isUnshareable(wait.key().id())
            || (old != null && !old.freshness().isReusable());
    Seat<Fetched> seat = board(wait.request(), wait.key(), variesBy, old, alone, round > 1);
    if (old != null && old.freshness().allowsStaleIfError(verdict(old), now())) {
      long left = seat.flight().provenance().startedAt() + patience.toNanos() - System.nanoTime();
      var timer =
          wait.request()
              .loop()
              .schedule(() -> serveStale(wait, Reason.ORIGIN_TIMEOUT), left, NANOSECONDS);
      wait.answer().whenComplete((found, failure) -> timer.cancel(false));
    }
    seat.flight()
        .result()
        .thenAcceptAsync(result -> landed(wait, seat, result, round), wait.request()::onLoop)
        .exceptionally(
            bug -> {
              wait.answer().completeExceptionally(bug);
              return null;
            });
  }

  private Seat<Fetched> board(
      Request cause,
      CacheKey key,
      List<String> variesBy,
      @Nullable Page old,
      boolean alone,
      boolean retry) {
    Flights<Fetched> flights = tiers.flights();
    Variant variant = Variant.of(cause, variesBy);
    String id = key.id() + variant.id();
    var provenance =
        new Page.Provenance(tiers.purges().now(), System.nanoTime(), rules.configHash());
    Seat<Fetched> seat =
        alone
            ? flights.alone(provenance)
            : flights.board(id, provenance, earlier -> isUntouched(earlier, key, old));
    if (seat.leads()) {
      fetch(new FetchFlow.Job(cause, key, variant, old, provenance), alone)
          .thenAccept(
              result -> {
                boolean doubtful =
                    result instanceof Fetched.Unstorable unstorable && unstorable.isDoubtful();
                if (!(result instanceof Fetched.Failed) && (!doubtful || alone || retry)) {
                  flights.setUnshareable(
                      key.id(),
                      !(result instanceof Fetched.Stored stored
                          && stored.page().freshness().isReusable()));
                  if (result instanceof Fetched.Unstorable unstorable
                      && isForOneReader(unstorable.response().status(), unstorable.reason())) {
                    flights.setHitForPass(key.id(), unstorable.reason());
                  }
                }
                flights.land(id, seat.flight(), result);
                if (result instanceof Fetched.Stored stored
                    && !stored.shared()
                    && verdict(stored.page()) != Verdict.HARD) {
                  tiers.shared().ifPresent(tier -> tier.put(stored.page()));
                }
              });
    }
    return seat;
  }

  private CompletableFuture<Fetched> fetch(FetchFlow.Job job, boolean alone) {
    // Another fetch may have landed between the caller's look at memory and its taking the lead.
    Page landed = tiers.memory().get(job.key(), job.cause());
    if (landed != null
        && landed.freshness().plan(verdict(landed), now(), tiers.purges().disconnectedSince())
            == Freshness.Plan.SERVE) {
      return completedFuture(new Fetched.Stored(landed, true));
    }
    return completedFuture(job)
        .thenCompose(same -> fetches.run(job, !alone))
        .exceptionally(failure -> new Fetched.Failed(null, Reason.ORIGIN_ERROR));
  }

  private boolean isUntouched(Page.Provenance earlier, CacheKey key, @Nullable Page old) {
    Purges purges = tiers.purges();
    PurgeSubject subject = Page.subject(key, old == null ? List.of() : old.copy().tags());
    return purges.since(earlier.mark(), subject) == Verdict.VALID
        && (old != null || !purges.anyTagSince(earlier.mark()))
        && !tiers.memory().droppedAfter(key.url(), earlier.startedAt());
  }

  private void landed(Wait wait, Seat<Fetched> seat, Fetched result, int round) {
    boolean broken =
        result instanceof Fetched.Unstorable refused && refused.reason() == Reason.BROKEN;
    if (wait.answer().isDone()
        || (broken && serveStale(wait, Reason.ORIGIN_ERROR))
        || (result instanceof Fetched.Failed failed && serveStale(wait, failed.reason()))) {
      if (seat.leads()) {
        result.discard();
      }
    } else if (result instanceof Fetched.Stored stored
        && stored.page().copy().variant().fits(wait.request())
        && (seat.leads() || suits(wait, seat, stored.page()))) {
      String forward = wait.forward() + "; stored" + (seat.leads() ? "" : "; collapsed");
      wait.answer()
          .complete(
              stored.shared()
                  ? new PageSource.Cached(stored.page(), Outcome.HIT, "")
                  : new PageSource.Cached(stored.page(), Outcome.MISS, forward));
    } else if (result instanceof Fetched.Unstorable unstorable && seat.leads()) {
      relay(wait, unstorable).whenComplete((found, never) -> wait.answer().complete(found));
    } else if (result instanceof Fetched.Failed failed
        && (seat.leads() || round > 1 || failed.reason() != Reason.ORIGIN_ERROR)) {
      OriginResponse own = seat.leads() ? failed.response() : null;
      wait.answer()
          .complete(
              own == null
                  ? new PageSource.Unavailable(failed.reason())
                  : new PageSource.Relayed(own, Outcome.UNSTORED, failed.reason()));
    } else {
      // One reader can cause one failure, so those who waited on it try once more.
      Reason remembered = tiers.flights().hitForPass(wait.key().id());
      if (remembered != null) {
        passOn(wait.request(), wait.key(), remembered).thenAccept(wait.answer()::complete);
        return;
      }
      List<String> variesBy =
          result instanceof Fetched.Stored stored
              ? stored.page().copy().variant().names()
              : tiers.memory().variesBy(wait.key());
      round(wait, tiers.memory().get(wait.key(), wait.request()), variesBy, round + 1);
    }
  }

  private boolean suits(Wait wait, Seat<Fetched> seat, Page page) {
    Page.Provenance fetch = seat.flight().provenance();
    boolean purgedFirst = wait.arrivalMark() > fetch.mark() && verdict(page) == Verdict.HARD;
    boolean dropped =
        tiers.memory().droppedAfter(wait.key().url(), fetch.startedAt())
            && wait.request().receivedAt() - fetch.startedAt() > 0;
    return page.freshness().isReusable() && !purgedFirst && !dropped;
  }

  /** Gives the leader its unstorable response, or sends its own request if that may get another. */
  private CompletableFuture<PageSource> relay(Wait wait, Fetched.Unstorable unstorable) {
    Request request = wait.request();
    OriginResponse response = unstorable.response();
    int status = response.status();
    if (status == 200 && request.headers().contains(HttpHeaderNames.RANGE)) {
      unstorable.discard();
      return passes.pass(request, Reason.RANGE);
    }
    boolean refusal = status / 100 == 4 && status != 404 && status != 410;
    // A one-time login link answers with a redirect and a cookie, and would fail a second time.
    boolean redirect = status / 100 == 3 && !response.headers().has("Set-Cookie");
    List<String> withheld =
        rules.policy().variesBy(response.headers()).stream()
            .filter(name -> !name.equals("user-agent") && !name.equals("accept"))
            .toList();
    boolean negotiated = !Variant.of(request, withheld).values().isEmpty();
    // With no default lifetime the fetch had the reader's headers, and a loopback address adds
    // nothing.
    boolean nothingWithheld =
        rules.policy().needsOriginsLifetime(wait.key(), now())
            && request.client().isLoopback()
            && unstorable.reason() != Reason.SELF_REDIRECT;
    if (!nothingWithheld && (refusal || redirect || negotiated)) {
      unstorable.discard();
      return passOn(request, wait.key(), unstorable.reason());
    }
    return completedFuture(new PageSource.Relayed(response, Outcome.UNSTORED, unstorable.reason()));
  }

  private static boolean isForOneReader(int status, Reason reason) {
    return status != 404
        && status != 410
        && reason != Reason.BROKEN
        && reason != Reason.TOO_LARGE
        && reason != Reason.CODING;
  }

  /**
   * Sends the reader's own request for a page that could not be stored, and learns from the
   * response.
   */
  private CompletableFuture<PageSource> passOn(Request request, CacheKey key, Reason reason) {
    return passes
        .pass(request, reason)
        .thenApply(
            found -> {
              if (!(found instanceof PageSource.Relayed relayed)) {
                return found;
              }
              OriginResponse response = relayed.response();
              if (new Cacheability(rules.policy())
                      .ofHead(key, response.status(), response.headers(), now(), now())
                  instanceof Cacheability.Refused refused) {
                return new PageSource.Relayed(response, Outcome.UNSTORED, refused.reason(), true);
              }
              tiers.flights().clearHitForPass(key.id());
              var own =
                  new OriginResponse(
                      response.status(),
                      ResponseHeaders.asPrivate(response.headers()),
                      response.body(),
                      response.length());
              return new PageSource.Relayed(own, Outcome.UNSTORED, reason, true);
            });
  }

  private boolean serveStale(Wait wait, Reason reason) {
    Page old = tiers.memory().get(wait.key(), wait.request());
    return old != null
        && old.freshness().allowsStaleIfError(verdict(old), now())
        && wait.answer()
            .complete(
                new PageSource.Cached(old, Outcome.STALE, "fwd=stale; detail=" + reason.label()));
  }

  private Verdict verdict(Page page) {
    return page.verdict(tiers.purges(), rules.configHash());
  }

  private long now() {
    return tiers.clock().millis();
  }
}
