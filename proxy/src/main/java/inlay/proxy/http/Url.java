package inlay.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.MalformedURLException;
import java.net.URL;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;

/**
 * A URL without its scheme.
 *
 * @param host in lower case, with the port if one was given
 * @param target path and query
 */
public record Url(String host, String target) {
  /** An absolute URL. */
  public record Absolute(String scheme, Url url) {}

  public String hostWithoutPort() {
    return withoutPort(host);
  }

  public static String withoutPort(String host) {
    int colon = host.lastIndexOf(':');
    return colon > host.lastIndexOf(']') ? host.substring(0, colon) : host;
  }

  public String path() {
    return pathOf(target);
  }

  static String pathOf(String target) {
    int query = target.indexOf('?');
    return query < 0 ? target : target.substring(0, query);
  }

  /**
   * Follows a link from this URL, as leniently as a browser does; empty unless it leads to HTTP.
   */
  public Optional<Absolute> resolve(String scheme, String link) {
    try {
      var to =
          new URL(
              new URL(scheme + "://" + host + target), link.startsWith("?") ? path() + link : link);
      if (!to.getProtocol().matches("https?") || to.getAuthority() == null) {
        return Optional.empty();
      }
      String file = to.getFile().startsWith("/") ? to.getFile() : "/" + to.getFile();
      return Optional.of(
          new Absolute(
              to.getProtocol(),
              new Url(to.getAuthority().toLowerCase(Locale.ROOT), toAscii(file, UTF_8))));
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
    return host + target;
  }
}
