package inlay.proxy.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import inlay.proxy.http.Deadline;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.handler.codec.haproxy.HAProxySSLTLV;
import io.netty.handler.ssl.SniHandler;
import io.netty.util.NetUtil;
import java.net.InetAddress;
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

  static void install(Channel channel, Peer peer, boolean tls) {
    ListenerConfig service = peer.service();
    if (service.admission().settings().proxyProtocol()) {
      if (!peer.client().viaTrustedProxy()) {
        channel.close();
        return;
      }
      channel.pipeline().addLast(new HAProxyMessageDecoder(), new ProxyHeader(peer));
    }
    if (tls) {
      Certificates certificates = service.certificates().orElseThrow();
      channel
          .pipeline()
          .addLast(
              new SniHandler(
                  certificates::forHost,
                  MAX_CLIENT_HELLO,
                  service.limits().headerTimeout().toMillis()));
    }
    channel.pipeline().addLast(new ProtocolNegotiator(channel, peer));
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    deadline.set(peer.service().limits().idleTimeout());
  }

  @Override
  protected void handlerRemoved0(ChannelHandlerContext context) {
    deadline.close();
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

  private static final class ProxyHeader extends SimpleChannelInboundHandler<HAProxyMessage> {
    private final Peer peer;

    ProxyHeader(Peer peer) {
      this.peer = peer;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HAProxyMessage header) {
      InetAddress source =
          header.sourceAddress() == null
              ? null
              : NetUtil.createInetAddressFromIpAddressString(header.sourceAddress());
      if (source != null) {
        boolean secure =
            header.destinationPort() == 443
                || header.tlvs().stream()
                    .anyMatch(tlv -> tlv instanceof HAProxySSLTLV ssl && ssl.isPP2ClientSSL());
        peer.standsFor(NetUtil.toAddressString(source), secure);
      }
      context.pipeline().remove(this);
    }
  }
}
