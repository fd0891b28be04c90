package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.CacheLookup;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cookies.CodeVersion;
import inlay.proxy.cookies.CookieJudge;
import inlay.proxy.cookies.CookieJudge.Judgement;
import inlay.proxy.http.CacheStatus;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Reason;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the page for a request that the lists of cookie names alone would send to the origin. */
final class CookieFlow {
  private final CookieJudge judge;
  private final PageCache cache;
  private final PassThrough passThrough;
  private final InstantSource clock;

  CookieFlow(CookieJudge judge, PageCache cache, PassThrough passThrough, InstantSource clock) {
    this.judge = judge;
    this.cache = cache;
    this.passThrough = passThrough;
    this.clock = clock;
  }

  /**
   * @param judged the request, less a member's session cookie
   * @param byKey finds a page as for a request without such cookies
   */
  CompletableFuture<PageSource> find(
      Request request,
      RequestHead judged,
      Decision.Bypass listed,
      Function<CacheKey, CompletableFuture<PageSource>> byKey,
      long now) {
    Judgement judgement = judge.judge(judged, listed, now);
    CompletableFuture<PageSource> source;
    if (judgement.decision() instanceof CacheKey key) {
      source =
          byKey
              .apply(key)
              .thenCompose(
                  found -> {
                    if (suits(found, judgement, key)) {
                      return completedFuture(found);
                    }
                    judge.evidence().noteWrongGuess(key.url());
                    note(request.head(), found);
                    discard(found);
                    return passThrough.bypass(request, listed.reason());
                  });
    } else {
      judge.count(judgement, request.head());
      source = passThrough.bypass(request, listed.reason());
    }
    return listed.reason() == Reason.COOKIE && judgement.neutral() instanceof CacheKey neutral
        ? source.thenApply(answer -> orNeutralPage(answer, request.head(), neutral))
        : source;
  }

  /** Only the page itself says which code rendered it, and so whether the evidence is about it. */
  private boolean suits(PageSource found, Judgement judgement, CacheKey key) {
    long now = clock.millis();
    if (found instanceof PageSource.Cached cached) {
      return CookieJudge.isAsset(cached.entry())
          || judge.holdsFor(judgement, key.url(), CodeVersion.of(cached.entry()), now);
    }
    if (found instanceof PageSource.Relayed relayed && relayed.neutral()) {
      OriginResponse response = relayed.response();
      // A one-time login link answers with a redirect and a cookie, and would fail a second time.
      boolean once =
          response.status() / 100 == 3
              && response.headers().has("Set-Cookie")
              && !CachePolicy.isStatic(key.url().path());
      return once
          || Cacheability.isFailure(response.status())
          || judge.holdsFor(judgement, key.url(), CodeVersion.of(response.headers(), now), now);
    }
    return true;
  }

  /** The neutral page is better than an error, for a reader who is not known to have a session. */
  private PageSource orNeutralPage(PageSource answer, RequestHead request, CacheKey neutral) {
    Reason failure = failureOf(answer);
    if (failure == null) {
      return answer;
    }
    Optional<CacheEntry> page =
        cache.peek(neutral, request) instanceof CacheLookup.Servable found
            ? Optional.of(found.entry())
            : cache.staleIfError(neutral, request);
    if (page.isEmpty()) {
      return answer;
    }
    discard(answer);
    return new PageSource.Cached(page.get(), CacheStatus.staleIfError(failure.label()));
  }

  private static @Nullable Reason failureOf(PageSource answer) {
    if (answer instanceof PageSource.Unavailable unavailable) {
      return unavailable.reason();
    }
    return answer instanceof PageSource.Relayed relayed && relayed.response().status() >= 500
        ? Reason.ORIGIN_ERROR
        : null;
  }

  private static void discard(PageSource source) {
    if (source instanceof PageSource.Relayed relayed) {
      relayed.response().body().cancel();
    }
  }

  /** Adds to the evidence whatever the origin has just sent, before the reader can act on it. */
  void note(RequestHead request, PageSource source) {
    if (source instanceof PageSource.Relayed relayed) {
      judge.evidence().note(request.url(), relayed.response().headers(), clock.millis());
    } else if (source instanceof PageSource.Cached cached
        && cached.status().outcome() == Outcome.MISS) {
      CacheEntry page = cached.entry();
      judge.evidence().note(request.url(), page.response().headers(), page.freshness().fetchedAt());
    }
  }
}
