package inlay.proxy.origin;

import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Request;
import inlay.proxy.http.Transport;
import inlay.proxy.http.Url;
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
  private final String host;
  private final int port;
  private final @Nullable SslContext tls;
  private final OriginSettings settings;
  private final Transport transport;
  private final Consumer<Channel> greeting;
  private final Map<EventLoop, Deque<OriginConnection>> idle = new ConcurrentHashMap<>();
  private final Health health;
  private final Semaphore largeReads = new Semaphore(ReadSize.LARGE_AT_ONCE);
  private volatile boolean retired;
  private volatile @Nullable Lookup lookup;

  private record Lookup(CompletableFuture<InetSocketAddress> address, long madeAt) {}

  Backend(URI url, OriginSettings settings, Transport transport) {
    this(url, settings, transport, channel -> {});
  }

  /** {@code greeting} adds what a new connection needs ahead of HTTP, such as a PROXY header. */
  public Backend(
      URI url, OriginSettings settings, Transport transport, Consumer<Channel> greeting) {
    boolean secure = url.getScheme().equals("https");
    String authority = url.getRawAuthority();
    String name = Url.withoutPort(authority);
    this.url = url;
    this.host = name.replace("[", "").replace("]", "");
    this.port =
        name.equals(authority)
            ? (secure ? 443 : 80)
            : Integer.parseInt(authority.substring(name.length() + 1));
    this.tls = secure ? verifying(settings.ca()) : null;
    this.settings = settings;
    this.transport = transport;
    this.greeting = greeting;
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

  public URI url() {
    return url;
  }

  public boolean isUp() {
    return health.isUp();
  }

  Health health() {
    return health;
  }

  /** Must be called on the request's event loop. */
  public CompletableFuture<OriginResponse> send(Request request, boolean mayReuse) {
    Deque<OriginConnection> pool = pool(request.loop());
    OriginConnection newest = pool.peekFirst();
    if (mayReuse
        && newest != null
        && newest.channel().isActive()
        && (Origin.isRepeatable(request) || newest.idleNanos() < SURELY_OPEN_NANOS)) {
      return pool.removeFirst().send(request);
    }
    var connected = new CompletableFuture<OriginConnection>();
    address()
        .whenCompleteAsync(
            (address, failure) -> connect(address, request.loop(), connected), request::onLoop);
    return connected.thenCompose(connection -> connection.send(request));
  }

  /** The JDK's resolver blocks, so it runs elsewhere; an answer is used for a second. */
  private CompletableFuture<InetSocketAddress> address() {
    Lookup last = lookup;
    if (last == null
        || (last.address().isDone() && System.nanoTime() - last.madeAt() > SECONDS.toNanos(1))) {
      last =
          new Lookup(
              CompletableFuture.supplyAsync(() -> new InetSocketAddress(host, port)),
              System.nanoTime());
      lookup = last;
    }
    return last.address();
  }

  private void connect(
      InetSocketAddress address, EventLoop loop, CompletableFuture<OriginConnection> result) {
    if (address.isUnresolved()) {
      result.completeExceptionally(
          new OriginFailure(OriginFailure.Kind.UNREACHABLE, "no address for " + host));
      return;
    }
    ChannelFuture connecting =
        new Bootstrap()
            .group(loop)
            .channel(transport.client())
            .option(
                ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) settings.connectTimeout().toMillis())
            // An origin may refuse an upload and close; its answer must still be read.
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
                              OriginFailure.Kind.UNREACHABLE, explain(ready.cause())));
                    }
                  });
        });
  }

  private static String explain(Throwable failure) {
    return failure.getCause() == null
        ? String.valueOf(failure.getMessage())
        : explain(failure.getCause());
  }

  private void prepare(Channel channel) {
    greeting.accept(channel);
    if (tls != null) {
      channel.pipeline().addLast(tls.newHandler(channel.alloc(), host, port));
    }
    Deque<OriginConnection> pool = pool(channel.eventLoop());
    var connection =
        new OriginConnection(
            channel,
            settings.timeout(),
            new ReadSize(largeReads),
            rested -> {
              if (retired || pool.size() >= MAX_IDLE_PER_LOOP) {
                channel.close();
              } else {
                pool.addFirst(rested);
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
