package inlay.proxy.server;

import static java.util.Objects.requireNonNull;

import inlay.proxy.http.Deadline;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http2.AbstractHttp2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionDecoder;
import io.netty.handler.codec.http2.Http2ConnectionEncoder;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2EventAdapter;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2Stream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A reader's HTTP/2 connection. It listens to Netty's frames directly, since a child channel for
 * each stream costs more than the hit that it carries. Netty's own guards against floods of resets,
 * pings and empty frames stay on, but a trusted proxy may reset any number of streams.
 */
final class Http2Session extends Http2ConnectionHandler {
  /** Room for several uploads at once, so that one that the origin holds back stops no other. */
  private static final int CONNECTION_WINDOW = 1 << 20;

  /** How long a reader with no stream has to take the last bytes and close, once the node stops. */
  private static final Duration LINGER = Duration.ofSeconds(2);

  private final Peer peer;
  private final Http2Connection.PropertyKey exchanges;
  private final Deadline idle;
  private final Deadline stallCheck;
  private @Nullable ChannelHandlerContext context;
  private boolean flushDue;
  private boolean stallCheckDue;

  private Http2Session(
      Http2ConnectionDecoder decoder,
      Http2ConnectionEncoder encoder,
      Http2Settings settings,
      Peer peer) {
    super(decoder, encoder, settings);
    this.peer = peer;
    this.exchanges = connection().newKey();
    this.idle = new Deadline(peer.loop(), () -> requireNonNull(context).channel().close());
    this.stallCheck = new Deadline(peer.loop(), this::abortStalledStreams);
  }

  static void install(Channel channel, Peer peer) {
    channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, false);
    channel.pipeline().addLast(new Builder(peer).build());
  }

  private static final class Builder
      extends AbstractHttp2ConnectionHandlerBuilder<Http2Session, Builder> {
    private final Peer peer;

    Builder(Peer peer) {
      this.peer = peer;
    }

    @Override
    protected Http2Session build() {
      initialSettings(
          new Http2Settings()
              .maxConcurrentStreams(ServerSettings.Limits.STREAMS)
              .maxHeaderListSize(
                  ServerSettings.Limits.HEADERS + ServerSettings.Limits.REQUEST_LINE));
      gracefulShutdownTimeoutMillis(peer.config().limits().drainTimeout().toMillis());
      if (peer.client().viaTrustedProxy()) {
        // Netty ends a connection at 200 resets in 30 seconds, and this one carries many readers.
        decoderEnforceMaxRstFramesPerWindow(0, 0);
        encoderEnforceMaxRstFramesPerWindow(0, 0);
      }
      return super.build();
    }

    @Override
    protected Http2Session build(
        Http2ConnectionDecoder decoder, Http2ConnectionEncoder encoder, Http2Settings settings) {
      var handler = new Http2Session(decoder, encoder, settings, peer);
      Frames frames = handler.new Frames();
      frameListener(frames);
      handler.connection().addListener(frames);
      return handler;
    }
  }

  @Override
  public void handlerAdded(ChannelHandlerContext added) throws Exception {
    context = added;
    super.handlerAdded(added);
    decoder()
        .flowController()
        .incrementWindowSize(connection().connectionStream(), CONNECTION_WINDOW);
    idle.set(peer.config().limits().idleTimeout());
  }

  /** Flushes in a later task, so that the responses to one batch of requests leave together. */
  void flushSoon() {
    if (!flushDue) {
      flushDue = true;
      peer.loop().execute(this::flushNow);
    }
  }

  private void flushNow() {
    flushDue = false;
    flush(requireNonNull(context));
  }

  void credit(Http2Stream stream, int bytes) {
    try {
      if (decoder().flowController().consumeBytes(stream, bytes)) {
        flushSoon();
      }
    } catch (Http2Exception e) {
      onError(requireNonNull(context), false, e);
    }
  }

  private void scheduleStallCheck() {
    if (!stallCheckDue) {
      stallCheckDue = true;
      stallCheck.set(peer.config().limits().stallTimeout());
    }
  }

  /**
   * Aborts stalled streams. The connection's stall timeout misses them while another stream is
   * moving.
   */
  private void abortStalledStreams() {
    stallCheckDue = false;
    try {
      connection()
          .forEachActiveStream(
              stream -> {
                Http2Exchange exchange = stream.getProperty(exchanges);
                if (exchange != null) {
                  exchange.abortIfUnread();
                  scheduleStallCheck();
                }
                return true;
              });
    } catch (Http2Exception e) {
      onError(requireNonNull(context), true, e);
    }
  }

  /**
   * Sends GOAWAY and lets the client close. Netty would close as soon as the kernel has the last
   * byte. The client's next window update would then cause a TCP reset, which discards unsent data.
   */
  private void drain(ChannelHandlerContext ctx) {
    int last = connection().remote().lastStreamCreated();
    goAway(ctx, last, Http2Error.NO_ERROR.code(), Unpooled.EMPTY_BUFFER, ctx.newPromise());
    flush(ctx);
    if (connection().numActiveStreams() == 0) {
      idle.set(LINGER);
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
    if (event instanceof Listener.Drain) {
      drain(requireNonNull(context));
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) throws Exception {
    super.channelInactive(ctx);
    idle.close();
    stallCheck.close();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) throws Exception {
    if (Http2CodecUtil.getEmbeddedHttp2Exception(cause) == null) {
      Listener.closeOnError(ctx.channel(), cause);
    } else {
      super.exceptionCaught(ctx, cause);
    }
  }

  private final class Frames extends Http2EventAdapter {
    @Override
    public void onHeadersRead(
        ChannelHandlerContext ctx,
        int id,
        Http2Headers headers,
        int parent,
        short weight,
        boolean exclusive,
        int padding,
        boolean last) {
      onHeadersRead(ctx, id, headers, padding, last);
    }

    @Override
    public void onHeadersRead(
        ChannelHandlerContext ctx, int id, Http2Headers headers, int padding, boolean last) {
      Http2Stream stream = connection().stream(id);
      Http2Exchange exchange = stream.getProperty(exchanges);
      if (exchange != null) {
        exchange.received(Unpooled.EMPTY_BUFFER, last);
      } else if (peer.openStream()) {
        exchange = new Http2Exchange(Http2Session.this, ctx, stream, peer);
        stream.setProperty(exchanges, exchange);
        idle.clear();
        scheduleStallCheck();
        exchange.start(headers, last);
      } else {
        resetStream(ctx, id, Http2Error.REFUSED_STREAM.code(), ctx.newPromise());
      }
    }

    @Override
    public int onDataRead(
        ChannelHandlerContext ctx, int id, ByteBuf data, int padding, boolean last) {
      Http2Exchange exchange = connection().stream(id).getProperty(exchanges);
      return padding + (exchange == null ? data.readableBytes() : exchange.received(data, last));
    }

    @Override
    public void onStreamClosed(Http2Stream stream) {
      Http2Exchange exchange = stream.getProperty(exchanges);
      if (exchange != null) {
        peer.closeStream();
        exchange.closed();
      }
      if (connection().numActiveStreams() == 0) {
        idle.set(peer.config().limits().idleTimeout());
      }
    }
  }
}
