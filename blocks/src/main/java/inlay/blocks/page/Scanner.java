package inlay.blocks.page;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Finds the placeholders in pages: whole ones, as they are stored, and ones that are streaming. */
public final class Scanner {
  /** Placeholders past this many in one page show their own content. */
  public static final int MAX_PLACEHOLDERS = 256;

  private final Markers markers;
  private final Map<String, Selector> selectors;
  private final String headSnippet;
  private final boolean hygiene;

  /**
   * Makes a scanner for one set of settings.
   *
   * @param selectors by block name, the element that stands for the block in any page
   * @param headSnippet HTML for the top of every page's head, or nothing
   */
  public Scanner(
      Markers markers, Map<String, Selector> selectors, String headSnippet, boolean hygiene) {
    this.markers = markers;
    this.selectors = new TreeMap<>(selectors);
    this.headSnippet = headSnippet;
    this.hygiene = hygiene;
  }

  /**
   * What is known of a body before it arrives.
   *
   * @param html whether it is {@code text/html}, the only type that can hold live blocks
   * @param esi whether the origin asked for ESI
   * @param site the scheme and host of its URL
   */
  public record Head(String contentType, boolean html, boolean esi, String site) {}

  /** Whether any body with this head could need a change. */
  public boolean mayChange(Head head) {
    return head.esi() || (head.html() && (hygiene || !headSnippet.isEmpty() || !markers.isEmpty()));
  }

  /** A quick look: false only if {@link #scan} would give nothing. */
  public boolean mayChange(Head head, byte[] body) {
    return head.esi() || (head.html() && isWorthScanning(Markup.ofBytes(body)));
  }

  /** Gives nothing if the body needs no change. */
  public Optional<Template> scan(Head head, byte[] body) {
    if (!mayChange(head, body)) {
      return Optional.empty();
    }
    BodyScan scan = start(head, Integer.MAX_VALUE);
    ScannedPart whole = scan.finish(body);
    return scan.hasChanged() ? Optional.of(whole.toTemplate()) : Optional.empty();
  }

  /** Begins to scan a body that arrives in chunks, keeping at most {@code limit} bytes of it. */
  public BodyScan start(Head head, int limit) {
    var text = new TextWindow();
    var charset = new PageCharset(head.contentType());
    List<CutFinder> finders = new ArrayList<>();
    if (head.esi()) {
      finders.add(new Esi(text, head.site()));
    }
    if (!head.html()) {
      return new BodyScan(text, null, charset, finders, limit);
    }
    finders.add(markers.finder(text, charset::declaredBefore, head.site()));
    if (!selectors.isEmpty()) {
      finders.add(new SelectorFinder(text, selectors, markers, head.site()));
    }
    if (!headSnippet.isEmpty()) {
      finders.add(new HeadSnippet(headSnippet, charset::declaredBefore));
    }
    if (hygiene) {
      finders.add(new Hygiene());
    }
    return new BodyScan(text, new HtmlTokenizer(text), charset, finders, limit);
  }

  private boolean isWorthScanning(String text) {
    return hygiene
        || !headSnippet.isEmpty()
        || markers.mayBeIn(text)
        || selectors.values().stream().anyMatch(selector -> selector.mayMatch(text));
  }
}
