package inlay.blocks.page;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.nodes.Node;
import org.jsoup.nodes.Range;
import org.jsoup.parser.Parser;
import org.jsoup.select.Evaluator;

/** The tree that a browser shows for a page, with each element's place in the source. */
final class SourceTree {
  private final Document document;
  private final int length;

  /** By start. To mend misnested tags the parser makes copies, which have the same position. */
  private final Map<Integer, Element> originals = new HashMap<>();

  /**
   * Where an element stands in the source.
   *
   * @param closed false if only the end of the source ends it
   */
  record Span(int start, int end, boolean closed) {}

  SourceTree(String html) {
    this.length = html.length();
    this.document = Jsoup.parse(shown(html), "", Parser.htmlParser().setTrackPosition(true));
    document.stream()
        .filter(element -> isWritten(element.sourceRange()))
        .forEach(element -> originals.putIfAbsent(start(element), element));
  }

  /** The match that starts first, of those that have a start tag of their own and are shown. */
  Optional<Span> first(Evaluator selector) {
    return document.select(selector).stream()
        .filter(this::isInSource)
        .filter(element -> element.parents().stream().noneMatch(it -> it.nameIs("template")))
        .min(Comparator.comparingInt(SourceTree::start))
        .map(this::span);
  }

  /** An element ends before anything that the parser put after it, whatever its end tag says. */
  private Span span(Element element) {
    int startTagEnd = element.sourceRange().endPos();
    Range endTag = element.endSourceRange();
    int limit = isWritten(endTag) ? length : endOfBody(startTagEnd);
    for (Node at = element; at != null; at = at.parent()) {
      for (Node next = at.nextSibling(); next != null; next = next.nextSibling()) {
        limit =
            next.nodeStream()
                .filter(this::isInSource)
                .mapToInt(SourceTree::start)
                .filter(start -> start >= startTagEnd)
                .reduce(limit, Math::min);
      }
    }
    int bound = limit;
    int end =
        element
            .nodeStream()
            .flatMap(SourceTree::ranges)
            .mapToInt(Range::endPos)
            .filter(offset -> offset <= bound)
            .reduce(startTagEnd, Math::max);
    boolean closed = isWritten(endTag) || (endTag.isTracked() ? endTag.endPos() : end) < length;
    return new Span(start(element), end, closed);
  }

  /** The body's end tag closes nothing, but an element that is left open must not swallow it. */
  private int endOfBody(int after) {
    Range endTag = document.body().endSourceRange();
    return isWritten(endTag) && endTag.startPos() >= after ? endTag.startPos() : length;
  }

  private static Stream<Range> ranges(Node node) {
    return node instanceof Element element
        ? Stream.of(element.sourceRange(), element.endSourceRange())
        : Stream.of(node.sourceRange());
  }

  /** False for a node that the parser made up, such as a missing {@code tbody}. */
  private boolean isInSource(Node node) {
    return isWritten(node.sourceRange())
        && (!(node instanceof Element) || node.equals(originals.get(start(node))));
  }

  private static boolean isWritten(Range range) {
    return range.isTracked() && !range.isImplicit();
  }

  private static int start(Node node) {
    return node.sourceRange().startPos();
  }

  /**
   * Blanks the content of {@code noscript}, which jsoup parses and a browser with scripts hides.
   */
  private static String shown(String html) {
    char[] shown = html.toCharArray();
    if (html.startsWith(Markup.BYTE_ORDER_MARK)) {
      // In the byte view a byte order mark is text, which would end the head before it began.
      Arrays.fill(shown, 0, Markup.BYTE_ORDER_MARK.length(), ' ');
    }
    int hiddenFrom = -1;
    if (Markup.find(html, "<noscript", 0) >= 0) {
      for (HtmlTag tag : new HtmlTokenizer(TextWindow.of(html)).read()) {
        if (hiddenFrom < 0 && tag.opens("noscript")) {
          hiddenFrom = tag.end();
        } else if (hiddenFrom >= 0 && tag.isEndTag() && tag.name().equals("noscript")) {
          Arrays.fill(shown, hiddenFrom, tag.start(), ' ');
          hiddenFrom = -1;
        }
      }
    }
    Arrays.fill(shown, hiddenFrom < 0 ? shown.length : hiddenFrom, shown.length, ' ');
    return new String(shown);
  }
}
