package inlay.cli.crawl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import inlay.proxy.acme.AcmeFiles;
import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Transport;
import inlay.proxy.http.Url;
import inlay.proxy.origin.Backend;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.origin.OriginSettings;
import inlay.proxy.server.ServerSettings;
import inlay.proxy.server.TlsCertificate;
import inlay.proxy.site.Settings;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Sends requests for any host and scheme to a running node. An https request goes over the node's
 * own TLS listener if it has one, and otherwise as a trusted proxy would forward it.
 */
public final class NodeConnection implements AutoCloseable {
  private final Transport transport = Transport.open(1);
  private final ServerSettings server;
  private final OriginSettings limits;
  private final String ownAddress;
  private final Backend plain;
  private final Backend secure;

  /** {@code settings} are the top level's, since its {@code state-dir} has the certificates. */
  public NodeConnection(Settings settings, OriginSettings limits) throws IOException {
    this.server = settings.server();
    this.limits = limits;
    this.ownAddress = ownAddress(reachable(server.listen()));
    if (server.proxyProtocol() && !server.trustedProxies().contains(ownAddress)) {
      throw new BadSettings(
          "with proxy-protocol on, the node takes no connection from "
              + ownAddress
              + "; add that to trusted-proxies");
    }
    this.plain = backend(server.listen(), 80, Optional.empty());
    this.secure =
        server.tls().isPresent()
            ? backend(server.tls().get().listen(), 443, Optional.of(pinned(settings)))
            : backend(server.listen(), 443, Optional.empty());
  }

  private static InetSocketAddress reachable(InetSocketAddress listen) {
    return listen.getAddress().isAnyLocalAddress()
        ? new InetSocketAddress(InetAddress.getLoopbackAddress(), listen.getPort())
        : listen;
  }

  /** Connecting a datagram socket picks a route, and sends nothing. */
  private static String ownAddress(InetSocketAddress node) throws IOException {
    try (var socket = new DatagramSocket()) {
      socket.connect(new InetSocketAddress(node.getAddress(), Math.max(1, node.getPort())));
      return NetUtil.toAddressString(socket.getLocalAddress());
    }
  }

  /**
   * The node is reached by address, so its certificate is pinned and its host name is not checked.
   */
  private static SslContext pinned(Settings settings) throws IOException {
    List<X509Certificate> own = new ArrayList<>();
    settings.server().keyFiles().forEach(pair -> own.add(TlsCertificate.read(pair).leaf()));
    Optional<AcmeFiles> issued =
        settings
            .store()
            .stateDirectory()
            .flatMap(state -> settings.server().acme().map(acme -> AcmeFiles.of(state, acme)));
    for (String host : settings.server().hostsToCertify(settings.allHosts())) {
      issued.flatMap(files -> files.certificate(host)).ifPresent(own::add);
    }
    if (own.isEmpty()) {
      throw new IOException(
          "the node has no certificate yet, or this user may not read its state-dir");
    }
    return SslContextBuilder.forClient()
        .sslProvider(SslProvider.JDK)
        .trustManager(own)
        .endpointIdentificationAlgorithm(null)
        .build();
  }

  private Backend backend(InetSocketAddress listen, int publicPort, Optional<SslContext> tls) {
    return new Backend(
        URI.create("http://" + NetUtil.toSocketAddressString(reachable(listen))),
        limits,
        transport,
        (Channel channel) -> {
          if (server.proxyProtocol()) {
            channel.pipeline().addLast(new ProxyHeader(publicPort));
          }
          tls.ifPresent(context -> channel.pipeline().addLast(context.newHandler(channel.alloc())));
        });
  }

  BlockingClient client(RequestPacer pacer) {
    return new BlockingClient(
        "Inlay at " + NetUtil.toSocketAddressString(reachable(server.listen())),
        this::send,
        pacer,
        limits.timeout());
  }

  /** Throws {@link BadSettings} if the node would take a request for this URL as one for http. */
  void requireScheme(Url url) {
    if (url.isSecure() && server.tls().isEmpty() && !server.trustedProxies().contains(ownAddress)) {
      throw new BadSettings(
          url
              + ": the node has no tls, and would not believe "
              + ownAddress
              + " that a request is for https; add that address to trusted-proxies, and pass the node's own --config");
    }
  }

  Request request(Url url, HttpHeaders headers) {
    requireScheme(url);
    if (url.isSecure() && server.tls().isEmpty()) {
      headers.set("X-Forwarded-Proto", "https");
    }
    return Request.of(
        RequestHead.get(url, headers.set("Host", url.host())), transport.loops().next());
  }

  private CompletableFuture<OriginResponse> send(Request request) {

    Backend backend = request.head().client().scheme().equals("https") ? secure : plain;
    return CompletableFuture.completedFuture(request)
        .thenComposeAsync(backend::send, request.loop());
  }

  @Override
  public void close() {
    transport.close();
  }

  /** Opens a connection as a load balancer would that had taken it on {@code publicPort}. */
  private static final class ProxyHeader extends ChannelInboundHandlerAdapter {
    private final int publicPort;

    ProxyHeader(int publicPort) {
      this.publicPort = publicPort;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      // Queued now, it goes out ahead of whatever is written once the connection is made.
      context.write(
          Unpooled.copiedBuffer(
              "PROXY TCP4 127.0.0.1 127.0.0.1 1 " + publicPort + "\r\n", US_ASCII),
          context.voidPromise());
    }
  }
}
