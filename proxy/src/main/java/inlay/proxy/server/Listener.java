package inlay.proxy.server;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import inlay.proxy.http.Transport;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.DecoderException;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One listening socket and its connections. */
public final class Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Listener.class);

  /** Tells a connection to finish what it has and close. */
  record Drain() {}

  private final Set<Channel> connections = ConcurrentHashMap.newKeySet();
  private final Peer.ListenerLoad load =
      new Peer.ListenerLoad(new AtomicLong(), new AtomicInteger());
  private final LongAdder refused = new LongAdder();
  private final Channel socket;
  private volatile boolean draining;

  /**
   * Starts listening. Each request is served by whatever {@code config} gives when it arrives.
   *
   * @param scheme https for a listener with TLS, otherwise http
   */
  public Listener(
      Transport transport,
      InetSocketAddress address,
      String scheme,
      Supplier<ListenerConfig> config)
      throws IOException {
    ChannelFuture bound =
        new ServerBootstrap()
            .group(transport.loops())
            .channel(transport.server())
            .option(ChannelOption.SO_REUSEADDR, true)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    accept(channel, scheme, config);
                  }
                })
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      String why = String.valueOf(bound.cause().getMessage()).replaceFirst(".*: ", "");
      throw new IOException(
          "cannot listen on " + NetUtil.toSocketAddressString(address) + ": " + why, bound.cause());
    }
    socket = bound.channel();
  }

  private void accept(Channel channel, String scheme, Supplier<ListenerConfig> config) {
    if (connections.size() >= config.get().limits().connections()) {
      refused.increment();
      channel.close();
      return;
    }
    connections.add(channel);
    channel.closeFuture().addListener(closed -> connections.remove(channel));
    if (draining) {
      // It was accepted before the socket closed, but too late to get the Drain event.
      channel.close();
      return;
    }
    ProtocolNegotiator.install(channel, new Peer(channel, scheme, config, load));
  }

  static void closeOnError(Channel channel, Throwable cause) {
    // Connection resets and failed handshakes are routine, so they are not logged.
    if (!(cause instanceof IOException) && !(cause instanceof DecoderException)) {
      LOG.error("A connection failed inside Inlay", cause);
    }
    channel.close();
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) socket.localAddress();
  }

  public int connections() {
    return connections.size();
  }

  /** How many connections were closed at once, for being over the limit. */
  public long refused() {
    return refused.sum();
  }

  /** Stops accepting, and asks every connection to close once its responses are out. */
  public void drain() {
    socket.close().awaitUninterruptibly();
    draining = true;
    connections.forEach(channel -> channel.pipeline().fireUserEventTriggered(new Drain()));
  }

  /** Waits for connections to close until a time on {@link System#nanoTime}'s scale. */
  public void awaitDrained(long deadline) {
    connections.forEach(
        channel ->
            channel
                .closeFuture()
                .awaitUninterruptibly(Math.max(0, deadline - System.nanoTime()), NANOSECONDS));
  }
}
