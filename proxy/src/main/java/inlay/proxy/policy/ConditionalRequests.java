package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.HttpDates;
import inlay.proxy.http.RequestHead;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Evaluates a reader's validators and range against the response that it would get. */
public final class ConditionalRequests {
  private static final Pattern RANGE = Pattern.compile("(?i)bytes=\\s*(\\d{0,18})-(\\d{0,18})\\s*");

  /** Part of a body; one that is empty cannot be satisfied. */
  public record Range(long first, long length) {}

  private ConditionalRequests() {}

  /** RFC 9111, section 4.3.2. */
  public static boolean isNotModified(
      RequestHead request, @Nullable String etag, Headers response) {
    String tags = request.header(HttpHeaderNames.IF_NONE_MATCH);
    if (tags != null) {
      return tags.equals("*")
          || (etag != null && lists(tags, etag.startsWith("W/") ? etag.substring(2) : etag));
    }
    OptionalLong since = HttpDates.parse(request.header(HttpHeaderNames.IF_MODIFIED_SINCE));
    return since.isPresent()
        && HttpDates.parse(response.get("Last-Modified")).orElse(Long.MAX_VALUE)
            <= since.getAsLong();
  }

  private static boolean lists(String tags, String opaque) {
    boolean quoted = opaque.length() > 1 && opaque.startsWith("\"") && opaque.endsWith("\"");
    return quoted ? tags.contains(opaque) : (tags.equals(opaque) || tags.equals("W/" + opaque));
  }

  /** The one range asked for. Several ranges, or a failed If-Range, get the whole body. */
  public static @Nullable Range range(
      RequestHead request, @Nullable String etag, Headers response, long size) {
    String header = request.header(HttpHeaderNames.RANGE);
    if (header == null || request.isHead()) {
      return null;
    }
    String condition = request.header(HttpHeaderNames.IF_RANGE);
    boolean same =
        condition == null
            || (!condition.startsWith("W/")
                && (condition.equals(etag) || condition.equals(response.get("Last-Modified"))));
    Matcher range = RANGE.matcher(header);
    if (!same || !range.matches() || (range.group(1).isEmpty() && range.group(2).isEmpty())) {
      return null;
    }
    if (range.group(1).isEmpty()) {
      long length = Math.min(size, Long.parseLong(range.group(2)));
      return new Range(size - length, length);
    }
    long first = Long.parseLong(range.group(1));
    long last = range.group(2).isEmpty() ? Long.MAX_VALUE - 1 : Long.parseLong(range.group(2));
    return last < first ? null : new Range(first, Math.max(0, Math.min(last + 1, size) - first));
  }

  public static String weak(String etag) {
    return etag.startsWith("\"") ? "W/" + etag : etag;
  }
}
