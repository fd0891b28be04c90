package inlay.proxy.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Response;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http.HttpResponseStatus;

/**
 * Frames one response for HTTP/1.1. The header and a whole body of usual size leave in one buffer.
 */
final class Http1Exchange extends Exchange {
  private static final byte[][] STATUS_LINES = new byte[1000][];
  private static final byte[] CRLF = {'\r', '\n'};
  private static final byte[] LAST_CHUNK = "0\r\n\r\n".getBytes(US_ASCII);
  private static final int ROOM_FOR_FRAMING = 96;

  static {
    for (int status = 100; status < STATUS_LINES.length; status++) {
      STATUS_LINES[status] =
          ("HTTP/1.1 " + HttpResponseStatus.valueOf(status) + "\r\n").getBytes(US_ASCII);
    }
  }

  /** The connection's side of an exchange. */
  interface Owner {
    /** Whether another request may follow this one. */
    boolean canGoOn();

    void upgraded();

    void finished(boolean whole, boolean keepAlive);
  }

  private final ChannelHandlerContext context;
  private final Owner owner;
  private final boolean modern;
  private boolean keepAlive;
  private boolean chunked;
  private boolean endsAtClose;

  /** {@code modern} is false for HTTP/1.0, which has neither chunks nor 1xx responses. */
  Http1Exchange(
      ChannelHandlerContext context, Peer peer, Owner owner, boolean modern, boolean keepAlive) {
    super(peer);
    this.context = context;
    this.owner = owner;
    this.modern = modern;
    this.keepAlive = keepAlive;
  }

  @Override
  protected ByteBuf begin(Response response, boolean withContent, int room) {
    byte[] status = STATUS_LINES[response.status()];
    byte[] headers = response.headers().wire();
    byte[] ownHeaders = response.ownHeaders().wire();
    ByteBuf out =
        peer.alloc()
            .ioBuffer(status.length + headers.length + ownHeaders.length + ROOM_FOR_FRAMING + room);
    out.writeBytes(status)
        .writeBytes(headers)
        .writeBytes(ownHeaders)
        .writeBytes(framing(response, withContent).getBytes(ISO_8859_1));
    return out;
  }

  private String framing(Response response, boolean withContent) {
    if (response.status() == 101) {
      keepAlive = false;
      owner.upgraded();
      return "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
    }
    long length = response.content().length();
    chunked = withContent && length < 0 && modern;
    endsAtClose = withContent && length < 0 && !modern;
    resetOnClose(true);
    keepAlive &=
        owner.canGoOn()
            && response.outcome() != Outcome.REFUSED
            && (!withContent || length >= 0 || modern);
    String end =
        keepAlive
            ? (modern ? "\r\n" : "Connection: keep-alive\r\n\r\n")
            : "Connection: close\r\n\r\n";
    if (chunked) {
      return "Transfer-Encoding: chunked\r\n" + end;
    }
    return length >= 0 && Response.mayHaveContent(response.status())
        ? "Content-Length: " + length + "\r\n" + end
        : end;
  }

  @Override
  protected ChannelFuture write(ByteBuf bytes, boolean last) {
    return context.write(bytes);
  }

  @Override
  protected ChannelFuture writeStreamed(ByteBuf bytes, boolean last) {
    if (!chunked) {
      return context.write(bytes);
    }
    if (last) {
      return context.write(Unpooled.wrappedBuffer(LAST_CHUNK));
    }
    context.write(
        ByteBufUtil.writeAscii(peer.alloc(), Integer.toHexString(bytes.readableBytes()) + "\r\n"));
    context.write(bytes);
    return context.write(Unpooled.wrappedBuffer(CRLF));
  }

  @Override
  protected void flushWrites() {
    context.flush();
  }

  @Override
  protected void writeInterim(int status, Headers headers) {
    if (modern) {
      context.writeAndFlush(Unpooled.wrappedBuffer(STATUS_LINES[status], headers.wire(), CRLF));
    }
  }

  @Override
  protected void finish(boolean whole) {
    if (whole) {
      resetOnClose(false);
    } else if (endsAtClose && context.channel().isOpen()) {
      // From the front of the pipeline, so that TLS sends no closing alert.
      context.pipeline().firstContext().close();
    }
    owner.finished(whole, keepAlive);
  }

  /** Where only the close ends a body, only a reset tells the reader that it was cut. */
  private void resetOnClose(boolean on) {
    if (endsAtClose && context.channel().isOpen()) {
      context.channel().config().setOption(ChannelOption.SO_LINGER, on ? 0 : -1);
    }
  }
}
