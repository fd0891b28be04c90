package inlay.proxy.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Failures;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.EOFException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Collectors;

/** Finds a request's route, checks its token, reads its body and runs it. */
public record Router(List<Route> routes, Token token, Executor workers) implements RequestHandler {
  @Override
  public CompletableFuture<Response> handle(Request request) {
    String path = request.head().path();
    String method = request.head().isHead() ? "GET" : request.head().method();
    List<Route> onPath = routes.stream().filter(route -> route.rest(path) != null).toList();
    Route route =
        onPath.stream()
            .filter(candidate -> candidate.method().equals(method))
            .findFirst()
            .orElse(null);
    if (onPath.isEmpty()) {
      return completedFuture(Json.error(404, "no such endpoint"));
    }
    if (route == null) {
      String allowed =
          onPath.stream().map(Route::method).distinct().collect(Collectors.joining(", "));
      return completedFuture(Json.error(405, "expected " + allowed).with("Allow", allowed));
    }
    if (!route.open() && !token.admits(request.head())) {
      return completedFuture(
          Token.unauthorized(
              "expected the header \"Authorization: Bearer TOKEN\" with this node's token"));
    }
    return body(request, route.maxBody())
        .thenComposeAsync(body -> run(route, request.head(), body), workers)
        .exceptionally(Router::failed);
  }

  public boolean hasPath(String path) {
    return routes.stream().anyMatch(route -> route.rest(path) != null);
  }

  private static CompletableFuture<Response> run(
      Route route, RequestHead request, Optional<byte[]> body) {
    if (body.isEmpty()) {
      return completedFuture(
          Json.error(413, "the body is over the limit of " + route.maxBody() + " bytes"));
    }
    String rest = requireNonNull(route.rest(request.path())).replace("+", "%2b");
    return route.action().apply(new Call(request, Call.decode(rest), body.get()));
  }

  /** Empty if the body is over the limit. */
  private static CompletableFuture<Optional<byte[]>> body(Request request, int limit) {
    Pipe body = request.head().upgrade() ? null : request.body();
    String length = request.head().header(HttpHeaderNames.CONTENT_LENGTH);
    if (body == null) {
      return completedFuture(Optional.of(new byte[0]));
    }
    return length != null && Long.parseLong(length) > limit
        ? completedFuture(Optional.empty())
        : body.collect(size -> size <= limit);
  }

  /** Turns what an action threw into a 400 or 503 response, and rethrows a bug in Inlay. */
  static Response failed(Throwable thrown) {
    Throwable cause = Failures.cause(thrown);
    if (cause instanceof IllegalArgumentException || cause instanceof EOFException) {
      return Json.error(400, Failures.reason(cause));
    }
    if (cause instanceof RejectedExecutionException) {
      return Json.error(503, Failures.reason(cause));
    }
    throw new CompletionException(cause);
  }
}
