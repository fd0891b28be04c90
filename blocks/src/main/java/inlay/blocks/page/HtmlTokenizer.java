package inlay.blocks.page;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Finds the tags in HTML that arrives in parts, by the tokenization rules of the HTML Standard, so
 * that nothing in a comment, attribute, script or other raw text counts as a tag. It builds no
 * tree. The content of {@code noscript} is markup, as it is for readers who have scripts off.
 *
 * <p>Each call goes on where the last one stopped, so the work is linear however the text is split.
 * A decision that needs a few characters of look-ahead waits until they have arrived.
 */
final class HtmlTokenizer {
  private static final Set<String> RAW_TEXT =
      Set.of("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes");
  private static final String CDATA = "<![CDATA[";

  private enum State {
    DATA,
    /** A doctype, CDATA section or processing instruction, which ends at {@link #closer}. */
    DECLARATION,
    COMMENT,
    RAW_TEXT,
    /** After {@code <!--} in a script. */
    ESCAPED,
    /** After {@code <script} in that, where the next end tag does not end the script. */
    DOUBLE_ESCAPED,
    PLAINTEXT,
    TAG_NAME,
    BEFORE_ATTRIBUTE,
    ATTRIBUTE_NAME,
    BEFORE_VALUE,
    UNQUOTED_VALUE,
    QUOTED_VALUE
  }

  private final TextWindow text;
  private final ForeignContent foreign = new ForeignContent();
  private State state = State.DATA;
  private int at;
  private int tagStart = -1;
  private String name = "";
  private String closer = "";
  private char quote;

  HtmlTokenizer(TextWindow text) {
    this.text = text;
  }

  /** The tags that have become complete since the last call. */
  List<HtmlTag> read() {
    List<HtmlTag> tags = new ArrayList<>();
    boolean moved = true;
    while (moved && at < text.end()) {
      moved =
          switch (state) {
            case DATA -> data();
            case DECLARATION -> skipPast(closer, State.DATA);
            case COMMENT -> comment();
            case RAW_TEXT, ESCAPED, DOUBLE_ESCAPED -> rawText();
            case PLAINTEXT -> moveTo(text.end(), state);

            default -> tag(tags);
          };
    }
    return tags;
  }

  /** Every tag that starts before this offset has been returned. */
  int position() {
    return tagStart < 0 ? at : tagStart;
  }

  static boolean isSpace(char c) {
    return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f';
  }

  private boolean data() {
    if (!skipTo("<") || lacks(2)) {
      return false;
    }
    char next = text.charAt(at + 1);
    if (next == '!') {
      return !lacks(CDATA.length()) && declaration();
    }
    if (next == '/' && lacks(3)) {
      return false;
    }
    int nameStart = at + (next == '/' ? 2 : 1);
    int letter = text.charAt(nameStart) | 0x20;
    if (letter >= 'a' && letter <= 'z') {
      tagStart = at;
      return moveTo(nameStart, State.TAG_NAME);
    }
    closer = ">";
    return moveTo(at + 1, next == '/' || next == '?' ? State.DECLARATION : State.DATA);
  }

  private boolean declaration() {
    if (text.has(at, "<!--") && !text.has(at, "<!-->") && !text.has(at, "<!--->")) {
      return moveTo(at + "<!--".length(), State.COMMENT);
    }
    closer = foreign.isCurrent() && text.has(at, CDATA) ? "]]>" : ">";
    return moveTo(at + 2, State.DECLARATION);
  }

  private boolean comment() {
    if (!skipTo("--") || lacks(3)) {
      return false;
    }
    int last = text.charAt(at + 2) == '!' ? at + 3 : at + 2;
    if (last == text.end()) {
      return false;
    }
    return text.charAt(last) == '>' ? moveTo(last + 1, State.DATA) : moveTo(at + 1, state);
  }

