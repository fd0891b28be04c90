package inlay.proxy.server;

import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.http.IpRanges;
import inlay.proxy.http.Url;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Where readers connect, and what they may send.
 *
 * @param hosts the only hosts served; with none, any
 * @param proxyProtocol whether every connection starts with a PROXY header
 */
public record ServerSettings(
    InetSocketAddress listen,
    Optional<Tls> tls,
    List<String> hosts,
    IpRanges trustedProxies,
    boolean proxyProtocol,
    Limits limits,
    RedirectSettings redirect) {

  /**
   * A listener with TLS. The first pair is the default, for names that no certificate has.
   *
   * @param namesInFiles what the pairs certified when the settings were read
   */
  public record Tls(
      InetSocketAddress listen,
      List<KeyFiles> pairs,
      List<String> namesInFiles,
      Optional<AcmeSettings> acme) {}

  /** A certificate chain and its key, in PEM. */
  public record KeyFiles(Path cert, Path key) {}

  /**
   * Bounds on readers.
   *
   * @param streams event streams to open pages, each of which may hold a connection
   * @param stallTimeout how long a body may make no progress, in either direction
   */
  public record Limits(
      int connections,
      int streams,
      long body,
      Duration idleTimeout,
      Duration headerTimeout,
      Duration stallTimeout,
      Duration drainTimeout) {
    static final int REQUEST_LINE = 16 << 10;
    static final int HEADERS = 64 << 10;
    static final int STREAMS = 128;
  }

  public static ServerSettings read(Section root) {
    Section limits =
        root.section("limits")
            .only(
                "connections",
                "streams",
                "body",
                "idle-timeout",
                "header-timeout",
                "stall-timeout",
                "drain-timeout");
    IpRanges trusted = IpRanges.read(root, "trusted-proxies");
    boolean proxyProtocol = root.flag("proxy-protocol", false);
    if (proxyProtocol && trusted.ranges().isEmpty()) {
      throw root.problem(
          "proxy-protocol", "expected trusted-proxies too, to say who may send the PROXY header");
    }
    int connections = limits.number("connections", 20_000, 1, 1_000_000);
    int streams = limits.number("streams", connections * 3 / 4, 0, 1_000_000);
    if (streams >= connections) {
      throw limits.problem(
          "streams",
          "expected fewer than limits.connections, "
              + connections
              + ", so that pages can still be served");
    }
    Optional<Tls> tls = root.has("tls") ? Optional.of(tls(root.section("tls"))) : Optional.empty();
    // An authority looks for the answer to a challenge on port 80.
    String listen = tls.flatMap(Tls::acme).isPresent() ? ":80" : "6081";
    var node =
        new ServerSettings(
            root.optional("listen", Units::listenAddress).orElse(Units.listenAddress(listen)),
            tls,
            List.of(),
            trusted,
            proxyProtocol,
            new Limits(
                connections,
                streams,
                limits.size("body", "16GB", "1KB", "1TB"),
                limits.duration("idle-timeout", "75s", "100ms", "1h"),
                limits.duration("header-timeout", "20s", "100ms", "10m"),
                limits.duration("stall-timeout", "60s", "100ms", "1h"),
                limits.duration("drain-timeout", "20s", "0s", "10m")),
            RedirectSettings.NONE);
    return node.forSite(root, root.list("hosts", ServerSettings::host));
  }

  /** The node's settings, with those of the site that has these hosts. */
  public ServerSettings forSite(Section site, List<String> own) {
    RedirectSettings ofSite = RedirectSettings.read(site, withHosts(own));
    return new ServerSettings(listen, tls, own, trustedProxies, proxyProtocol, limits, ofSite);
  }

  public Optional<AcmeSettings> acme() {
    return tls.flatMap(Tls::acme);
  }

  public List<KeyFiles> keyFiles() {
    return tls.map(Tls::pairs).orElse(List.of());
  }

  /** Whether any request can reach the node as one for https. */
  public boolean knowsHttps() {
    return tls.isPresent() || !trustedProxies.ranges().isEmpty();
  }

  /**
   * Which of all the sites' hosts get their certificates by ACME. Throws IllegalArgumentException
   * if that cannot work.
   */
  public List<String> hostsToCertify(List<String> all) {
    return acme()
        .map(acme -> acme.hostsToCertify(all, tls.orElseThrow().namesInFiles()))
        .orElse(List.of());
  }

  public ServerSettings withHosts(List<String> others) {
    return new ServerSettings(listen, tls, others, trustedProxies, proxyProtocol, limits, redirect);
  }

  public static String host(String text) {
    return Url.parseHost(text)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "expected a host name with no scheme, path or wildcard, such as news.example"));
  }

  private static Tls tls(Section tls) {
    tls.only("listen", "cert", "key", "certificates", "acme");
    Optional<AcmeSettings> acme =
        tls.has("acme") ? Optional.of(AcmeSettings.read(tls.section("acme"))) : Optional.empty();
    List<KeyFiles> pairs = new ArrayList<>();
    List<String> names = new ArrayList<>();
    if (tls.has("cert") || tls.has("key")) {
      pairs.add(pair(tls, names));
    }
    tls.sections("certificates")
        .forEach(entry -> pairs.add(pair(entry.only("cert", "key"), names)));
    if (pairs.isEmpty() && acme.isEmpty()) {
      throw tls.problem(
          "cert",
          "missing; expected the path of a PEM certificate chain, or acme: { email: ... } to get one");
    }
    return new Tls(tls.required("listen", Units::listenAddress, ":443"), pairs, names, acme);
  }

  /** Adds what the pair certifies to {@code names}. */
  private static KeyFiles pair(Section entry, List<String> names) {
    Path cert =
        entry
            .readableFile("cert")
            .orElseThrow(
                () ->
                    entry.problem("cert", "missing; expected the path of a PEM certificate chain"));
    var pair = new KeyFiles(cert, entry.readableFile("key").orElse(cert));
    try {
      names.addAll(TlsCertificate.read(pair).names());
    } catch (IllegalArgumentException e) {
      throw entry.problem("cert", String.valueOf(e.getMessage()));
    }
    return pair;
  }

  /** For the admin port, which takes any host and trusts no proxy. */
  public ServerSettings forAdmin(InetSocketAddress address) {
    var adminLimits =
        new Limits(
            1_000,
            0,
            limits.body(),
            limits.idleTimeout(),
            limits.headerTimeout(),
            limits.stallTimeout(),
            limits.drainTimeout());
    return new ServerSettings(
        address,
        Optional.empty(),
        List.of(),
        new IpRanges(List.of()),
        false,
        adminLimits,
        RedirectSettings.NONE);
  }
}
