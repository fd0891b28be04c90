package inlay.proxy.origin;

import static java.util.Objects.requireNonNull;

import inlay.proxy.http.Deadline;
import inlay.proxy.http.Headers;
import inlay.proxy.http.HopByHop;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.origin.OriginFailure.Kind;
import inlay.proxy.policy.MediaType;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection to the origin, carrying one exchange at a time on its event loop.
 *
 * <p>Netty raises nothing for a cut body, so a close before the last content is a failure here. The
 * response is handed over at the end of the read that brought its header, so that a short one goes
 * on to the reader in one write. The timeout runs only while Inlay is waiting for the origin, not
 * while a slow reader holds either body back. Each piece of a body restarts it, but a header has to
 * be whole within it.
 */
final class OriginConnection extends ChannelInboundHandlerAdapter implements Pipe.Source {
  private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration OPEN_ENDED_TIMEOUT = Duration.ofHours(1);
  private static final int MAX_INTERIM_RESPONSES = 16;

  private final Channel channel;
  private final Duration usualTimeout;
  private final Consumer<OriginConnection> whenIdle;
  private final Deadline deadline;
  private final ReadSize readSize;
  private final OriginResponseDecoder decoder = new OriginResponseDecoder();
  private @Nullable Call call;
  private boolean reused;
  private long idleSince;

  private static final class Call {
    final Request request;
    final CompletableFuture<OriginResponse> result = new CompletableFuture<>();
    Duration timeout;
    @Nullable Upload upload;
    @Nullable OriginResponse response;
    int interimResponses;
    boolean responseBegun;
    boolean keepAlive;
    boolean paused;

    /** With the last piece read, stopping and restarting reads would only cost two system calls. */
    boolean allRead;

    Call(Request request, Duration timeout) {
      this.request = request;
      this.timeout = timeout;
    }

    void handOver() {
      if (response != null) {
        result.complete(response);
      }
    }
  }

  OriginConnection(
      Channel channel, Duration timeout, ReadSize readSize, Consumer<OriginConnection> whenIdle) {
    channel.config().setRecvByteBufAllocator(readSize);
    this.readSize = readSize;
    this.channel = channel;
    this.usualTimeout = timeout;
    this.whenIdle = whenIdle;
    this.deadline = new Deadline(channel.eventLoop(), this::timedOut);
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    context
        .pipeline()
        .addBefore(context.name(), null, decoder)
        .addBefore(context.name(), null, new OriginRequestEncoder());
  }

  Channel channel() {
    return channel;
  }

  long idleNanos() {
    return System.nanoTime() - idleSince;
  }

  CompletableFuture<OriginResponse> send(Request request) {
    var started = new Call(request, usualTimeout);
    call = started;
    decoder.expect(request.head());
    readSize.expectResponse();
    deadline.set(usualTimeout);
    var head =
        new DefaultHttpRequest(
            HttpVersion.HTTP_1_1,
            HttpMethod.valueOf(request.head().method()),
            request.head().target(),
            request.head().headers());
    Pipe body = request.head().upgrade() ? null : request.body();
    if (body != null && !HttpUtil.isContentLengthSet(head)) {
      HttpUtil.setTransferEncodingChunked(head, true);
    }
    channel
        .write(head)
        .addListener(
            written -> {
              if (!written.isSuccess() && started.equals(call)) {
                lost("could not send the request: " + written.cause());
              }
            });
    if (body == null) {
      channel.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
    } else {
      upload(started);
      channel.flush();
    }
    return started.result;
  }

  private void upload(Call current) {
    current.upload = new Upload(this, current.request);
    resetTimeout();
    requireNonNull(current.request.body()).drainTo(current.upload);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    Call current = call;
    try {
      if (current == null) {
        channel.close();
      } else if (message instanceof HttpObject part && part.decoderResult().isFailure()) {
        abandon(
            Kind.BROKEN,
            "malformed response: " + part.decoderResult().cause().getClass().getSimpleName());
      } else if (message instanceof HttpResponse head) {
        current.responseBegun = true;
        head(current, head);
      } else if (current.response != null) {
        content(current, current.response, message);
      }
    } finally {
      ReferenceCountUtil.release(message);
    }
  }

