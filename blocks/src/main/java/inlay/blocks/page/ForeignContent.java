package inlay.blocks.page;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Follows whether a page's tags are in SVG or MathML, where {@code <style/>} is a whole element and
 * CDATA sections exist. Only elements that switch between those languages and HTML are tracked.
 */
final class ForeignContent {
  private static final int MAX_DEPTH = 64;
  private static final Set<String> ROOTS = Set.of("svg", "math");
  private static final Set<String> HOLD_HTML =
      Set.of("foreignobject", "desc", "title", "mi", "mo", "mn", "ms", "mtext");

  /** HTML's elements that end an {@code svg} or {@code math} which was left open. */
  private static final Set<String> BREAK_OUT =
      Set.of(
          ("b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i"
                  + " img li listing menu meta nobr ol p pre ruby s small span strong strike sub"
                  + " sup table tt u ul var")
              .split(" "));

  private final List<String> open = new ArrayList<>();

  boolean isCurrent() {
    return !open.isEmpty() && ROOTS.contains(open.get(open.size() - 1));
  }

  void follow(HtmlTag tag) {
    String name = tag.name();
    while (isCurrent() && BREAK_OUT.contains(name)) {
      open.remove(open.size() - 1);
    }
    if (tag.isEndTag()) {
      int depth = open.lastIndexOf(name);
      if (depth >= 0) {
        open.subList(depth, open.size()).clear();
      }
    } else if (ROOTS.contains(name) || (isCurrent() && HOLD_HTML.contains(name))) {
      if (!tag.isSelfClosing() && open.size() < MAX_DEPTH) {
        open.add(name);
      }
    }
  }
}
