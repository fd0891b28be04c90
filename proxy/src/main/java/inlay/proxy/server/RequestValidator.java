package inlay.proxy.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Headers;
import inlay.proxy.http.HopByHop;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.purge.PurgeDialects;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a request's target and host, and works out who sent it, alike for each protocol. */
public final class RequestValidator {
  private static final Logger LOG = LoggerFactory.getLogger(RequestValidator.class);
  private static final AsciiString FORWARDED_FOR = AsciiString.cached("x-forwarded-for");
  private static final AsciiString FORWARDED_PROTO = AsciiString.cached("x-forwarded-proto");
  private static final AsciiString FORWARDED_HOST = AsciiString.cached("x-forwarded-host");

  /** Other headers by which proxies and CDNs say that a request came over https. */
  private static final Map<AsciiString, Pattern> HTTPS_CLAIMS =
      Map.of(
          AsciiString.cached("cloudfront-forwarded-proto"), Pattern.compile("https"),
          AsciiString.cached("x-forwarded-scheme"), Pattern.compile("https"),
          AsciiString.cached("cf-visitor"), Pattern.compile(".*\"https\".*"),
          AsciiString.cached("forwarded"), Pattern.compile("(.*;)?proto=\"?https\"?(;.*)?"),
          AsciiString.cached("fastly-ssl"), Pattern.compile("1"),
          AsciiString.cached("x-forwarded-ssl"), Pattern.compile("on"),
          AsciiString.cached("front-end-https"), Pattern.compile("on"));

  /** Where an ACME authority looks for answers. The handler checks the host of these paths. */
  public static final String CHALLENGES = "/.well-known/acme-challenge/";

  private static final int MAX_HOPS = 32;

  private final ServerSettings settings;
  private final Set<String> hosts;
  private volatile boolean warned;

  public RequestValidator(ServerSettings settings) {
    this.settings = settings;
    this.hosts = Set.copyOf(settings.hosts());
  }

  ServerSettings settings() {
    return settings;
  }

  /**
   * Gives the request with its host, target and real client, and without hop-by-hop headers.
   *
   * @param head as it was decoded: its host is empty, and its client is the connection's
   */
  RequestHead validate(RequestHead head) throws RejectedRequest {
    HttpHeaders headers = head.headers();
    Iterator<String> hostLines = headers.valueStringIterator(HttpHeaderNames.HOST);
    String host = hostLines.hasNext() ? hostLines.next() : null;
    if (host == null || hostLines.hasNext()) {
      throw new RejectedRequest(400, "host");
    }
    if (head.method().equals("CONNECT")) {
      throw new RejectedRequest(405, "method");
    }
    // Done before the key is made, so that the key holds no header that the origin will not get.
    HopByHop.remove(headers);
    String target = head.target();
    Optional<Url> absolute = target.startsWith("/") ? Optional.empty() : Url.split(target);
    if (absolute.isPresent()) {
      host = absolute.get().host();
      target = absolute.get().target();
    }
    ClientInfo client = head.client();
    if (client.viaTrustedProxy()) {
      client = forwarded(headers, client);
      host = Objects.requireNonNullElse(last(headers, FORWARDED_HOST), host);
    } else if (!warned && (headers.contains(FORWARDED_FOR) || headers.contains(FORWARDED_PROTO))) {
      warned = true;
      LOG.warn(
          "Ignoring forwarding headers from {}; if that is your own proxy, add it to trusted-proxies",
          client.address());
    }
    return new RequestHead(
        head.method(),
        host(host, target),
        target(head.method(), target),
        head.protocol(),
        headers,
        client,
        head.hasBody(),
        head.upgrade());
  }

  public boolean serves(String host) {
    return hosts.isEmpty() || hosts.contains(host) || hosts.contains(Url.withoutPort(host));
  }

  private String host(String given, String target) throws RejectedRequest {
    String host = given.toLowerCase(Locale.ROOT);
    if (!Url.isHost(host)) {
      throw new RejectedRequest(400, "host");
    }
    if (!serves(host) && !target.startsWith(CHALLENGES)) {
      throw new RejectedRequest(421, "unknown-host");
    }
    return host;
  }

  private static String target(String method, String target) throws RejectedRequest {
    if (target.length() > ServerSettings.Limits.REQUEST_LINE) {
      throw new RejectedRequest(414, "target-too-long");
    }
    boolean wellFormed =
        target.startsWith("/")
            || PurgeDialects.isPurgeMethod(method)
            || (target.equals("*") && method.equals("OPTIONS"));
    for (int i = 0; i < target.length(); i++) {
      char c = target.charAt(i);
      wellFormed &= c > ' ' && c != 127 && c != '#';
    }
    if (!wellFormed) {
      throw new RejectedRequest(400, "target");
    }
    return Url.toAscii(target, ISO_8859_1);
  }

  /** The client is the last address in X-Forwarded-For that is not a trusted proxy. */
  private ClientInfo forwarded(HttpHeaders headers, ClientInfo proxy) {
    String address = proxy.address();
    List<String> hops = Headers.tokensOf(headers, FORWARDED_FOR);
    for (int i = hops.size() - 1; i >= Math.max(0, hops.size() - MAX_HOPS); i--) {
      String hop = hops.get(i);
      boolean withPort = hop.startsWith("[") || hop.indexOf(':') == hop.lastIndexOf(':');
      InetAddress parsed =
          NetUtil.createInetAddressFromIpAddressString(withPort ? Url.withoutPort(hop) : hop);
      if (parsed == null) {
        break;
      }
      address = NetUtil.toAddressString(parsed);
      if (!settings.trustedProxies().contains(address)) {
        break;
      }
    }
    return new ClientInfo(address, scheme(headers, proxy), true);
  }

  /**
   * A client that forges one of these headers only gets the https page, since the scheme is in the
   * key.
   */
  private static String scheme(HttpHeaders headers, ClientInfo proxy) {
    String proto = last(headers, FORWARDED_PROTO);
    if ("https".equals(proto) || "wss".equals(proto)) {
      return "https";
    }
    for (Map.Entry<AsciiString, Pattern> claim : HTTPS_CLAIMS.entrySet()) {
      String value = last(headers, claim.getKey());
      if (value != null && claim.getValue().matcher(value).matches()) {
        return "https";
      }
    }
    return "http".equals(proto) ? "http" : proxy.scheme();
  }

  /** The header's last value, which the nearest proxy wrote. */
  private static @Nullable String last(HttpHeaders headers, AsciiString name) {
    List<String> members = Headers.tokensOf(headers, name);
    return members.isEmpty() ? null : members.get(members.size() - 1);
  }
}
