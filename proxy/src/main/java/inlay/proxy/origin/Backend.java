package inlay.proxy.origin;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.Failures;
import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Request;
import inlay.proxy.http.Transport;
import inlay.proxy.http.Url;
import inlay.proxy.origin.OriginFailure.Kind;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One server of the origin: how to reach it, and its idle connections on each event loop. */
public final class Backend {
  private static final int MAX_IDLE_PER_LOOP = 256;

  /** A request that cannot be sent twice avoids connections that the origin may be closing. */
  private static final long SURELY_OPEN_NANOS = Duration.ofSeconds(1).toNanos();

  private final URI url;
  private final Url site;
  private final String host;
  private final @Nullable SslContext tls;
  private final OriginSettings settings;
  private final Transport transport;
  private final Consumer<Channel> preamble;
  private final Map<EventLoop, Deque<OriginConnection>> idle = new ConcurrentHashMap<>();
  private final Health health;
  private final Semaphore largeReads = new Semaphore(ReadSize.LARGE_AT_ONCE);
  private volatile boolean retired;

  /** The JDK's resolver blocks, so it runs on another thread. Its result is used for a second. */
  private final AsyncLoadingCache<String, InetSocketAddress> addresses;

  /** {@code preamble} adds what a new connection needs ahead of HTTP, such as a PROXY header. */
  public Backend(
      URI url, OriginSettings settings, Transport transport, Consumer<Channel> preamble) {
    this.url = url;
    this.site = Url.parse(url.toString());
    this.host = site.hostWithoutPort().replace("[", "").replace("]", "");
    this.tls = site.isSecure() ? verifying(settings.ca()) : null;
    this.addresses =
        Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofSeconds(1))
            .buildAsync(
                (name, unused) -> supplyAsync(() -> new InetSocketAddress(name, site.port())));
    this.settings = settings;
    this.transport = transport;
    this.preamble = preamble;
    this.health = new Health(url);
  }

  private static SslContext verifying(Optional<Path> ca) {
    try {
      var builder = SslContextBuilder.forClient().endpointIdentificationAlgorithm("HTTPS");
      ca.ifPresent(file -> builder.trustManager(file.toFile()));
      return builder.build();
    } catch (SSLException | IllegalArgumentException e) {
      throw new BadSettings("upstream.ca: expected certificates in PEM form: " + e.getMessage());
    }
  }

  URI url() {
    return url;
  }

  Health health() {
    return health;
  }

  /**
   * Sends on an idle connection if there is one. If the server had closed that, a repeatable
   * request is sent again on a new one. Must be called on the request's event loop.
   */
  public CompletableFuture<OriginResponse> send(Request request) {
    boolean repeatable = request.head().isRead() && request.body() == null;
    Deque<OriginConnection> pool = pool(request.loop());
    OriginConnection newest = pool.peekFirst();
    if (newest == null
        || !newest.channel().isActive()
        || (!repeatable && newest.idleNanos() >= SURELY_OPEN_NANOS)) {
      return sendOnNewConnection(request);
    }
    return pool.removeFirst()
        .send(request)
        .exceptionallyCompose(
            failure ->
                repeatable && OriginFailure.of(failure).kind() == Kind.CLOSED_IDLE
                    ? sendOnNewConnection(request)
                    : failedFuture(failure));
  }

  CompletableFuture<OriginResponse> sendOnNewConnection(Request request) {
    return addresses
        .get(host)
        .thenComposeAsync(address -> connect(address, request.loop()), request::onLoop)
        .thenCompose(connection -> connection.send(request));
  }

  private CompletableFuture<OriginConnection> connect(InetSocketAddress address, EventLoop loop) {
    if (address.isUnresolved()) {
      return failedFuture(new OriginFailure(Kind.UNREACHABLE, "no address for " + host));
    }
    var result = new CompletableFuture<OriginConnection>();
    ChannelFuture connecting =
        new Bootstrap()
            .group(loop)
            .channel(transport.client())
            .option(
                ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) settings.connectTimeout().toMillis())
            // An origin may refuse an upload and close; its response must still be read.
            .option(ChannelOption.AUTO_CLOSE, false)
            .handler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    prepare(channel);
                  }
                })
            .connect(address);
    connecting.addListener(
        connected -> {
          SslHandler handshake =
              connected.isSuccess() ? connecting.channel().pipeline().get(SslHandler.class) : null;
          (handshake == null ? connected : handshake.handshakeFuture())
              .addListener(
                  ready -> {
                    if (ready.isSuccess()) {
                      result.complete(connecting.channel().pipeline().get(OriginConnection.class));
                    } else {
                      connecting.channel().close();
                      result.completeExceptionally(
                          new OriginFailure(
                              Kind.UNREACHABLE,
                              Failures.reason(Failures.rootCause(ready.cause()))));
                    }
                  });
        });
    return result;
  }

  private void prepare(Channel channel) {
    preamble.accept(channel);
    if (tls != null) {
      channel.pipeline().addLast(tls.newHandler(channel.alloc(), host, site.port()));
    }
    Deque<OriginConnection> pool = pool(channel.eventLoop());
    var connection =
        new OriginConnection(
            channel,
            settings.timeout(),
            new ReadSize(largeReads),
            released -> {
              if (retired || pool.size() >= MAX_IDLE_PER_LOOP) {
                channel.close();
              } else {
                pool.addFirst(released);
              }
            });
    channel.closeFuture().addListener(closed -> pool.removeLastOccurrence(connection));
    channel.pipeline().addLast(connection);
  }

  private Deque<OriginConnection> pool(EventLoop loop) {
    return idle.computeIfAbsent(loop, first -> new ArrayDeque<>());
  }

  /** Closes idle connections, and the others once they are done. */
  void retire() {
    retired = true;
    idle.forEach(
        (loop, pool) ->
            loop.execute(
                () -> List.copyOf(pool).forEach(connection -> connection.channel().close())));
  }
}
