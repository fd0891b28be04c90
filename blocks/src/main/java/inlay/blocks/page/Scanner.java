package inlay.blocks.page;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Finds the placeholders in pages, both whole and streaming.
 *
 * @param selectors by block name, the element that the block replaces in any page
 */
public record Scanner(
    Markers markers, Map<String, Selector> selectors, Rewrites rewrites, Streaming streaming) {
  /** Placeholders past this many in one page show their own content. */
  public static final int MAX_PLACEHOLDERS = 256;

  public Scanner {
    selectors = new TreeMap<>(selectors);
  }

  public Scanner(Markers markers, Map<String, Selector> selectors, Rewrites rewrites) {
    this(markers, selectors, rewrites, Streaming.NONE);
  }

  /**
   * What the origin's {@code Inlay-Blocks} header says of a body. A site with no configured blocks
   * is searched for the banner's marker only after {@code YES}.
   */
  public enum HasMarkers {
    YES,
    NO,
    UNKNOWN
  }

  /**
   * What is known of a body before it arrives.
   *
   * @param html whether it is {@code text/html}, the only type that can hold live blocks
   * @param esi whether the origin asked for ESI
   * @param site the scheme and host of its URL
   * @param securityPolicy its Content-Security-Policy, or empty
   */
  public record Head(
      String contentType,
      boolean html,
      boolean esi,
      String site,
      HasMarkers hasMarkers,
      String securityPolicy) {
    public Head(String contentType, boolean html, boolean esi, String site) {
      this(contentType, html, esi, site, HasMarkers.UNKNOWN, "");
    }
  }

  /** Whether a body with this head has to be read, to see if it needs a change. */
  public boolean mayChange(Head head) {
    boolean onlyMarkersApply = !head.esi() && selectors.isEmpty() && rewrites.equals(Rewrites.NONE);
    return appliesTo(head) && !(onlyMarkersApply && head.hasMarkers() == HasMarkers.NO);
  }

  /**
   * A quick test: false only if {@link #scan} would return nothing. A body that is at hand is
   * searched even if the origin says that it has no markers.
   */
  public boolean mayChange(Head head, byte[] body) {
    return head.esi() || (appliesTo(head) && isWorthScanning(body));
  }

  /** Returns nothing if the body needs no change. */
  public Optional<Template> scan(Head head, byte[] body) {
    return scan(head, body, List.of());
  }

  /**
   * Also puts a boundary at each of the offsets, unless it lies inside something that is replaced.
   */
  public Optional<Template> scan(Head head, byte[] body, List<Integer> boundaries) {
    if (boundaries.isEmpty() && !mayChange(head, body)) {
      return Optional.empty();
    }
    BodyScan scan = start(head, Integer.MAX_VALUE);
    boundaries.forEach(scan::addBoundary);
    ScannedPart whole = scan.finish(body);
    return scan.hasChanged() ? Optional.of(whole.toTemplate()) : Optional.empty();
  }

  /** Begins to scan a body that arrives in chunks, keeping at most {@code limit} bytes of it. */
  public BodyScan start(Head head, int limit) {
    var text = new TextWindow();
    var charset = new PageCharset(head.contentType());
    var streamed = new StreamMarkup(streaming, selectors.keySet(), head.securityPolicy());
    List<CutFinder> finders = new ArrayList<>();
    if (head.esi()) {
      finders.add(new Esi(text, head.site()));
    }
    if (!head.html()) {
      return new BodyScan(text, null, charset, finders, streamed, limit);
    }
    finders.add(markers.finder(text, charset::declaredBefore, head.site()));
    if (!selectors.isEmpty()) {
      finders.add(new SelectorFinder(text, selectors, markers, head.site()));
    }
    if (!rewrites.headSnippet().isEmpty()) {
      finders.add(new HeadSnippet(rewrites.headSnippet(), charset::declaredBefore));
    }
    if (!rewrites.speculationSnippet().isEmpty()) {
      finders.add(new SpeculationSnippet(rewrites.speculationSnippet()));
    }
    if (rewrites.hygiene()) {
      finders.add(new Hygiene());
    }
    return new BodyScan(text, new HtmlTokenizer(text), charset, finders, streamed, limit);
  }

  private boolean appliesTo(Head head) {
    return head.esi()
        || (head.html()
            && (!rewrites.equals(Rewrites.NONE)
                || markers.anyConfigured()
                || head.hasMarkers() == HasMarkers.YES));
  }

  private boolean isWorthScanning(byte[] body) {
    if (markers.mayBeIn(TextWindow.of(body))) {
      return true;
    }
    String text = Markup.ofBytes(body);
    return rewrites.mayApplyTo(text)
        || selectors.values().stream().anyMatch(selector -> selector.mayMatch(text));
  }
}
