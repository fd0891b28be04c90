package inlay.proxy.origin;

import inlay.proxy.http.Fields;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.policy.Codings;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.Forwarding;
import io.netty.channel.EventLoopGroup;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Fetches whole bodies for Inlay's own use, as no reader, under the cap on origin fetches. */
public record Errands(Origin origin, EventLoopGroup loops, Executor workers) {
  /** A whole answer, with its body decoded. */
  public record Answer(int status, Fields fields, byte[] body) {}

  /** Fails if the origin does, or if the body is over {@code limit} bytes. */
  public CompletableFuture<Answer> get(String scheme, Url url, int limit) {
    return fetch(scheme, url, limit, origin::sendOwn);
  }

  /**
   * As {@link #get}, for what readers will see: the origin must not take it for a local request.
   */
  public CompletableFuture<Answer> getNeutral(String scheme, Url url, int limit) {
    return fetch(scheme, url, limit, origin::sendNeutral);
  }

  private CompletableFuture<Answer> fetch(
      String scheme, Url url, int limit, Function<Request, CompletableFuture<OriginReply>> send) {
    Request request =
        Request.internal(
            loops.next(), scheme, url.host(), url.target(), Forwarding.anonymous(Device.DESKTOP));
    return origin
        .fetches()
        .run(request.loop(), () -> send.apply(request).thenCompose(reply -> read(reply, limit)));
  }

  private CompletableFuture<Answer> read(OriginReply reply, int limit) {
    return reply
        .body()
        .collect(size -> size <= limit)
        .thenApplyAsync(
            coded -> {
              reply.body().cancel();
              byte[] body =
                  coded
                      .filter(any -> Codings.canDecode(reply.fields()))
                      .flatMap(bytes -> Codings.decode(reply.fields(), bytes, limit))
                      .orElseThrow(
                          () ->
                              new IllegalStateException(
                                  "the answer is in an unknown coding, or over "
                                      + limit
                                      + " bytes"));
              return new Answer(reply.status(), reply.fields(), body);
            },
            workers);
  }
}
