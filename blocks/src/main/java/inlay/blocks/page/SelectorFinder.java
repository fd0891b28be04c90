package inlay.blocks.page;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jsoup.nodes.Element;
import org.jsoup.parser.Tag;

/**
 * Finds the element that each block's selector picks.
 *
 * <p>Only a tree can tell whether a selector matches, but a start tag can often tell that it does
 * not. So the page is held from the first start tag that may match. When that element's end tag
 * comes, the page so far is parsed, and the hold ends if that settles the question. A page with no
 * such start tag is never parsed.
 */
final class SelectorFinder implements CutFinder {
  /** After this many parses of its beginning, a page is held and parsed once more at its end. */
  private static final int MAX_EARLY_PARSES = 8;

  private final TextWindow text;
  private final Markers markers;
  private final String site;
  private final List<Wanted> wanted = new ArrayList<>();
  private int earlyParses;

  private static final class Wanted {
    final String block;
    final Selector selector;
    int heldFrom = NOTHING_PENDING;
    String heldName = "";
    int openTags;

    Wanted(String block, Selector selector) {
      this.block = block;
      this.selector = selector;
    }

    boolean isHeld() {
      return heldFrom != NOTHING_PENDING;
    }

    boolean isWorthParsing() {
      return isHeld() && openTags == 0 && !selector.mayLookAhead();
    }
  }

  SelectorFinder(TextWindow text, Map<String, Selector> selectors, Markers markers, String site) {
    this.text = text;
    this.markers = markers;
    this.site = site;
    selectors.forEach((block, selector) -> wanted.add(new Wanted(block, selector)));
  }

  @Override
  public void accept(HtmlTag tag) {
    Element element = null;
    for (Wanted each : wanted) {
      if (each.isHeld()) {
        if (each.openTags > 0 && tag.name().equals(each.heldName)) {
          each.openTags += tag.isEndTag() ? -1 : 1;
        }
      } else if (!tag.isEndTag()) {
        element = element == null ? element(tag) : element;
        if (each.selector.mayMatch(element)) {
          each.heldFrom = tag.start();
          each.heldName = tag.name();
          each.openTags = element.tag().isEmpty() || tag.isSelfClosing() ? 0 : 1;
        }
      }
    }
  }

  @Override
  public int advance(int tokenized, List<Cut> cuts) {
    if (earlyParses < MAX_EARLY_PARSES && wanted.stream().anyMatch(Wanted::isWorthParsing)) {
      earlyParses++;
      var page = new SourceTree(text.substring(0, tokenized));
      for (Iterator<Wanted> left = wanted.iterator(); left.hasNext(); ) {
        Wanted each = left.next();
        if (each.isWorthParsing()) {
          Optional<SourceTree.Span> match = each.selector.firstIn(page);
          if (match.isEmpty()) {
            each.heldFrom = NOTHING_PENDING;
          } else if (match.get().closed()) {
            cuts.add(cut(each.block, match.get()));
            left.remove();
          }
        }
      }
    }
    return wanted.stream().mapToInt(each -> each.heldFrom).min().orElse(NOTHING_PENDING);
  }

  @Override
  public void finish(List<Cut> cuts) {
    wanted.removeIf(each -> !each.isHeld());
    if (!wanted.isEmpty()) {
      var page = new SourceTree(text.substring(0, text.end()));
      for (Wanted each : wanted) {
        each.selector.firstIn(page).ifPresent(match -> cuts.add(cut(each.block, match)));
      }
    }
  }

  @Override
  public boolean needsWholeText() {
    return !wanted.isEmpty();
  }

  private Cut cut(String block, SourceTree.Span match) {
    String fallback = markers.unwrap(text.substring(match.start(), match.end()));
    return new Cut(match.start(), match.end(), new BlockRef(block, Map.of(), site), fallback);
  }

  private static Element element(HtmlTag tag) {
    var element = new Element(Tag.valueOf(tag.name()), "");
    tag.attributes().forEach(element.attributes()::put);
    return element;
  }
}
