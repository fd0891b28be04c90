package inlay.newsroom.feature;

import inlay.proxy.admin.Json;
import inlay.proxy.http.Response;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Trouble with the store. Input is checked before any future is made, so what fails one is this.
 */
final class StoreFailure {
  private StoreFailure() {}

  static CompletableFuture<Response> as503(CompletableFuture<Response> response) {
    return response.exceptionally(failure -> Json.error(503, reason(failure)));
  }

  static String reason(Throwable failure) {
    Throwable cause =
        failure instanceof CompletionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    return cause.getMessage() == null ? cause.toString() : cause.getMessage();
  }
}
