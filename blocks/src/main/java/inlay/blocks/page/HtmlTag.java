package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jsoup.parser.Parser;

/**
 * A start or end tag in a page's source.
 *
 * @param name in lower case
 * @param source from {@code <} to {@code >}
 */
record HtmlTag(String name, int start, String source) {
  private static final Pattern NAME = Pattern.compile("<[^\\s>][^\\s/>]*");
  private static final Pattern ATTRIBUTE =
      Pattern.compile(
          "([^\\s/>][^\\s/>=]*+)(?:\\s*+=\\s*+(?:\"([^\"]*+)\"|'([^']*+)'|([^\\s>]*+)))?");

  int end() {
    return start + source.length();
  }

  boolean isEndTag() {
    return source.charAt(1) == '/';
  }

  boolean opens(String element) {
    return name.equals(element) && !isEndTag();
  }

  boolean isSelfClosing() {
    return source.endsWith("/>");
  }

  boolean endsHead() {
    return name.equals("body") || (name.equals("head") && isEndTag());
  }

  /** This tag, whose source has one character for each byte, as a charset reads it. */
  HtmlTag decoded(Charset charset) {
    return new HtmlTag(name, start, new String(source.getBytes(ISO_8859_1), charset));
  }

  /** By name in lower case, with HTML's character references resolved. */
  Map<String, String> attributes() {
    Map<String, String> attributes = rawAttributes();
    attributes.replaceAll(
        (key, value) -> value.indexOf('&') < 0 ? value : Parser.unescapeEntities(value, true));
    return attributes;
  }

  /** Empty if the tag lacks it. */
  String attribute(String key) {
    return attributes().getOrDefault(key, "");
  }

  /** By name in lower case, with values as they are written. */
  Map<String, String> rawAttributes() {
    Map<String, String> attributes = new HashMap<>();
    Matcher next = NAME.matcher(source);
    if (next.lookingAt()) {
      next.usePattern(ATTRIBUTE);
      while (next.find()) {
        String value = "";
        for (int group = 2; group <= next.groupCount(); group++) {
          value = next.start(group) < 0 ? value : next.group(group);
        }
        attributes.putIfAbsent(next.group(1).toLowerCase(Locale.ROOT), value);
      }
    }
    return attributes;
  }
}
