package inlay.proxy.config;

import java.net.InetSocketAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads values as operators write them. Each method's exception says what was expected. */
public final class Units {
  private static final Pattern DURATION_PART =
      Pattern.compile("\\G\\s*(\\d{1,9}(?:\\.\\d{1,3})?)\\s*([a-z]+)\\s*");
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,12}(?:\\.\\d{1,3})?)\\s*(?:b|([kmgt])(?:i?b)?)");
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:(\\[[0-9a-fA-F:.]+]|[\\w.-]*):)?(\\d{1,5})");

  private Units() {}

  public static Duration duration(String text) {
    if (text.equals("0")) {
      return Duration.ZERO;
    }
    Matcher part = DURATION_PART.matcher(text.toLowerCase(Locale.ROOT));
    double millis = 0;
    int end = 0;
    for (; part.find(); end = part.end()) {
      millis += Double.parseDouble(part.group(1)) * millisIn(part.group(2));
    }
    if (end == 0 || end < text.length() || Double.isNaN(millis)) {
      throw new IllegalArgumentException(
          "expected a duration with its unit, such as 500ms, 30s, 10m, 2h or 3d");
    }
    return Duration.ofMillis(Math.round(millis));
  }

  private static double millisIn(String unit) {
    return switch (unit) {
      case "ms" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1e3;
      case "m", "min", "mins", "minute", "minutes" -> 60e3;
      case "h", "hr", "hrs", "hour", "hours" -> 3600e3;
      case "d", "day", "days" -> 86400e3;
      default -> Double.NaN;
    };
  }

  /** Writes a duration as in the settings, such as {@code 1h 30m}. */
  public static String show(Duration duration) {
    var parts = new StringJoiner(" ").setEmptyValue("0s");
    long left = duration.toMillis();
    for (String unit : List.of("d", "h", "m", "s", "ms")) {
      long each = (long) millisIn(unit);
      if (left >= each) {
        parts.add(left / each + unit);
        left %= each;
      }
    }
    return parts.toString();
  }

  /** A kilobyte is 1,024 bytes, as in Varnish and nginx. */
  public static long size(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      throw new IllegalArgumentException(
          "expected a size with its unit, such as 64KB, 256MB or 2GB");
    }
    int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
    return Math.round(Double.parseDouble(size.group(1)) * (1L << (10 * power)));
  }

  public static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw new IllegalArgumentException("expected true or false");
    };
  }

  /** {@code :80} is every interface; a bare port is loopback. */
  public static InetSocketAddress listenAddress(String text) {
    Matcher parts = HOST_AND_PORT.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
      throw new IllegalArgumentException("expected HOST:PORT, such as 127.0.0.1:6081");
    }
    String host = parts.group(1) == null ? "127.0.0.1" : parts.group(1);
    int port = Integer.parseInt(parts.group(2));
    var address = host.isEmpty() ? new InetSocketAddress(port) : new InetSocketAddress(host, port);
    if (address.isUnresolved()) {
      throw new IllegalArgumentException("expected an address of this machine");
    }
    return address;
  }

  public static URI httpUrl(String text) {
    String expected = "expected an http:// or https:// URL, such as http://127.0.0.1:8080";
    try {
      var url = new URL(text);
      if (url.getProtocol().matches("https?")
          && !url.getHost().isEmpty()
          && url.getUserInfo() == null
          && url.getPort() <= 65_535) {
        return url.toURI();
      }
    } catch (MalformedURLException | URISyntaxException e) {
      throw new IllegalArgumentException(expected, e);
    }
    throw new IllegalArgumentException(expected);
  }

  /** A reader of text that must match a pattern. */
  public static Function<String, String> matching(String regex, String expected) {
    Pattern pattern = Pattern.compile(regex);
    return text -> {
      if (!pattern.matcher(text).matches()) {
        throw new IllegalArgumentException("expected " + expected);
      }
      return text;
    };
  }
}
