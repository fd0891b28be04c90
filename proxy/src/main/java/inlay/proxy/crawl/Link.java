package inlay.proxy.crawl;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import java.net.IDN;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URL in the form in which a browser would ask for it, so that it has the key that readers use.
 */
public record Link(String scheme, String host, String target) {
  /** How many redirects in a row are followed. */
  public static final int MAX_HOPS = 10;

  private static final int MAX_LENGTH = 8_192;
  private static final Pattern PARTS = Pattern.compile("(?is)(https?)://([^/?#]*)([^#]*).*");
  private static final Pattern HOST =
      Pattern.compile("([a-z0-9._-]{1,249}|\\[[0-9a-f:.]{2,45}])(:\\d{1,5})?");

  /** Throws IllegalArgumentException, saying what was expected. */
  public static Link parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("expected a URL of at most " + MAX_LENGTH + " characters");
    }
    Matcher parts = PARTS.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("expected a URL that starts with http:// or https://");
    }
    String scheme = parts.group(1).toLowerCase(Locale.ROOT);
    String target = parts.group(3).startsWith("/") ? parts.group(3) : "/" + parts.group(3);
    return new Link(scheme, host(scheme, parts.group(2)), Url.toAscii(target, UTF_8));
  }

  private static String host(String scheme, String authority) {
    String expected = "expected a host name after " + scheme + "://, with no user or password";
    String name = Url.withoutPort(authority);
    String port = authority.substring(name.length());
    String host;
    try {
      host =
          IDN.toASCII(name).toLowerCase(Locale.ROOT)
              + (port.equals(scheme.equals("https") ? ":443" : ":80") ? "" : port);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(expected, e);
    }
    if (!HOST.matcher(host).matches()) {
      throw new IllegalArgumentException(expected);
    }
    return host;
  }

  /**
   * Where a response to this link sends the reader; empty if it is no redirect to a web address.
   */
  public Optional<Link> redirect(int status, Headers response) {
    String location = response.get("Location");
    if (status / 100 != 3 || location == null) {
      return Optional.empty();
    }
    try {
      return new Url(host, target)
          .resolve(scheme, location)
          .map(to -> parse(to.scheme() + "://" + to.url()));
    } catch (IllegalArgumentException malformed) {
      return Optional.empty();
    }
  }

  /**
   * Whether both are on one site: the same name but for a port or www, or both among {@code hosts}.
   */
  public boolean sharesSite(Link other, List<String> hosts) {
    return bareName().equals(other.bareName()) || (isAmong(hosts) && other.isAmong(hosts));
  }

  public boolean isAmong(List<String> hosts) {
    return hosts.contains(host) || hosts.contains(Url.withoutPort(host));
  }

  private String bareName() {
    return Url.withoutPort(host).replaceFirst("^www\\.", "");
  }

  public boolean isSecure() {
    return scheme.equals("https");
  }

  public String site() {
    return scheme + "://" + host;
  }

  @Override
  public String toString() {
    return site() + target;
  }
}
