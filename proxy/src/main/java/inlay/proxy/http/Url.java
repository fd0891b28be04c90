package inlay.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.IDN;
import java.net.MalformedURLException;
import java.net.URL;
import java.nio.charset.Charset;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An http or https URL.
 *
 * @param host in lower case, with the port if one was given
 * @param target path and query, in ASCII
 */
public record Url(String scheme, String host, String target) {
  /** How many redirects in a row the commands follow. */
  public static final int MAX_REDIRECTS = 10;

  private static final int MAX_LENGTH = 8_192;
  private static final Pattern PARTS = Pattern.compile("(?is)(https?)://([^/?#]*)([^#]*).*");
  private static final Pattern HOST =
      Pattern.compile("([a-z0-9._-]{1,249}|\\[[0-9a-f:.]{2,45}])(:\\d{1,5})?");

  /**
   * The URL as a browser would ask for it, so that it has the key that readers use. Throws
   * IllegalArgumentException, saying what was expected.
   */
  public static Url parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("expected a URL of at most " + MAX_LENGTH + " characters");
    }
    Matcher parts = PARTS.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("expected a URL that starts with http:// or https://");
    }
    String scheme = parts.group(1).toLowerCase(Locale.ROOT);
    String target = parts.group(3).startsWith("/") ? parts.group(3) : "/" + parts.group(3);
    return new Url(scheme, parseHost(scheme, parts.group(2)), toAscii(target, UTF_8))
        .withoutDefaultPort();
  }

  private static String parseHost(String scheme, String authority) {
    String expected = "expected a host name after " + scheme + "://, with no user or password";
    String name = withoutPort(authority);
    String host;
    try {
      host = IDN.toASCII(name).toLowerCase(Locale.ROOT) + authority.substring(name.length());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(expected, e);
    }
    if (!HOST.matcher(host).matches()) {
      throw new IllegalArgumentException(expected);
    }
    return host;
  }

  public Url withTarget(String other) {
    return new Url(scheme, host, other);
  }

  /** As a browser sends it. */
  public Url withoutDefaultPort() {
    return host.endsWith(isSecure() ? ":443" : ":80")
        ? new Url(scheme, hostWithoutPort(), target)
        : this;
  }

  public boolean isSecure() {
    return scheme.equals("https");
  }

  /** Scheme and host. */
  public String site() {
    return scheme + "://" + host;
  }

  /** Whether {@code hosts} lists the host. A name without a port stands for any port. */
  public boolean isAmong(Collection<String> hosts) {
    return hosts.contains(host) || hosts.contains(hostWithoutPort());
  }

  /** Whether both have the same name but for a port or www, or both are among {@code hosts}. */
  public boolean sharesSite(Url other, List<String> hosts) {
    return bareName().equals(other.bareName()) || (isAmong(hosts) && other.isAmong(hosts));
  }

  private String bareName() {
    return hostWithoutPort().replaceFirst("^www\\.", "");
  }

  /** Where a response to this URL sends a browser; empty if it is no redirect to a web address. */
  public Optional<Url> redirect(int status, Headers response) {
    String location = response.get("Location");
    return status / 100 != 3 || location == null
        ? Optional.empty()
        : resolve(location)
            .filter(to -> HOST.matcher(to.host).matches())
            .map(Url::withoutDefaultPort);
  }

  public String hostWithoutPort() {
    return withoutPort(host);
  }

  public static String withoutPort(String host) {
    int colon = host.lastIndexOf(':');
    return colon > host.lastIndexOf(']') ? host.substring(0, colon) : host;
  }

  public String path() {

    int query = target.indexOf('?');
    return query < 0 ? target : target.substring(0, query);
  }

  /**
   * Follows a link from this URL, as leniently as a browser does; empty unless it leads to HTTP.
   */
  public Optional<Url> resolve(String link) {
    try {
      var to = new URL(new URL(toString()), link.startsWith("?") ? path() + link : link);
      if (!to.getProtocol().matches("https?") || to.getAuthority() == null) {
        return Optional.empty();
      }
      String file = to.getFile().startsWith("/") ? to.getFile() : "/" + to.getFile();
      return Optional.of(
          new Url(
              to.getProtocol(), to.getAuthority().toLowerCase(Locale.ROOT), toAscii(file, UTF_8)));
    } catch (MalformedURLException e) {
      return Optional.empty();
    }
  }

  /**
   * Percent-encodes all but visible ASCII, in upper case as browsers do, given the charset that
   * turns the text into its bytes.
   */
  public static String toAscii(String target, Charset charset) {
    int clean = 0;
    while (clean < target.length() && isVisible(target.charAt(clean))) {
      clean++;
    }
    if (clean == target.length()) {
      return target;
    }
    var ascii = new StringBuilder(target.length() + 16);
    for (byte b : target.getBytes(charset)) {
      if (isVisible(b)) {
        ascii.append((char) b);
      } else {
        HexFormat.of().withUpperCase().toHexDigits(ascii.append('%'), b);
      }
    }
    return ascii.toString();
  }

  private static boolean isVisible(int c) {
    return c > ' ' && c < 127;
  }

  @Override
  public String toString() {
    return site() + target;
  }
}
