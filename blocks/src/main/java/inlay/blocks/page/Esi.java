package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds ESI markup. ESI is not HTML: it counts in scripts, attributes and any text type, so this
 * reads the source and not HTML's tags. As in Varnish, plain comments and CDATA sections are
 * skipped, and attributes know only XML's five entities. Markup that is never closed stays as it
 * is.
 */
final class Esi implements CutFinder {
  private static final int MAX_TAG_LENGTH = 8 << 10;
  private static final String BLOCK = "<!--esi";
  private static final String COMMENT = "<!--";
  private static final String COMMENT_END = "-->";
  private static final String CDATA = "<![CDATA[";
  private static final String INCLUDE = "<esi:include";
  private static final String INCLUDE_END = "</esi:include>";
  private static final String NOTE = "<esi:comment";
  private static final String REMOVE = "<esi:remove";
  private static final String REMOVE_END = "</esi:remove>";
  private static final List<String> OPENINGS =
      List.of(BLOCK, COMMENT, CDATA, INCLUDE, INCLUDE_END, NOTE, REMOVE);
  private static final Set<String> ATTRIBUTES = Set.of("src", "alt", "onerror");
  private static final Pattern ENTITY = Pattern.compile("&(amp|lt|gt|quot|apos);");
  private static final Map<String, String> ENTITIES =
      Map.of("amp", "&", "lt", "<", "gt", ">", "quot", "\"", "apos", "'");

  private final TextWindow text;
  private final String site;
  private final Search blockEnds = new Search(COMMENT_END);
  private final Search removeEnds = new Search(REMOVE_END);
  private int at;
  private int blockEnd = -1;
  private boolean ended;

  /** What ends the comment or CDATA section that {@code at} is in; empty outside one. */
  private String skippingTo = "";

  Esi(TextWindow text, String site) {
    this.text = text;
    this.site = site;
  }

  @Override
  public int advance(int tokenized, List<Cut> cuts) {
    while (skipToOpening()) {
      int next = read(cuts);
      if (next < 0) {
        break;
      }
      at = next;
    }
    return at;
  }

  @Override
  public void finish(List<Cut> cuts) {
    ended = true;
    advance(text.end(), cuts);
  }

  private boolean skipToOpening() {
    if (!skippingTo.isEmpty()) {
      int end = text.indexOf(skippingTo, at);
      if (end < 0) {
        at = Math.max(at, text.end() - skippingTo.length() + 1);
        return false;
      }
      at = end;
      skippingTo = "";
    }
    int opening = text.indexOf("<", at);
    at = opening < 0 ? text.end() : opening;
    return opening >= 0;
  }

  /** Reads what opens at {@code at}. Gives where to go on, or -1 if that takes more of the body. */
  private int read(List<Cut> cuts) {
    String ahead = text.substring(at, Math.min(text.end(), at + INCLUDE_END.length()));
    for (String opening : OPENINGS) {
      if (!ended && ahead.length() <= opening.length() && opening.startsWith(ahead)) {
        return -1;
      }
      if (ahead.startsWith(opening)) {
        return read(opening, at + opening.length(), cuts);
      }
    }
    return at + 1;
  }

  private int read(String opening, int after, List<Cut> cuts) {
    if (opening.equals(INCLUDE_END)) {
      cuts.add(Cut.remove(at, after));
      return after;
    }
    if (opening.startsWith("<!")) {
      return at < blockEnd ? after : section(opening, after, cuts);
    }
    char next = after < text.end() ? text.charAt(after) : 0;
    if (!HtmlTokenizer.isSpace(next) && next != '/' && next != '>') {
      return after;
    }
    return opening.equals(REMOVE) ? remove(after, cuts) : tag(opening, after, cuts);
  }

  private int section(String opening, int after, List<Cut> cuts) {
    if (!opening.equals(BLOCK)) {
      skippingTo = opening.equals(CDATA) ? "]]>" : COMMENT_END;
      return after;
    }
    int end = blockEnds.from(after);
    if (end < 0) {
      return ended ? after : -1;
    }
    blockEnd = end;
    cuts.add(Cut.remove(at, after));
    cuts.add(Cut.remove(end, end + COMMENT_END.length()));
    return after;
  }

  private int remove(int after, List<Cut> cuts) {
    int end = removeEnds.from(after);
    if (end < 0) {
      return ended ? after : -1;
    }
    cuts.add(Cut.remove(at, end + REMOVE_END.length()));
    return end + REMOVE_END.length();
  }

  private int tag(String opening, int after, List<Cut> cuts) {
    int limit = Math.min(text.end(), after + MAX_TAG_LENGTH);
    char quote = 0;
    for (int i = after; i < limit; i++) {
      char c = text.charAt(i);
      if (quote != 0) {
        quote = c == quote ? 0 : quote;
      } else if (c == '"' || c == '\'') {
        quote = c;
      } else if (c == '>') {
        cuts.add(opening.equals(INCLUDE) ? include(i + 1) : Cut.remove(at, i + 1));
        return i + 1;
      }
    }
    return ended || limit == after + MAX_TAG_LENGTH ? limit : -1;
  }

  private Cut include(int end) {
    Map<String, String> params =
        new HtmlTag(Placeholder.INCLUDE, at, text.substring(at, end))
            .decoded(UTF_8)
            .rawAttributes();
    params.keySet().retainAll(ATTRIBUTES);
    params.replaceAll(
        (name, value) ->
            ENTITY.matcher(value.strip()).replaceAll(it -> ENTITIES.getOrDefault(it.group(1), "")));
    return new Cut(at, end, new BlockRef(Placeholder.INCLUDE, params, site), "");
  }

  /** A search that never reads again the text in which it has already failed. */
  private final class Search {
    private final String wanted;
    private int searched;

    Search(String wanted) {
      this.wanted = wanted;
    }

    int from(int offset) {
      int found = text.indexOf(wanted, Math.max(offset, searched));
      searched = found < 0 ? text.end() - wanted.length() + 1 : found;
      return found;
    }
  }
}
