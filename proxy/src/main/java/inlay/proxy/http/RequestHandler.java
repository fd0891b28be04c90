package inlay.proxy.http;

import java.util.concurrent.CompletableFuture;

/** Answers requests. It is called on the request's event loop, and must not block. */
public interface RequestHandler {
  CompletableFuture<Response> handle(Request request);
}
