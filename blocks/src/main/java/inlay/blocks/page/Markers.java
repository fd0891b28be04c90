package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;

/** Finds the {@code <live-block>} elements that name a configured block. */
public final class Markers {
  /** The one block that every site has, with no setting. */
  public static final String BANNER = "inlay-banner";

  private static final String END_TAG = "</live-block";
  private static final int MAX_END_TAG_LENGTH = 128;

  private final Map<String, List<String>> paramsByBlock;

  public Markers(Map<String, List<String>> paramsByBlock) {
    this.paramsByBlock = Map.copyOf(paramsByBlock);
  }

  /** Replaces each marker by its own content. Fragments get this, so blocks never nest. */
  public String unwrap(String html) {
    TextWindow text = TextWindow.of(html.getBytes(UTF_8));
    if (!mayBeIn(text)) {
      return html;
    }
    CutFinder finder = finder(text, offset -> UTF_8, "");
    new HtmlTokenizer(text).read().forEach(finder::accept);
    List<Cut> cuts = new ArrayList<>();
    finder.finish(cuts);
    var out = new ByteArrayOutputStream(text.end());
    int done = 0;
    for (Cut cut : cuts) {
      text.copy(done, cut.start(), out);
      out.writeBytes(Markup.toBytes(cut.text()));
      done = cut.end();
    }
    text.copy(done, text.end(), out);
    return out.toString(UTF_8);
  }

  /** Whether there is any block but the built-in one. */
  boolean anyConfigured() {
    return paramsByBlock.size() > (paramsByBlock.containsKey(BANNER) ? 1 : 0);
  }

  /** False only if the text has no marker, which saves tokenizing it. */
  boolean mayBeIn(TextWindow html) {
    int at = html.indexOrEnd('<', 0);
    while (at < html.end() && !html.hasInAnyCase(at, "<live-block")) {
      at = html.indexOrEnd('<', at + 1);
    }
    return at < html.end();
  }

  /** {@code charsets} gives the charset that the page has declared before an offset. */
  CutFinder finder(TextWindow text, IntFunction<Charset> charsets, String site) {
    return new MarkerFinder(text, charsets, site);
  }

  private static String name(HtmlTag marker) {
    return marker.attribute("name").strip().toLowerCase(Locale.ROOT);
  }

  /** A marker ends at the next end tag in the source; with none, it is its start tag alone. */
  private final class MarkerFinder implements CutFinder {
    private final TextWindow text;
    private final IntFunction<Charset> charsets;
    private final String site;
    private final Deque<HtmlTag> open = new ArrayDeque<>();
    private int searched;

    MarkerFinder(TextWindow text, IntFunction<Charset> charsets, String site) {
      this.text = text;
      this.charsets = charsets;
      this.site = site;
    }

    @Override
    public void accept(HtmlTag tag) {
      if (tag.opens("live-block") && paramsByBlock.containsKey(name(tag))) {
        open.add(tag);
      }
    }

    @Override
    public int advance(int tokenized, List<Cut> cuts) {
      while (!open.isEmpty()) {
        HtmlTag marker = open.element();
        if (marker.isSelfClosing()) {
          cuts.add(cut(marker.end(), marker.end()));
          continue;
        }
        int end = findEndTag(marker.end());
        if (end < 0 || end > tokenized) {
          return marker.start();
        }
        cuts.add(cut(searched, end));
      }
      return NOTHING_PENDING;
    }

    @Override
    public void finish(List<Cut> cuts) {
      while (advance(text.end(), cuts) != NOTHING_PENDING) {
        cuts.add(cut(open.element().end(), open.element().end()));
      }
    }

    /** Gives the end of the next end tag, with {@code searched} at its start; or -1. */
    private int findEndTag(int from) {
      searched = Math.max(searched, from);
      for (int at = text.indexOf("</", searched); at >= 0; at = text.indexOf("</", at + 1)) {
        if (text.hasInAnyCase(at, END_TAG)) {
          int limit = Math.min(text.end(), at + MAX_END_TAG_LENGTH);
          int last = at + END_TAG.length();
          while (last < limit && HtmlTokenizer.isSpace(text.charAt(last))) {
            last++;
          }
          if (last < limit && text.charAt(last) == '>') {
            searched = at;
            return last + 1;
          }
        }
      }
      searched = Math.max(searched, text.end() - MAX_END_TAG_LENGTH);
      return -1;
    }

    /**
     * Cuts the first open marker, and leaves the start tags of any inside it out of its content.
     */
    private Cut cut(int contentEnd, int end) {
      HtmlTag marker = open.remove();
      var content = new StringBuilder();
      int from = marker.end();
      while (!open.isEmpty() && open.element().start() < end) {
        HtmlTag inner = open.remove();
        content.append(text.substring(from, Math.max(from, inner.start())));
        from = Math.min(contentEnd, inner.end());
      }
      content.append(text.substring(from, contentEnd));
      Map<String, String> params = params(marker);
      boolean bounded = params.values().stream().allMatch(BlockRef::isParamValue);
      BlockRef ref = bounded ? new BlockRef(name(marker), params, site) : null;
      return new Cut(marker.start(), end, ref, content.toString());
    }

    private Map<String, String> params(HtmlTag marker) {
      boolean ascii = marker.source().chars().allMatch(c -> c < 128);
      HtmlTag decoded = ascii ? marker : marker.decoded(charsets.apply(marker.start()));
      Map<String, String> params = new HashMap<>(decoded.attributes());
      params.keySet().retainAll(paramsByBlock.getOrDefault(name(marker), List.of()));
      params.values().removeIf(String::isEmpty);
      return params;
    }
  }
}
