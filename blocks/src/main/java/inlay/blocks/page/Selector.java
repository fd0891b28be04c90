package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jsoup.nodes.Element;
import org.jsoup.select.Evaluator;
import org.jsoup.select.QueryParser;
import org.jsoup.select.Selector.SelectorParseException;

/** A CSS selector that picks one element out of a page's source. */
public final class Selector {
  private static final Pattern ONLY_AN_ID = Pattern.compile("#[\\w-]+");

  private final String css;
  private final Evaluator onText;
  private final Evaluator onBytes;
  private final Evaluator onStartTag;
  private final String needle;

  /** Throws IllegalArgumentException for what is not a selector. */
  public Selector(String css) {
    this.css = css;
    String bytes = Markup.ofBytes(css.getBytes(UTF_8));
    try {
      this.onText = QueryParser.parse(css);
      this.onBytes = QueryParser.parse(bytes);
      this.onStartTag = QueryParser.parse(subjects(bytes));
    } catch (SelectorParseException e) {
      throw new IllegalArgumentException("expected a CSS selector, such as \"#most-read\"", e);
    }
    this.needle = ONLY_AN_ID.matcher(css).matches() ? css.substring(1) : "";
  }

  /** The source of the first match in decoded HTML. */
  public Optional<String> extract(String html) {
    return new SourceTree(html).first(onText).map(it -> html.substring(it.start(), it.end()));
  }

  /** False only if the page cannot match, which saves scanning it. */
  boolean mayMatch(String page) {
    return page.contains(needle);
  }

  /** False only if an element with this name and these attributes cannot match in any page. */
  boolean mayMatch(Element startTag) {
    return startTag.is(onStartTag);
  }

  /** Whether a match may depend on what follows the element, as with {@code :last-child}. */
  boolean mayLookAhead() {
    return css.contains(":");
  }

  Optional<SourceTree.Span> firstIn(SourceTree page) {
    return page.first(onBytes);
  }

  /** The last compound of each alternative, without its pseudo-classes. */
  private static String subjects(String css) {
    if (css.contains("\\")) {
      return "*";
    }
    var subjects = new StringJoiner(",");
    var compound = new StringBuilder();
    boolean inPseudoClass = false;
    boolean afterCombinator = false;
    int depth = 0;
    char quote = 0;
    for (char c : (css + ",").toCharArray()) {
      boolean outside = depth == 0 && quote == 0;
      if (outside && c == ',') {
        subjects.add(compound.isEmpty() ? "*" : compound.toString());
      }
      if (outside && (HtmlTokenizer.isSpace(c) || ",>+~".indexOf(c) >= 0)) {
        afterCombinator = true;
        continue;
      }
      if (afterCombinator) {
        compound.setLength(0);
        inPseudoClass = false;
        afterCombinator = false;
      }
      if (quote != 0) {
        quote = c == quote ? 0 : quote;
      } else if (c == '"' || c == '\'') {
        quote = c;
      } else if (c == '(' || c == '[' || c == ')' || c == ']') {
        depth += c == '(' || c == '[' ? 1 : -1;
      }
      inPseudoClass |= outside && c == ':';
      if (!inPseudoClass) {
        compound.append(c);
      }
    }
    return depth == 0 && quote == 0 ? subjects.toString() : "*";
  }

  @Override
  public String toString() {
    return css;
  }
}
