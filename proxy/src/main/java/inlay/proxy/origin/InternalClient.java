package inlay.proxy.origin;

import inlay.blocks.store.ClockDeadline;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.ContentDecoder;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.OriginRequestHeaders;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.codec.http.HttpHeaders;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

/** Fetches whole bodies for Inlay's own use, with no reader's headers, through the queue. */
public record InternalClient(
    Origin origin, OriginQueue queue, EventLoopGroup loops, Executor workers, InstantSource clock) {
  /** A whole response, with its body decoded. */
  public record BufferedResponse(int status, Headers headers, byte[] body) {}

  /**
   * Goes behind readers' requests. Fails if the origin does, or if the body is over {@code limit}
   * bytes or is not whole within {@code upstream.timeout}.
   */
  public CompletableFuture<BufferedResponse> get(Url url, int limit) {
    return fetch(url, limit, queue::addBackgroundInterest, origin::sendOwn);
  }

  /**
   * As {@link #get}, for content that readers will see. It sends a stand-in address, so that the
   * origin does not treat the request as local.
   */
  public CompletableFuture<BufferedResponse> getNeutral(Url url, int limit) {
    return fetch(url, limit, queue::addReadersOfFragment, origin::sendNeutral);
  }

  /**
   * A question about one reader, which waits as their own requests do. Call it on their event loop.
   */
  public CompletableFuture<BufferedResponse> getFor(
      Request reader, Url url, HttpHeaders headers, int limit) {
    var job = new OriginJob(OriginJob.Kind.BYPASS);
    queue.addReader(job, reader);
    Request request =
        Request.of(RequestHead.get(url, headers, reader.head().client()), reader.loop());
    return run(job, request, limit, origin::sendOwn);
  }

  private CompletableFuture<BufferedResponse> fetch(
      Url url,
      int limit,
      Consumer<OriginJob> want,
      Function<Request, CompletableFuture<OriginResponse>> send) {
    Request request =
        Request.of(
            RequestHead.get(url, OriginRequestHeaders.anonymous(Device.DESKTOP)), loops.next());
    var job = new OriginJob(OriginJob.Kind.FETCH);
    want.accept(job);
    return run(job, request, limit, send);
  }

  private CompletableFuture<BufferedResponse> run(
      OriginJob job,
      Request request,
      int limit,
      Function<Request, CompletableFuture<OriginResponse>> send) {
    return queue.run(
        job,
        request.loop(),
        () -> send.apply(request).thenCompose(response -> read(response, limit)),
        response -> !Cacheability.isFailure(response.status()));
  }

  private CompletableFuture<BufferedResponse> read(OriginResponse response, int limit) {
    return ClockDeadline.in(origin.settings().timeout().toMillis(), clock)
        .orFail(response.body().collect(size -> size <= limit))
        .whenComplete((coded, failure) -> response.body().cancel())
        .thenApplyAsync(
            coded -> {
              byte[] body =
                  coded
                      .filter(any -> ContentDecoder.canDecode(response.headers()))
                      .flatMap(bytes -> ContentDecoder.decode(response.headers(), bytes, limit))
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
