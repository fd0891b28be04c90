package inlay.proxy.flow;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Reason;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Sends a request to the origin as it came. */
final class PassThrough {
  /** A body this short is read before it takes a place in the origin's queue. */
  private static final int SHORT_BODY = 16 << 10;

  private static final Set<String> SAFE_METHODS = Set.of("GET", "HEAD", "OPTIONS", "TRACE");

  private final Rules rules;
  private final Tiers tiers;
  private final Origin origin;

  PassThrough(Rules rules, Tiers tiers, Origin origin) {
    this.rules = rules;
    this.tiers = tiers;
    this.origin = origin;
  }

  CompletableFuture<PageSource> pass(Request request, Reason reason) {
    return send(request.forwarded(
            request.method(), request.target(), OriginRequestHeaders.asSent(request)))
        .handle(
            (response, failure) -> {
              if (failure != null) {
                return new PageSource.Unavailable(OriginFailure.of(failure).reason());
              }
              if (!SAFE_METHODS.contains(request.method()) && response.status() < 400) {
                forget(request, response.headers());
              }
              return new PageSource.Relayed(response, Outcome.BYPASS, reason);
            });
  }

  private CompletableFuture<OriginResponse> send(Request request) {
    Pipe body = request.body();
    if (body == null || request.upgrade()) {
      return origin.bypasses().run(request.loop(), () -> sendIfWanted(request));
    }
    String length = request.header(HttpHeaderNames.CONTENT_LENGTH);
    if (length == null || Long.parseLong(length) > SHORT_BODY) {
      return origin.uploads().run(request.loop(), () -> origin.send(request));
    }
    return body.collect(size -> true)
        .thenApply(whole -> request.withBody(Pipe.of(request.loop(), whole.orElseThrow())))
        .thenCompose(read -> origin.bypasses().run(request.loop(), () -> origin.send(read)));
  }

  /** A write is sent even if its sender has left, as a beacon's does. */
  private CompletableFuture<OriginResponse> sendIfWanted(Request request) {
    return request.isRead() && request.waiter().isOver()
        ? CompletableFuture.failedFuture(new CancellationException("the reader has left"))
        : origin.send(request);
  }

  /**
   * On this node alone: WordPress answers any POST with 200, so anyone could fill the purge log.
   */
  private void forget(Request request, Headers response) {
    var own = new Url(request.host(), request.target());
    Stream<Url> named =
        Stream.of("Location", "Content-Location")
            .flatMap(name -> response.all(name).stream())
            .flatMap(link -> own.resolve(request.scheme(), link).stream())
            .map(Url.Absolute::url)
            .filter(url -> url.host().equals(own.host()));
    Stream.concat(Stream.of(own), named)
        .forEach(
            url ->
                tiers
                    .memory()
                    .drop(
                        new Url(url.host(), rules.policy().targets().withoutTracking(url.target())),
                        tiers.clock().millis()));
  }
}
