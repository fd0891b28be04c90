package inlay.proxy.server;

import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;
import io.netty.util.AsciiString;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Frames one response on an HTTP/2 stream. */
final class Http2Exchange extends Exchange {
  private final Http2Session connection;
  private final ChannelHandlerContext context;
  private final Http2Stream stream;
  private @Nullable Http2Headers head;
  private @Nullable ChannelFuture lastData;
  private @Nullable ChannelFuture waitingBefore;
  private boolean reading;
  private int unconsumed;

  Http2Exchange(
      Http2Session connection, ChannelHandlerContext context, Http2Stream stream, Peer peer) {
    super(peer);
    this.connection = connection;
    this.context = context;
    this.stream = stream;
  }

  void start(Http2Headers received, boolean endOfStream) {
    String method = String.valueOf(received.method());
    try {
      start(head(method, received, endOfStream));
    } catch (RejectedRequest refusal) {
      reject("HEAD".equals(method) ? method : "GET", refusal);
    }
  }

  private RequestHead head(String method, Http2Headers received, boolean endOfStream)
      throws RejectedRequest {
    HttpHeaders headers = new DefaultHttpHeaders();
    try {
      HttpMethod.valueOf(method);
      for (Map.Entry<CharSequence, CharSequence> line : received) {
        if (!Http2Headers.PseudoHeaderName.hasPseudoHeaderFormat(line.getKey())) {
          headers.add(line.getKey(), line.getValue());
        }
      }
      CharSequence authority = received.authority();
      if (authority != null && !headers.contains(HttpHeaderNames.HOST, authority, true)) {
        headers.add(HttpHeaderNames.HOST, authority);
      }
    } catch (IllegalArgumentException e) {
      throw new RejectedRequest(400, "malformed");
    }
    if (received.method() == null || received.path() == null) {
      throw new RejectedRequest(400, "malformed");
    }
    long length = received.getLong(HttpHeaderNames.CONTENT_LENGTH, -1);
    if (length > limits().body()) {
      throw new RejectedRequest(413, "body-too-large");
    }
    boolean hasBody = !endOfStream && length != 0;
    return new RequestHead(
        method, "", received.path().toString(), "HTTP/2", headers, peer.client(), hasBody, false);
  }

  /**
   * Returns how many bytes to add to the client's window now. The rest are added when the origin
   * takes them.
   */
  int received(ByteBuf data, boolean endOfStream) {
    int size = data.readableBytes();
    RequestBody current = body;
    if (current == null) {
      return size;
    }
    boolean credit = reading;
    unconsumed += credit ? 0 : size;
    current.push(data.retain());
    if (endOfStream) {
      current.end();
    }
    return credit ? size : 0;
  }

  @Override
  protected void setReading(boolean open) {
    reading = open;
    if (open && unconsumed > 0) {
      // Later, since the frame that brought these bytes may still be being read.
      int bytes = unconsumed;
      unconsumed = 0;
      peer.loop().execute(() -> connection.credit(stream, bytes));
    }
  }

  @Override
  protected ByteBuf begin(Response response, int room) {
    head = headers(response.status(), response.headers(), response.ownHeaders());
    if (response.content().length() >= 0 && Response.mayHaveContent(response.status())) {
      head.addLong(HttpHeaderNames.CONTENT_LENGTH, response.content().length());
    }
    return room == 0 ? Unpooled.EMPTY_BUFFER : peer.alloc().ioBuffer(room);
  }

  private static Http2Headers headers(int status, Headers... groups) {
    Http2Headers headers =
        new DefaultHttp2Headers(false).status(HttpResponseStatus.valueOf(status).codeAsText());
    for (Headers group : groups) {
      AsciiString[] pairs = group.lowerCased();
      for (int i = 0; i < pairs.length; i += 2) {
        headers.add(pairs[i], pairs[i + 1]);
      }
    }
    return headers;
  }

  @Override
  protected ChannelFuture write(ByteBuf bytes) {
    return writeFrames(bytes, false);
  }

  @Override
  protected ChannelFuture writeLast(ByteBuf bytes) {
    return writeFrames(bytes, true);
  }

  private ChannelFuture writeFrames(ByteBuf bytes, boolean endOfStream) {
    Http2Headers first = head;
    head = null;
    if (first != null) {
      boolean alone = !bytes.isReadable();
      ChannelFuture written =
          connection
              .encoder()
              .writeHeaders(
                  context, stream.id(), first, 0, alone && endOfStream, context.newPromise());
      if (alone) {
        return written;
      }
    }
    lastData =
        connection
            .encoder()
            .writeData(context, stream.id(), bytes, 0, endOfStream, context.newPromise());
    return lastData;
  }

  /** Aborts the response if the same write has been blocked by flow control since the last call. */
  void abortIfUnread() {
    ChannelFuture waiting =
        connection.encoder().flowController().windowSize(stream) > 0 ? null : lastData;
    if (waiting != null && !waiting.isDone() && waiting.equals(waitingBefore)) {
      abort();
    }
    waitingBefore = waiting;
  }

  @Override
  protected void flushWrites() {
    connection.flushSoon();
  }

  @Override
  protected void writeInterim(int status, Headers headers) {
    connection
        .encoder()
        .writeHeaders(
            context, stream.id(), headers(status, headers), 0, false, context.newPromise());
    flushWrites();
  }

  /**
   * Called when the stream closes. The abort is deferred so that a successful last write completes
   * the exchange first.
   */
  void closed() {
    if (isAnswered()) {
      peer.loop().execute(this::abort);
    } else {
      abort();
    }
  }

  @Override
  protected void onCompleted() {
    if (stream.state().remoteSideOpen()) {
      reset(Http2Error.NO_ERROR);
    }
  }

  @Override
  protected void onAborted() {
    if (stream.state() != Http2Stream.State.CLOSED) {
      reset(Http2Error.INTERNAL_ERROR);
    }
  }

  private void reset(Http2Error error) {
    connection.resetStream(context, stream.id(), error.code(), context.newPromise());
    flushWrites();
  }
}
