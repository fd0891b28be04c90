package inlay.proxy.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Headers;
import inlay.proxy.http.HopByHop;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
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
import java.util.Set;
import java.util.regex.Matcher;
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

  /**
   * How proxies that send no X-Forwarded-Proto, or sit behind one that rewrites it, say "https".
   */
  private static final Map<AsciiString, Pattern> HTTPS_CLAIMS =
      Map.of(
          AsciiString.cached("cloudfront-forwarded-proto"), Pattern.compile("https"),
          AsciiString.cached("x-forwarded-scheme"), Pattern.compile("https"),
          AsciiString.cached("cf-visitor"), Pattern.compile(".*\"https\".*"),
          AsciiString.cached("forwarded"), Pattern.compile("(.*;)?proto=\"?https\"?(;.*)?"),
          AsciiString.cached("fastly-ssl"), Pattern.compile("1"),
          AsciiString.cached("x-forwarded-ssl"), Pattern.compile("on"),
          AsciiString.cached("front-end-https"), Pattern.compile("on"));

  private static final Pattern ABSOLUTE = Pattern.compile("(?i)https?://([^/?]*)(.*)");
  private static final Pattern IPV6_HOST = Pattern.compile("\\[[0-9a-f:.]{2,45}]");
  private static final int MAX_HOPS = 32;

  /** The start of a request, as either protocol decoded it. */
  record Head(
      String method,
      String target,
      String protocol,
      HttpHeaders headers,
      @Nullable Pipe body,
      boolean upgrade) {}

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

  Request admit(Head head, Peer peer, Request.Connection connection) throws RejectedRequest {
    HttpHeaders headers = head.headers();
    Iterator<String> hostLines = headers.valueStringIterator(HttpHeaderNames.HOST);
    String host = hostLines.hasNext() ? hostLines.next() : null;
    if (host == null || hostLines.hasNext()) {
      throw new RejectedRequest(400, "host");
    }
    if (head.method().equals("CONNECT")) {
      throw new RejectedRequest(405, "method");
    }
    // Before the key is made: a header that Connection names must not be keyed and then not
    // fetched.
    HopByHop.remove(headers);
    String target = head.target();
    Matcher absolute = target.startsWith("/") ? null : ABSOLUTE.matcher(target);
    if (absolute != null && absolute.matches()) {
      host = absolute.group(1);
      target = absolute.group(2).startsWith("/") ? absolute.group(2) : "/" + absolute.group(2);
    }
    ClientInfo client = peer.client(settings.trustedProxies());
    if (client.viaTrustedProxy()) {
      client = forwarded(headers, client);
      host = Objects.requireNonNullElse(last(headers, FORWARDED_HOST), host);
    } else if (!warned && (headers.contains(FORWARDED_FOR) || headers.contains(FORWARDED_PROTO))) {
      warned = true;
      LOG.warn(
          "Ignoring forwarding headers from {}; if that is your own proxy, add it to trusted-proxies",
          client.address());
    }
    var checked =
        new RequestHead(
            head.method(),
            host(host),
            target(head.method(), target),
            head.protocol(),
            headers,
            client,
            head.body() != null,
            head.upgrade());
    return new Request(checked, head.body(), peer.loop(), connection, System.nanoTime());
  }

  private String host(String given) throws RejectedRequest {
    String host = given.toLowerCase(Locale.ROOT);
    if (!isHost(host)) {
      throw new RejectedRequest(400, "host");
    }
    if (!hosts.isEmpty() && !hosts.contains(host) && !hosts.contains(Url.withoutPort(host))) {
      throw new RejectedRequest(421, "unknown-host");
    }
    return host;
  }

  static boolean isHost(String host) {
    String name = Url.withoutPort(host);
    boolean valid = !name.isEmpty() && host.length() <= 255 && host.length() - name.length() <= 6;
    for (int i = name.length() + 1; i < host.length(); i++) {
      valid &= host.charAt(i) >= '0' && host.charAt(i) <= '9';
    }
    if (name.startsWith("[")) {
      return valid && IPV6_HOST.matcher(name).matches();
    }
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      valid &= (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '_';
    }
    return valid;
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

  /** The reader is the nearest address that is not one of our own proxies. */
  private ClientInfo forwarded(HttpHeaders headers, ClientInfo proxy) {
    String address = proxy.address();
    List<String> hops = Headers.tokensOf(String.join(",", headers.getAll(FORWARDED_FOR)));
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

  /** A reader who forges one of these gets only the https page, since the scheme is in the key. */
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

  /** The member that the nearest proxy wrote. */
  private static @Nullable String last(HttpHeaders headers, AsciiString name) {
    List<String> members =
        headers.contains(name)
            ? Headers.tokensOf(String.join(",", headers.getAll(name)))
            : List.of();
    return members.isEmpty() ? null : members.get(members.size() - 1);
  }
}
