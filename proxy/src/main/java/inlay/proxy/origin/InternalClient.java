package inlay.proxy.origin;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.OriginRequestHeaders;
import io.netty.channel.EventLoopGroup;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Fetches whole bodies for Inlay's own use, with no reader's headers, within {@code
 * upstream.fetches}.
 */
public record InternalClient(Origin origin, EventLoopGroup loops, Executor workers) {
  /** A whole response, with its body decoded. */
  public record BufferedResponse(int status, Headers headers, byte[] body) {}

  /** Fails if the origin does, or if the body is over {@code limit} bytes. */
  public CompletableFuture<BufferedResponse> get(Url url, int limit) {
    return fetch(url, limit, origin::sendOwn);
  }

  /**
   * As {@link #get}, for content that readers will see. It sends a stand-in address, so that the
   * origin does not treat the request as local.
   */
  public CompletableFuture<BufferedResponse> getNeutral(Url url, int limit) {
    return fetch(url, limit, origin::sendNeutral);
  }

  private CompletableFuture<BufferedResponse> fetch(
      Url url, int limit, Function<Request, CompletableFuture<OriginResponse>> send) {
    Request request =
        Request.of(
            RequestHead.get(url, OriginRequestHeaders.anonymous(Device.DESKTOP)), loops.next());
    return origin
        .fetches()
        .run(
            request.loop(),
            () -> send.apply(request).thenCompose(response -> read(response, limit)));
  }

  private CompletableFuture<BufferedResponse> read(OriginResponse response, int limit) {
    return response
        .body()
        .collect(size -> size <= limit)
        .thenApplyAsync(
            coded -> {
              response.body().cancel();
              byte[] body =
                  coded
                      .filter(any -> ContentCodings.canDecode(response.headers()))
                      .flatMap(bytes -> ContentCodings.decode(response.headers(), bytes, limit))
                      .orElseThrow(
                          () ->
                              new IllegalStateException(
                                  "the response is in an unknown coding, or over "
                                      + limit
                                      + " bytes"));
              return new BufferedResponse(response.status(), response.headers(), body);
            },
            workers);
  }
}
