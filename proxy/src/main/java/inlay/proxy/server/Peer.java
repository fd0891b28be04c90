package inlay.proxy.server;

import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Deadline;
import inlay.proxy.http.IpRanges;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The far end of one connection: who it is, and how far behind it is with what was sent to it.
 * Owned by the connection's event loop.
 */
final class Peer {
  /** While readers hold less than this unsent, a response leaves in large writes. */
  private static final long EASY_BACKLOG = 4 << 20;

  private static final int LARGE_WRITE = 256 << 10;
  private static final int SMALL_WRITE = 8 << 10;

  /**
   * What all of a listener's connections hold between them.
   *
   * @param unsent bytes that readers have not yet taken
   * @param extraStreams open HTTP/2 streams, leaving out one for each connection
   */
  record Backlog(AtomicLong unsent, AtomicInteger extraStreams) {}

  private final Channel channel;
  private final Supplier<ListenerConfig> service;
  private final Backlog backlog;
  private final Deadline stall;
  private String address;
  private String scheme;
  private @Nullable IpRanges judgedBy;
  private @Nullable ClientInfo client;
  private int unfinishedWrites;
  private int streams;

  Peer(Channel channel, String scheme, Supplier<ListenerConfig> service, Backlog backlog) {
    this.channel = channel;
    this.service = service;
    this.backlog = backlog;
    this.scheme = scheme;
    this.address =
        NetUtil.toAddressString(((InetSocketAddress) channel.remoteAddress()).getAddress());
    // From the front of the pipeline, so that no handler tries to say goodbye first.
    this.stall = new Deadline(channel.eventLoop(), () -> channel.pipeline().firstContext().close());
    channel.closeFuture().addListener(closed -> stall.close());
  }

  EventLoop loop() {
    return channel.eventLoop();
  }

  ByteBufAllocator alloc() {
    return channel.alloc();
  }

  ListenerConfig service() {
    return service.get();
  }

  ClientInfo client(IpRanges trusted) {
    if (client == null || !trusted.equals(judgedBy)) {
      client = new ClientInfo(address, scheme, trusted.contains(address));
      judgedBy = trusted;
    }
    return client;
  }

  ClientInfo client() {
    return client(service().admission().settings().trustedProxies());
  }

  /** Takes the word of a PROXY header. */
  void standsFor(String realAddress, boolean secure) {
    address = realAddress;
    scheme = secure ? "https" : scheme;
    client = null;
  }

  /**
   * Whether there is room for another HTTP/2 stream. Each may hold as much as a connection does, so
   * they are limited alike; a connection's only stream is never refused.
   */
  boolean openStream() {
    if (streams > 0
        && backlog.extraStreams().incrementAndGet() > service().limits().connections()) {
      backlog.extraStreams().decrementAndGet();
      return false;
    }
    streams++;
    return true;
  }

  void closeStream() {
    if (--streams > 0) {
      backlog.extraStreams().decrementAndGet();
    }
  }

  /** How much of a body to copy out at once. Many slow readers each get little. */
  int writeSize() {
    return backlog.unsent().get() < EASY_BACKLOG ? LARGE_WRITE : SMALL_WRITE;
  }

  /**
   * Waits for a write that the reader has not yet taken, and cuts off a reader who takes nothing.
   */
  void await(ChannelFuture write, int bytes, Consumer<Boolean> then) {
    backlog.unsent().addAndGet(bytes);
    if (unfinishedWrites++ == 0) {
      stall.set(service().limits().stallTimeout());
    }
    write.addListener(
        result -> {
          backlog.unsent().addAndGet(-bytes);
          if (--unfinishedWrites == 0 || !channel.isOpen()) {
            stall.clear();
          } else if (result.isSuccess()) {
            stall.set(service().limits().stallTimeout());
          }
          then.accept(result.isSuccess());
        });
  }
}
