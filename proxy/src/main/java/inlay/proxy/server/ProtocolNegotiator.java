package inlay.proxy.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import inlay.proxy.http.Deadline;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.handler.ssl.SniHandler;
import java.util.List;

/**
 * Takes a new connection through its PROXY header and TLS, and picks HTTP/1.1 or HTTP/2 by its
 * first plain bytes, which also serves HTTP/2 behind a TLS terminator. It then leaves the pipeline.
 */
final class ProtocolNegotiator extends ByteToMessageDecoder {
  private static final byte[] HTTP2_PREFACE_START = "PRI *".getBytes(US_ASCII);
  private static final int MAX_CLIENT_HELLO = 64 << 10;

  private final Peer peer;
  private final Deadline deadline;

  private ProtocolNegotiator(Channel channel, Peer peer) {
    this.peer = peer;
    this.deadline = new Deadline(channel.eventLoop(), channel::close);
  }

  static void install(Channel channel, Peer peer) {
    ListenerConfig config = peer.config();
    if (config.validator().settings().proxyProtocol()) {
      if (!peer.client().viaTrustedProxy()) {
        channel.close();
        return;
      }
      channel.pipeline().addLast(new HAProxyMessageDecoder());
    }
    if (peer.client().scheme().equals("https")) {
      Certificates certificates = config.certificates().orElseThrow();
      channel
          .pipeline()
          .addLast(
              new SniHandler(
                  certificates::forHost,
                  MAX_CLIENT_HELLO,
                  config.limits().headerTimeout().toMillis()));
    }
    channel.pipeline().addLast(new ProtocolNegotiator(channel, peer));
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    deadline.set(peer.config().limits().idleTimeout());
  }

  @Override
  protected void handlerRemoved0(ChannelHandlerContext context) {
    deadline.close();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) throws Exception {
    if (message instanceof HAProxyMessage header) {
      peer.readProxyHeader(header);
      header.release();
    } else {
      super.channelRead(context, message);
    }
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    int seen = Math.min(in.readableBytes(), HTTP2_PREFACE_START.length);
    if (!ByteBufUtil.equals(
        in, in.readerIndex(), Unpooled.wrappedBuffer(HTTP2_PREFACE_START), 0, seen)) {
      Http1Connection.install(context.channel(), peer);
      context.pipeline().remove(this);
    } else if (seen == HTTP2_PREFACE_START.length) {
      Http2Session.install(context.channel(), peer);
      context.pipeline().remove(this);
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Listener.Drain || event instanceof ChannelInputShutdownEvent) {
      context.close();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    Listener.closeOnError(context.channel(), cause);
  }
}