  private boolean rawText() {
    if (state == State.RAW_TEXT && !skipTo("<")) {
      return false;
    }
    char c = text.charAt(at);
    if (c != '<' && c != '-') {
      return moveTo(at + 1, state);
    }
    if (lacks("</>".length() + name.length())) {
      return false;
    }
    if (text.has(at, "</") && hasName(at + 2)) {
      return state == State.DOUBLE_ESCAPED ? moveTo(at + 2, State.ESCAPED) : moveTo(at, State.DATA);
    }
    if (state == State.RAW_TEXT) {
      boolean escapes = name.equals("script") && text.has(at, "<!--");
      return moveTo(at + 1, escapes ? State.ESCAPED : state);
    }
    if (text.has(at, "-->")) {
      return moveTo(at + 1, State.RAW_TEXT);
    }
    return moveTo(at + 1, c == '<' && hasName(at + 1) ? State.DOUBLE_ESCAPED : state);
  }

  private boolean hasName(int offset) {
    char after = text.charAt(offset + name.length());
    return text.hasInAnyCase(offset, name) && (isSpace(after) || after == '/' || after == '>');
  }

  /** Reads on in a tag, as far as its end or the end of the text. */
  private boolean tag(List<HtmlTag> tags) {
    State now = state;
    for (int i = at; i < text.end(); i++) {
      char c = text.charAt(i);
      if (now == State.QUOTED_VALUE) {
        i = text.indexOrEnd(quote, i);
        now = i < text.end() ? State.BEFORE_ATTRIBUTE : now;
      } else if (c <= '>' || now == State.BEFORE_ATTRIBUTE || now == State.BEFORE_VALUE) {
        // No character after '>', and so no letter, ends a name or value.
        if (now == State.TAG_NAME && (isSpace(c) || c == '/' || c == '>')) {
          int nameStart = tagStart + (text.charAt(tagStart + 1) == '/' ? 2 : 1);
          name = text.substring(nameStart, i).toLowerCase(Locale.ROOT);
          now = State.BEFORE_ATTRIBUTE;
        }
        if (c == '>') {
          var tag = new HtmlTag(name, tagStart, text.substring(tagStart, i + 1));
          tags.add(tag);
          tagStart = -1;
          return moveTo(i + 1, after(tag));
        }
        now = next(now, c);
        quote = c;
      }
    }
    return moveTo(text.end(), now);
  }

  private static State next(State inTag, char c) {
    boolean space = isSpace(c);
    return switch (inTag) {
      case BEFORE_ATTRIBUTE -> space || c == '/' ? inTag : State.ATTRIBUTE_NAME;
      case ATTRIBUTE_NAME ->
          c == '=' ? State.BEFORE_VALUE : c == '/' ? State.BEFORE_ATTRIBUTE : inTag;
      case BEFORE_VALUE ->
          c == '"' || c == '\'' ? State.QUOTED_VALUE : space ? inTag : State.UNQUOTED_VALUE;
      case UNQUOTED_VALUE -> space ? State.BEFORE_ATTRIBUTE : inTag;
      default -> inTag;
    };
  }

  private State after(HtmlTag tag) {
    boolean html = !foreign.isCurrent();
    foreign.follow(tag);
    if (!html || tag.isEndTag()) {
      return State.DATA;
    }
    if (name.equals("plaintext")) {
      return State.PLAINTEXT;
    }
    return RAW_TEXT.contains(name) ? State.RAW_TEXT : State.DATA;
  }

  /** If {@code wanted} has not arrived, stops where it could still begin. */
  private boolean skipTo(String wanted) {
    int found = text.indexOf(wanted, at);
    at = found >= 0 ? found : Math.max(at, text.end() - wanted.length() + 1);
    return found >= 0;
  }

  private boolean skipPast(String wanted, State next) {
    return skipTo(wanted) && moveTo(at + wanted.length(), next);
  }

  private boolean lacks(int characters) {
    return at + characters > text.end();
  }

  private boolean moveTo(int offset, State next) {
    at = offset;
    state = next;
    return true;
  }
}
