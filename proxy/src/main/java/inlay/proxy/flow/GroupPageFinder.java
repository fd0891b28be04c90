package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.function.Predicate.not;

import inlay.blocks.store.ClockDeadline;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.CacheLookup;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.cache.Ticket;
import inlay.proxy.fetch.FetchResult;
import inlay.proxy.fetch.FetchResult.Cacheable;
import inlay.proxy.fetch.FetchResult.Uncacheable;
import inlay.proxy.fetch.Fetcher;
import inlay.proxy.http.CacheStatus;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.members.Agreements;
import inlay.proxy.members.CandidatePage;
import inlay.proxy.members.Member;
import inlay.proxy.members.MemberState;
import inlay.proxy.members.Session;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginJob;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Reason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds a group's page for one member, or has the origin render it for them.
 *
 * <p>A session is used for its own request alone, so nothing here is refreshed in the background,
 * and no member is given another's response. Those who wait for a render get only what it put in
 * the cache. Sharing takes two members' renders, so a request waits for two at most.
 */
public final class GroupPageFinder {
  private static final int MAX_WAITS = 2;

  /** One member's request for their group's page. Its steps run on the request's event loop. */
  private record Visit(Request request, Session session, Member member, CacheKey key) {}

  /** The render that a page's other members wait for. */
  private record Render(OriginJob job, CompletableFuture<Boolean> ended) {}

  private record Fetched(Ticket ticket, FetchResult result) {
    boolean wasAnswered() {
      return result instanceof Cacheable || result instanceof Uncacheable;
    }
  }

  private final Map<String, Render> renders = new ConcurrentHashMap<>();
  private final MemberState members;
  private final PageCache cache;
  private final Fetcher fetcher;
  private final InternalClient client;
  private final PassThrough passThrough;
  private final WaitingRequests waiting;

  public GroupPageFinder(
      MemberState members,
      PageCache cache,
      Fetcher fetcher,
      InternalClient client,
      PassThrough passThrough,
      WaitingRequests waiting) {
    this.members = members;
    this.cache = cache;
    this.fetcher = fetcher;
    this.client = client;
    this.passThrough = passThrough;
    this.waiting = waiting;
  }

  CompletableFuture<PageSource> find(
      Request request, Session session, Member member, CacheKey key) {
    return find(new Visit(request, session, member, key), MAX_WAITS);
  }

  private CompletableFuture<PageSource> find(Visit visit, int waitsLeft) {
    CacheLookup lookup = cache.lookup(visit.key, visit.request.head(), now());
    if (lookup instanceof CacheLookup.Servable found && !found.refreshDue()) {
      return serve(visit, found);
    }
    if (members.unshared().isPassed(visit.key, now())) {
      return passThrough.bypass(visit.request, Reason.UNSHARED);
    }
    if (lookup instanceof CacheLookup.Absent && waitsLeft == MAX_WAITS && waiting.isFull()) {
      return WaitingRequests.refusal();
    }
    var own = new Render(new OriginJob(OriginJob.Kind.FETCH), new CompletableFuture<>());
    String id = cache.lockId(visit.key, visit.request.head(), lookup.variesBy());
    Render running = renders.putIfAbsent(id, own);
    if (running != null && lookup instanceof CacheLookup.Servable found) {
      return serve(visit, found);
    }
    if (running != null && waitsLeft > 0) {
      return await(visit, running, waitsLeft);
    }
    return loadOrRender(visit, own.job, lookup.variesBy())
        .whenComplete(
            (source, bug) -> {
              renders.remove(id, own);
              client.queue().close(own.job);
              own.ended.complete(true);
            });
  }

  private CompletableFuture<PageSource> serve(Visit visit, CacheLookup.Servable found) {
    return visit.member.canTake(found.entry().response())
        ? completedFuture(PageSource.Cached.of(found).filledBy(visit.member))
        : passThrough.bypass(visit.request, Reason.UNSHARED);
  }

  /** After {@code upstream.patience}, the stale page will do. */
  private CompletableFuture<PageSource> await(Visit visit, Render render, int waitsLeft) {
    client.queue().addReader(render.job, visit.request);
    long patience = client.origin().settings().patience().toMillis();
    return ClockDeadline.in(patience, client.clock())
        .orElse(render.ended.copy(), false)
        .thenCompose(
            inTime ->
                (inTime ? Optional.<PageSource>empty() : stale(visit, Reason.ORIGIN_TIMEOUT))
                    .map(CompletableFuture::completedFuture)
                    .orElseGet(
                        () ->
                            render.ended.thenComposeAsync(
                                ended -> find(visit, waitsLeft - 1), visit.request::onLoop)));
  }

  private Optional<PageSource> stale(Visit visit, Reason reason) {
    return cache
        .staleIfError(visit.key, visit.request.head())
        .filter(entry -> visit.member.canTake(entry.response()))
        .map(
            entry ->
                new PageSource.Cached(
                    entry, CacheStatus.staleIfError(reason.label()), visit.member));
  }

  /** The second tier, or regions that another page brought, may make the render needless. */
  private CompletableFuture<PageSource> loadOrRender(
      Visit visit, OriginJob job, List<String> variesBy) {
    return cache
        .load(cache.ticket(visit.key, visit.request.head()))
        .thenComposeAsync(
            loaded ->
                loaded
                    .filter(found -> !found.refreshDue())
                    .map(found -> serve(visit, found))
                    .orElseGet(() -> render(visit, job, variesBy)),
            visit.request::onLoop);
  }

