package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.UncacheableKeys;
import inlay.proxy.fetch.FetchResult;
import inlay.proxy.http.CacheStatus;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginJob;
import inlay.proxy.origin.OriginQueue;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Targets;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.time.InstantSource;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Sends a reader's own request to the origin: for a bypass, or for a page that cannot be stored.
 */
public final class PassThrough {
  /** A body this short is read before it takes a place in the origin's queue. */
  private static final int SHORT_BODY = 16 << 10;

  private static final Set<String> SAFE_METHODS = Set.of("GET", "HEAD", "OPTIONS", "TRACE");

  private final Origin origin;
  private final OriginQueue queue;
  private final Targets targets;
  private final Cacheability cacheability;
  private final PageCache cache;
  private final UncacheableKeys uncacheable;
  private final WaitingRequests waiting;
  private final InstantSource clock;

  public PassThrough(
      Origin origin,
      OriginQueue queue,
      CachePolicy policy,
      PageCache cache,
      UncacheableKeys uncacheable,
      WaitingRequests waiting,
      InstantSource clock) {
    this.origin = origin;
    this.queue = queue;
    this.targets = policy.targets();
    this.cacheability = new Cacheability(policy);
    this.cache = cache;
    this.uncacheable = uncacheable;
    this.waiting = waiting;
    this.clock = clock;
  }

  CompletableFuture<PageSource> bypass(Request request, Reason reason) {
    if (waiting.isFull()) {
      return WaitingRequests.refusal();
    }
    return pass(
            request,
            () -> true,
            response -> {
              if (!SAFE_METHODS.contains(request.head().method()) && response.status() < 400) {
                invalidate(request.head(), response.headers());
              }
              return new PageSource.Relayed(
                  response, CacheStatus.bypass(reason.label()), reason, false);
            })
        .thenApply(Optional::orElseThrow);
  }

  /** Gives a neutral fetch's unstored response to its reader, unless their own may be different. */
  CompletableFuture<PageSource> relayOrRepeat(
      Request request, CacheKey key, FetchResult.Unstored fetched, boolean seenBefore) {
    OriginResponse response = fetched.response();
    if (response.status() == 200 && request.head().headers().contains(HttpHeaderNames.RANGE)) {
      fetched.discard();
      return bypass(request, Reason.RANGE);
    }
    if (fetched instanceof FetchResult.Uncacheable
        && cacheability.mayDifferFor(
            request.head(),
            key,
            response.status(),
            response.headers(),
            seenBefore,
            clock.millis())) {
      fetched.discard();
      return uncacheable(request, key, fetched.reason());
    }
    return completedFuture(
        new PageSource.Relayed(
            response, CacheStatus.unstored(fetched.reason().label()), fetched.reason(), true));
  }

  /** For a key whose neutral fetch could not be stored for this reason. */
  CompletableFuture<PageSource> uncacheable(Request request, CacheKey key, Reason reason) {
    return uncacheableIf(() -> true, request, key, reason).thenApply(Optional::orElseThrow);
  }

  /** As {@link #uncacheable}, but empty unless it is {@code stillNeeded} when its turn comes. */
  CompletableFuture<Optional<PageSource>> uncacheableIf(
      BooleanSupplier stillNeeded, Request request, CacheKey key, Reason reason) {
    return pass(
        request,
        stillNeeded,
        response -> {
          long now = clock.millis();
          if (cacheability.ofHead(key, response.status(), response.headers(), now, now)
              instanceof Cacheability.Refused refused) {
            return new PageSource.Relayed(
                response, CacheStatus.unstored(refused.reason().label()), refused.reason(), false);
          }
          // Whether the page can be stored again is for the next neutral fetch to say.
          uncacheable.put(key, new UncacheableKeys.HitForMiss());
          // It was made for this reader, so a CDN in front must not store it either.
          var own =
              new OriginResponse(
                  response.status(),
                  ResponseHeaders.asPrivate(response.headers()),
                  response.body(),
                  response.length());
          return new PageSource.Relayed(own, CacheStatus.unstored(reason.label()), reason, false);
        });
  }

  private CompletableFuture<Optional<PageSource>> pass(
      Request request, BooleanSupplier stillNeeded, Function<OriginResponse, PageSource> relay) {
    RequestHead head = request.head();
    Request asSent =
        request.with(head.withHeaders(OriginRequestHeaders.asSent(head)), request.body());
    return send(asSent, stillNeeded)
        .handle(
            (response, failure) ->
                failure == null
                    ? response.map(relay)
                    : Optional.of(new PageSource.Unavailable(OriginFailure.of(failure).reason())));
  }

  private CompletableFuture<Optional<OriginResponse>> send(
      Request request, BooleanSupplier stillNeeded) {
    Pipe body = request.body();
    if (body == null || request.head().upgrade()) {
      return sendInTurn(new OriginJob(OriginJob.Kind.BYPASS), request, stillNeeded);
    }
    String length = request.head().header(HttpHeaderNames.CONTENT_LENGTH);
    if (length == null || Long.parseLong(length) > SHORT_BODY) {
      var upload = new OriginJob(OriginJob.Kind.UPLOAD);
      body.whenEnded(() -> queue.bodyReceived(upload));
      return sendInTurn(upload, request, stillNeeded);
    }
    return body.collect(size -> true)
        .thenApply(
            whole -> request.with(request.head(), Pipe.of(request.loop(), whole.orElseThrow())))
        .thenCompose(read -> sendInTurn(new OriginJob(OriginJob.Kind.BYPASS), read, stillNeeded));
  }

  /**
   * The job keeps its place until the response's header comes, even if the client leaves. So a slow
   * download, an event stream or a WebSocket has none.
   */
  private CompletableFuture<Optional<OriginResponse>> sendInTurn(
      OriginJob job, Request request, BooleanSupplier stillNeeded) {
    queue.addReader(job, request);
    return queue.run(
        job,
        request.loop(),
        () ->
            stillNeeded.getAsBoolean()
                ? origin.send(request).thenApply(Optional::of)
                : completedFuture(Optional.empty()),
        response -> response.isPresent() && !Cacheability.isFailure(response.get().status()));
  }

  /**
   * On this node alone: WordPress answers any POST with 200, so anyone could fill the purge log.
   */
  private void invalidate(RequestHead request, Headers response) {
    Url requested = request.url();
    cache.invalidate(keyed(requested));
    Stream.of("Location", "Content-Location")
        .flatMap(name -> response.all(name).stream())
        .flatMap(link -> requested.resolve(link).stream())
        .filter(url -> url.host().equals(requested.host()))
        .forEach(url -> cache.invalidateRedirect(keyed(url), request));
  }

  private Url keyed(Url url) {
    return url.withTarget(targets.keyed(url.target()));
  }
}
