package inlay.newsroom.story;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URL in the form in which a story's and a request's are compared.
 *
 * @param host in lower case and without a port; empty for a bare path
 * @param target path and query, escaped as browsers do, with escapes in lower case
 */
public record StoryUrl(String host, String target) {
  private static final Pattern PARTS =
      Pattern.compile("(?is)(?:https?://([^/?#]*))?([^#]*)(?:#.*)?");
  private static final Pattern PORT = Pattern.compile(":\\d*$");
  private static final Pattern ESCAPE = Pattern.compile("%\\p{XDigit}{2}|[^!#-&(-;=?-_a-z|~]+");
  private static final HexFormat PERCENT = HexFormat.of().withPrefix("%");

  public static StoryUrl parse(String url) {
    Matcher parts = PARTS.matcher(url);
    return parts.matches()
        ? of(parts.group(1) == null ? "" : parts.group(1), parts.group(2))
        : of("", url);
  }

  public static StoryUrl of(String authority, String target) {
    String escaped =
        ESCAPE
            .matcher(target)
            .replaceAll(
                found ->
                    found.group().startsWith("%")
                        ? found.group().toLowerCase(Locale.ROOT)
                        : PERCENT.formatHex(found.group().getBytes(UTF_8)));
    return new StoryUrl(
        PORT.matcher(authority).replaceFirst("").toLowerCase(Locale.ROOT),
        escaped.startsWith("/") ? escaped : "/" + escaped);
  }

  StoryUrl withoutQuery() {
    int query = target.indexOf('?');
    return query < 0 ? this : new StoryUrl(host, target.substring(0, query));
  }
}
