package inlay.proxy.admin;

import inlay.proxy.http.Response;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One of Inlay's own endpoints. Its action runs on a worker thread and must not block on I/O. An
 * IllegalArgumentException from it is the caller's mistake, and its message is sent with status
 * 400.
 *
 * @param path exact, or ending in {@code /*} to take everything under it
 * @param open whether it may be called without the token
 * @param maxBody in bytes; a longer body gets 413
 */
public record Route(
    String method,
    String path,
    boolean open,
    int maxBody,
    Function<Call, CompletableFuture<Response>> action) {
  public static Route guarded(
      String method, String path, int maxBody, Function<Call, CompletableFuture<Response>> action) {
    return new Route(method, path, false, maxBody, action);
  }

  public static Route open(
      String method, String path, int maxBody, Function<Call, CompletableFuture<Response>> action) {
    return new Route(method, path, true, maxBody, action);
  }

  /** What follows the route's own part of a path, or null if the path is not this route's. */
  @Nullable String rest(String requested) {
    if (path.endsWith("/*")) {
      return requested.startsWith(path.substring(0, path.length() - 1))
          ? requested.substring(path.length() - 1)
          : null;
    }
    return requested.equals(path) ? "" : null;
  }
}
