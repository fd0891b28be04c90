package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Decodes fragments, and encodes them in the charset of the page that shows them. */
public final class Charsets {
  /** How far into a page a meta tag may declare its charset. */
  static final int META_WINDOW = 4096;

  private static final Pattern IN_HEADER =
      Pattern.compile("(?i)charset\\s*=\\s*[\"']?\\s*([\\w.:-]+)");
  private static final String MARKUP = "<a b=\"&#1;\"></a>";
  private static final Map<String, Charset> BYTE_ORDER_MARKS =
      Map.of(Markup.BYTE_ORDER_MARK, UTF_8, "\376\377", UTF_16BE, "\377\376", UTF_16LE);

  private Charsets() {}

  /**
   * The charset that HTML declares, in a browser's order: byte order mark, header, meta.
   *
   * @param top its first bytes, one character for each
   */
  private static Optional<Charset> declared(String contentType, String top) {
    return BYTE_ORDER_MARKS.entrySet().stream()
        .filter(mark -> top.startsWith(mark.getKey()))
        .map(Map.Entry::getValue)
        .findAny()
        .or(() -> inContentType(contentType))
        .or(() -> inMeta(top));
  }

  private static Optional<Charset> inContentType(String contentType) {
    Matcher label = IN_HEADER.matcher(contentType);
    return label.find() ? Encodings.forLabel(label.group(1)) : Optional.empty();
  }

  /** A meta tag that could be read as ASCII is not in UTF-16, whatever it says. */
  private static Optional<Charset> inMeta(String top) {
    return new HtmlTokenizer(TextWindow.of(top))
        .read().stream()
            .flatMap(tag -> declaredBy(tag).stream())
            .findFirst()
            .map(named -> extendsAscii(named) ? named : UTF_8);
  }

  static Optional<Charset> declaredBy(HtmlTag tag) {
    if (!tag.opens("meta")) {
      return Optional.empty();
    }
    return tag.attribute("http-equiv").strip().equalsIgnoreCase("content-type")
        ? inContentType(tag.attribute("content") + ";charset=" + tag.attribute("charset"))
        : inContentType("charset=" + tag.attribute("charset"));
  }

  /**
   * The charset for a page's fragments. If it is unknown, ASCII with character references is safe.
   */
  static Charset forFragments(String contentType, String top) {
    return declared(contentType, top).filter(Charsets::suitsFragments).orElse(US_ASCII);
  }

  static boolean suitsFragments(Charset charset) {
    return charset.canEncode() && extendsAscii(charset);
  }

  private static boolean extendsAscii(Charset charset) {
    return new String(MARKUP.getBytes(US_ASCII), charset).equals(MARKUP);
  }

  /** Reads a fragment as a browser would, taking UTF-8 where it declares nothing. */
  public static String decode(String contentType, byte[] html) {
    String top = new String(html, 0, Math.min(html.length, META_WINDOW), ISO_8859_1);
    String text = new String(html, declared(contentType, top).orElse(UTF_8));
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  /** Writes what the charset lacks as character references. */
  public static byte[] encode(String html, Charset charset) {
    var safe = new StringBuilder(html.length());
    for (int c : html.codePoints().toArray()) {
      if (c < 128 || readsBack(Character.toString(c), charset)) {
        safe.appendCodePoint(c);
      } else {
        safe.append("&#").append(c).append(';');
      }
    }
    return safe.toString().getBytes(charset);
  }

  /**
   * Java writes some characters as look-alikes, such as a yen sign as a backslash in Shift_JIS, and
   * some in three bytes of EUC-JP that browsers do not know.
   */
  private static boolean readsBack(String character, Charset charset) {
    byte[] bytes = character.getBytes(charset);
    return new String(bytes, charset).equals(character)
        && !(bytes.length == 3 && bytes[0] == (byte) 0x8f);
  }
}
