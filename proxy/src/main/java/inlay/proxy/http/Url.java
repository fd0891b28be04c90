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
  private static final Pattern PARTS = Pattern.compile("(?is)(https?)://([^/?#]*)(.*)");
  private static final Pattern IPV6_HOST = Pattern.compile("\\[[0-9a-f:.]{2,45}]");

  /**
   * The URL as a browser would ask for it, so that it has the key that readers use. Throws
   * IllegalArgumentException, saying what was expected.
   */
  public static Url parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("expected a URL of at most " + MAX_LENGTH + " characters");
    }
    Url written =
        split(text)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "expected a URL that starts with http:// or https://"));
    String host =
        parseHost(written.host)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "expected a host name after "
                            + written.scheme
                            + "://, with no user or password"));
    String withoutFragment = written.target.split("#", 2)[0];
    return new Url(written.scheme, host, toAscii(withoutFragment, UTF_8)).withoutDefaultPort();
  }

  /** The parts of an absolute URL, with the host and target unchecked and as they were written. */
  public static Optional<Url> split(String text) {
    Matcher parts = PARTS.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    String target = parts.group(3).startsWith("/") ? parts.group(3) : "/" + parts.group(3);
    return Optional.of(new Url(parts.group(1).toLowerCase(Locale.ROOT), parts.group(2), target));
  }

  /** A host that a person wrote, with any port, as a browser sends it; empty if it is invalid. */
  public static Optional<String> parseHost(String text) {
    String name = withoutPort(text);
    try {
      String host = IDN.toASCII(name).toLowerCase(Locale.ROOT) + text.substring(name.length());
      return Optional.of(host).filter(Url::isHost);
    } catch (IllegalArgumentException notAName) {
      return Optional.empty();
    }
  }

  /** Whether this is a valid Host header in lower case. It runs on every request. */
  public static boolean isHost(String host) {
    String name = withoutPort(host);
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

  /**
   * Where a response to this URL sends a browser; empty if it does not redirect to an http or https
   * URL.
   */
  public Optional<Url> redirect(int status, Headers response) {
    String location = response.get("Location");
    return status / 100 != 3 || location == null
        ? Optional.empty()
        : resolve(location).filter(to -> isHost(to.host)).map(Url::withoutDefaultPort);
  }

  public int port() {
    String port = host.substring(hostWithoutPort().length());
    return port.length() > 1 ? Integer.parseInt(port.substring(1)) : (isSecure() ? 443 : 80);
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
