package inlay.proxy.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.Networks;
import inlay.proxy.http.Reply;
import inlay.proxy.http.Request;
import inlay.proxy.policy.Targets;
import inlay.proxy.purge.Dialects;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeJson;
import inlay.proxy.purge.PurgeLog;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** The ways in to the purge log: {@code POST /purge}, and the dialects of the readers' port. */
public record Purging(
    PurgeLog log, Targets targets, Token token, Networks purgers, Executor workers) {
  private static final int MAX_BODY = 8 << 20;

  public Route route() {
    return Route.guarded(
        "POST", "/purge", MAX_BODY, call -> submit(PurgeJson.parse(call.body(), targets::keyed)));
  }

  /** For anyone else, {@code GET /purge/...} is a page like any other. */
  boolean claims(Request request) {
    return Dialects.isPurgeMethod(request.method())
        || (Dialects.isPurgePath(request.method(), request.target()) && mayPurge(request));
  }

  CompletableFuture<Reply> handle(Request request) {
    if (!mayPurge(request)) {
      return completedFuture(
          Token.demand(
              "a purge needs the token, or an address in purge.allow; yours is "
                  + request.sender().address()));
    }
    return CompletableFuture.supplyAsync(
            () ->
                Dialects.parse(
                    request.method(),
                    request.target(),
                    request.host(),
                    request.headers(),
                    targets::keyed),
            workers)
        .thenCompose(this::submit)
        .exceptionally(Router::failed);
  }

  private boolean mayPurge(Request request) {
    // Through a proxy that is not trusted, every visitor has that proxy's address.
    boolean relayed =
        !request.sender().viaTrustedProxy()
            && Stream.of("X-Forwarded-For", "X-Real-IP", "Forwarded")
                .anyMatch(request.headers()::contains);
    return token.admits(request) || (!relayed && purgers.contains(request.sender().address()));
  }

  private CompletableFuture<Reply> submit(Purge purge) {
    return log.submit(purge)
        .thenApply(
            everywhere ->
                everywhere
                    ? Json.reply(200, Map.of("purged", purge.targets().size()))
                    : Json.error(503, "purged on this node only, and kept until Redis is back"));
  }
}
