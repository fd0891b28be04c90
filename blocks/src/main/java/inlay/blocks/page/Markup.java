package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.stream.Collectors;

/** Finds things in a page's source, so that the source can be cut and never has to be rewritten. */
public final class Markup {
  static final String BYTE_ORDER_MARK = "\357\273\277";

  private Markup() {}

  /**
   * A script without its comments and layout. It may have only block comments, and omit no
   * semicolon.
   */
  public static String compactScript(String source) {
    return source
        .replaceAll("(?s)/\\*.*?\\*/", "")
        .lines()
        .map(String::strip)
        .collect(Collectors.joining());
  }

  /** One character for each byte, so that offsets in the text are offsets in the bytes. */
  public static String ofBytes(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  /** The reverse of {@link #ofBytes}. */
  static byte[] toBytes(String text) {
    return text.getBytes(ISO_8859_1);
  }

  /**
   * Where {@code tag}, in lower case and starting with {@code <}, next stands in any letter case;
   * or -1.
   */
  public static int find(String html, String tag, int from) {
    for (int at = html.indexOf('<', from); at >= 0; at = html.indexOf('<', at + 1)) {
      boolean begins = at + 1 < html.length() && (html.charAt(at + 1) | 0x20) == tag.charAt(1);
      if (begins && html.regionMatches(true, at, tag, 0, tag.length())) {
        return at;
      }
    }
    return -1;
  }
}
