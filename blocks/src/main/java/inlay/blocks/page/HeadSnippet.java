package inlay.blocks.page;

import java.nio.charset.Charset;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Puts HTML at the top of a page's head, but after the charset's declaration, which browsers look
 * for in the first kilobyte only.
 */
final class HeadSnippet implements CutFinder {
  private final String html;
  private final IntFunction<Charset> charsets;
  private int place = NOTHING_PENDING;
  private boolean settled;

  HeadSnippet(String html, IntFunction<Charset> charsets) {
    this.html = html;
    this.charsets = charsets;
  }

  @Override
  public void accept(HtmlTag tag) {
    if (settled) {
      return;
    }
    if (place == NOTHING_PENDING && tag.opens("head")) {
      place = tag.end();
    } else if (tag.start() < Charsets.META_WINDOW && Charsets.declaredBy(tag).isPresent()) {
      place = tag.end();
      settled = true;
    } else {
      settled = tag.endsHead();
    }
  }

  @Override
  public int advance(int tokenized, List<Cut> cuts) {
    if (settled || (place != NOTHING_PENDING && tokenized >= Charsets.META_WINDOW)) {
      finish(cuts);
    }
    return place;
  }

  @Override
  public void finish(List<Cut> cuts) {
    if (place != NOTHING_PENDING) {
      cuts.add(
          new Cut(
              place, place, null, Markup.ofBytes(Charsets.encode(html, charsets.apply(place)))));
    }
    place = NOTHING_PENDING;
    settled = true;
  }
}