  private void head(Call current, HttpResponse head) {
    int status = head.status().code();
    boolean tunnel = status == 101 && current.request.head().upgrade();
    List<String> codings = Headers.tokensOf(head.headers(), HttpHeaderNames.TRANSFER_ENCODING);
    boolean chunked = codings.contains("chunked");
    if (status < 100
        || status > 999
        || (status == 101 && !tunnel)
        || (chunked && codings.size() > 1)
        || current.interimResponses > MAX_INTERIM_RESPONSES) {
      abandon(Kind.BROKEN, "a response that cannot be passed on, with status " + status);
      return;
    }
    current.keepAlive = HttpUtil.isKeepAlive(head) && !tunnel;
    long length = chunked || tunnel ? -1 : HttpUtil.getContentLength(head, -1L);
    Headers headers = headers(head.headers());
    if (status < 200 && !tunnel) {
      current.interimResponses++;
      resetTimeout();
      if (status != 100) {
        current.request.connection().sendInterim(status, headers);
      }
      return;
    }
    if (tunnel || MediaType.of(headers).isEventStream()) {
      current.timeout = OPEN_ENDED_TIMEOUT;
      readSize.stopLargeReads(Request.Connection.NONE);
    }
    current.response =
        new OriginResponse(status, headers, new Pipe(channel.eventLoop(), this), length);
    if (tunnel) {
      decoder.stopDecoding();
      channel.pipeline().remove(OriginRequestEncoder.class);
      upload(current);
    }
  }

  private static Headers headers(HttpHeaders headers) {
    HopByHop.remove(headers);
    headers.remove(HttpHeaderNames.CONTENT_LENGTH).remove(HttpHeaderNames.TRAILER);
    List<String> pairs = new ArrayList<>(2 * headers.size());
    headers.forEach(line -> Collections.addAll(pairs, line.getKey(), line.getValue()));
    return Headers.of(pairs);
  }

  private void content(Call current, OriginResponse response, Object message) {
    ByteBuf piece = message instanceof HttpContent content ? content.content() : (ByteBuf) message;
    current.allRead = message instanceof LastHttpContent && response.status() != 101;
    response.body().push(piece.retain());
    if (current.allRead && current.equals(call)) {
      call = null;
      readSize.stopLargeReads(current.request.connection());
      decoder.stopDecoding();
      boolean uploaded = current.upload == null || current.upload.isDone();
      if (!uploaded) {
        requireNonNull(current.request.body()).cancel();
      }
      if (current.keepAlive && uploaded) {
        // Deferred, or further bytes in this read would be taken for the next request's response.
        channel.eventLoop().execute(this::returnToPool);
      } else {
        channel.close();
      }
      response.body().end();
      current.handOver();
    }
  }

  private void returnToPool() {
    if (channel.isActive()) {
      reused = true;
      idleSince = System.nanoTime();
      channel.config().setAutoRead(true);
      deadline.set(IDLE_TIMEOUT);
      whenIdle.accept(this);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    Call current = call;
    if (current != null && current.response != null) {
      resetTimeout();
      if (current.result.isDone()) {
        current.response.body().flush();
      }
      current.handOver();
    }
  }

  @Override
  public void setReading(boolean on) {
    if (call != null && !call.allRead) {
      call.paused = !on;
      resetTimeout();
      channel.config().setAutoRead(on);
    }
  }

  /** Restarts the timeout, or stops it while Inlay is waiting for the reader. */
  void resetTimeout() {
    if (call != null && (call.paused || (call.upload != null && call.upload.awaitsReader()))) {
      deadline.clear();
    } else if (call != null) {
      deadline.set(call.timeout);
    }
  }

  /** A header that drips is a fault of one response, so unlike silence it is worth another try. */
  private void timedOut() {
    if (call != null && !call.responseBegun && decoder.hasBegun()) {
      abandon(Kind.BROKEN, "the response's header was not whole in time");
    } else {
      abandon(Kind.TIMEOUT, "no response in time");
    }
  }

  @Override
  public void cancelled() {
    abandon(Kind.BROKEN, "the body was no longer needed");
  }

  /**
   * Netty ends a body of no stated length at any close. Over TLS only the closing alert shows that
   * it is whole (RFC 9112, section 9.8), and this event comes ahead of that end.
   */
  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof SslCloseCompletionEvent closure) {
      if (closure.isSuccess() || isTunnel()) {
        channel.close();
      } else {
        lost("the connection closed before the response was complete, with no TLS closing alert");
      }
    }
  }

  private boolean isTunnel() {
    return call != null && call.response != null && call.response.status() == 101;
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (isTunnel()) {
      requireNonNull(requireNonNull(call).response).body().end();
    }
    lost("the connection closed before the response was complete");
    deadline.close();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    lost(String.valueOf(cause.getMessage()));
  }

  private void lost(String why) {
    abandon(reused && call != null && !call.responseBegun ? Kind.CLOSED_IDLE : Kind.BROKEN, why);
  }

  void abandon(Kind kind, String why) {
    Call current = call;
    call = null;
    channel.close();
    if (current == null) {
      return;
    }
    readSize.stopLargeReads(current.request.connection());
    if (current.upload != null) {
      requireNonNull(current.request.body()).cancel();
    }
    var failure = new OriginFailure(kind, why);
    if (current.response != null) {
      current.response.body().fail(failure);
      if (!current.result.isDone()) {
        current.response.body().cancel();
      }
    }
    current.result.completeExceptionally(failure);
  }
}
