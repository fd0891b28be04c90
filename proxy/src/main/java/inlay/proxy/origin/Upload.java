package inlay.proxy.origin;

import static java.util.Objects.requireNonNull;

import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.LastHttpContent;

/** Writes a request's body to the origin, reading it no faster than the origin takes it. */
final class Upload implements Pipe.Sink {

  private final Channel channel;
  private final Pipe body;

  /** After a WebSocket upgrade, the client's bytes have no HTTP framing. */
  private final boolean tunnel;

  private final OriginConnection connection;
  private boolean blocked;
  private boolean done;

  Upload(OriginConnection connection, Request request) {
    this.connection = connection;
    this.channel = connection.channel();
    this.body = requireNonNull(request.body());
    this.tunnel = request.head().upgrade();
  }

  boolean isDone() {
    return done;
  }

  /** Whether the origin has taken all that the reader has sent, and more is to come. */
  boolean awaitsReader() {
    return !tunnel && !done && !blocked;
  }

  @Override
  public void data(ByteBuf piece) {
    ChannelFuture written = channel.writeAndFlush(tunnel ? piece : new DefaultHttpContent(piece));
    blocked = !written.isSuccess();
    connection.resetTimeout();
    if (blocked) {
      body.pause();
      written.addListener(
          result -> {
            if (result.isSuccess()) {
              blocked = false;
              connection.resetTimeout();
              body.resume();
            }
          });
    }
  }

  @Override
  public void end() {
    done = true;
    connection.resetTimeout();
    if (tunnel) {
      channel.close();
    } else {
      channel.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
    }
  }

  @Override
  public void fail(Throwable cause) {
    connection.abandon(OriginFailure.Kind.UPLOAD, "the reader's upload broke off");
  }
}
