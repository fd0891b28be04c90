package inlay.proxy.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.IpRanges;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.policy.Targets;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeDialects;
import inlay.proxy.purge.PurgeJson;
import inlay.proxy.purge.PurgeLog;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** The ways in to the purge log: {@code POST /purge}, and the dialects of the readers' port. */
public record PurgeEndpoints(
    PurgeLog log, Targets targets, Token token, IpRanges purgers, Executor workers) {
  private static final int MAX_BODY = 8 << 20;

  public Route route() {
    return Route.guarded(
        "POST", "/purge", MAX_BODY, call -> submit(PurgeJson.parse(call.body(), targets::keyed)));
  }

  /** For anyone else, {@code GET /purge/...} is a page like any other. */
  boolean claims(RequestHead request) {
    return PurgeDialects.isPurgeMethod(request.method())
        || (PurgeDialects.isPurgePath(request.method(), request.target()) && mayPurge(request));
  }

  CompletableFuture<Response> handle(RequestHead request) {
    if (!mayPurge(request)) {
      return completedFuture(
          Token.demand(
              "a purge needs the token, or an address in purge.allow; yours is "
                  + request.client().address()));
    }
    return CompletableFuture.supplyAsync(
            () ->
                PurgeDialects.parse(
                    request.method(),
                    request.target(),
                    request.host(),
                    request.headers(),
                    targets::keyed),
            workers)
        .thenCompose(this::submit)
        .exceptionally(Router::failed);
  }

  private boolean mayPurge(RequestHead request) {
    // Through a proxy that is not trusted, every visitor has that proxy's address.
    boolean relayed =
        !request.client().viaTrustedProxy()
            && Stream.of("X-Forwarded-For", "X-Real-IP", "Forwarded")
                .anyMatch(request.headers()::contains);
    return token.admits(request) || (!relayed && purgers.contains(request.client().address()));
  }

  private CompletableFuture<Response> submit(Purge purge) {
    return log.submit(purge)
        .thenApply(
            everywhere ->
                everywhere
                    ? Json.response(200, Map.of("purged", purge.targets().size()))
                    : Json.error(503, "purged on this node only, and kept until Redis is back"));
  }
}