  /** A refusal by the queue says nothing about the page, so it is not recorded. */
  private CompletableFuture<PageSource> render(Visit visit, OriginJob job, List<String> variesBy) {
    client.queue().addReader(job, visit.request);
    return client
        .queue()
        .run(job, visit.request.loop(), () -> fetch(visit, variesBy), Fetched::wasAnswered)
        .handleAsync(
            (fetched, refused) -> {
              if (refused != null) {
                Reason reason = OriginFailure.of(refused).reason();
                return completedFuture(
                    stale(visit, reason).orElse(new PageSource.Unavailable(reason)));
              }
              return fetched.result instanceof Cacheable page
                  ? CompletableFuture.supplyAsync(
                      () -> record(visit, fetched.ticket, page.response()), client.workers())
                  : unstored(visit, fetched.ticket, fetched.result);
            },
            visit.request::onLoop)
        .thenCompose(source -> source);
  }

  private CompletableFuture<Fetched> fetch(Visit visit, List<String> variesBy) {
    CacheKey key = visit.key;
    Ticket ticket = cache.ticket(key, visit.request.head());
    CacheKey signedIn = key.withHeaders(visit.session.addTo(key.headers(), client.origin()));
    return fetcher
        .fetch(visit.request, signedIn, variesBy, Optional.empty())
        .thenApply(result -> new Fetched(ticket, result));
  }

  /** Stores the page if the group agrees on it. Its member gets it either way. */
  private PageSource record(Visit visit, Ticket ticket, StoredResponse fetched) {
    Member member = visit.member;
    CandidatePage page = CandidatePage.cut(fetched, member);
    CacheEntry entry = cache.uncommitted(ticket, page.response());
    Optional<String> obstacle = page.obstacle(fetched.headers());
    Reason reason = Reason.UNSHARED;
    if (!CandidatePage.isFor(member, fetched.headers())) {
      members.sessions().forget(visit.session);
      members.endpoints().note(visit.key.url().host(), fetched.headers());
    } else if (obstacle.isPresent()) {
      refuse(visit, ticket, obstacle.get());
    } else if (fetched.status() == 200 && member.canTake(page.response())) {
      Agreements.Verdict verdict = members.agreements().add(entry, member, ticket.purgeMark());
      if (verdict instanceof Agreements.Agreed) {
        members.unshared().clear(visit.key);
        var stored = new CacheStatus(Outcome.MISS, CacheStatus.Forward.URI_MISS, false, "");
        return new PageSource.Cached(cache.commit(ticket, page.response()), stored, member);
      } else if (verdict instanceof Agreements.Differs differs) {
        refuse(visit, ticket, "two members were given different text after: " + differs.after());
      } else {
        reason = Reason.UNCONFIRMED;
      }
    }
    return new PageSource.Cached(entry, CacheStatus.unstored(reason.label()), member);
  }

  private void refuse(Visit visit, Ticket ticket, String why) {
    if (members.unshared().add(visit.key, visit.member, why, now())) {
      cache.evict(ticket);
    }
  }

  private CompletableFuture<PageSource> unstored(Visit visit, Ticket ticket, FetchResult result) {
    if (result instanceof Uncacheable refused && refused.reason() != Reason.BROKEN) {
      String why = CandidatePage.refusalIn(refused.response().headers());
      // A missing page may be published at any moment, and its members must then share it.
      if (FetchRecorder.isMissing(refused.response().status())) {
        cache.evict(ticket);
      } else {
        refuse(visit, ticket, why.isEmpty() ? refused.reason().meaning() : why);
      }
    } else {
      cache.backOff(ticket);
      Optional<PageSource> stale = stale(visit, result.failureReason());
      if (stale.isPresent() || !(result instanceof FetchResult.Unstored)) {
        result.discard();
        return completedFuture(stale.orElse(new PageSource.Unavailable(result.failureReason())));
      }
    }
    return relay(visit, (FetchResult.Unstored) result).thenApply(GroupPageFinder::asPersonal);
  }

  /**
   * The fetch had the member's session, so a link that acts and then redirects, such as "Follow",
   * has acted, and must not be sent again.
   */
  private CompletableFuture<PageSource> relay(Visit visit, FetchResult.Unstored fetched) {
    OriginResponse response = fetched.response();
    Url url = visit.key.url();
    return url.redirect(response.status(), response.headers()).filter(not(url::equals)).isPresent()
        ? completedFuture(
            new PageSource.Relayed(
                response, CacheStatus.unstored(Reason.UNSHARED.label()), Reason.UNSHARED, true))
        : passThrough.relayOrRepeat(visit.request, visit.key, fetched, false);
  }

  /** Whatever kept the response out of the cache, it was made for a member. */
  private static PageSource asPersonal(PageSource source) {
    return source instanceof PageSource.Relayed relayed
        ? new PageSource.Relayed(
            relayed.response(),
            CacheStatus.unstored(Reason.UNSHARED.label()),
            Reason.UNSHARED,
            relayed.neutral())
        : source;
  }

  private long now() {
    return client.clock().millis();
  }
}
