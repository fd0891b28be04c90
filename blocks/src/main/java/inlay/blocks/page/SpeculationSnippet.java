package inlay.blocks.page;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Puts HTML before a page's first {@code <script type="speculationrules">}. It holds nothing back.
 */
final class SpeculationSnippet implements CutFinder {
  private static final String TYPE = "speculationrules";

  private final String html;
  private final List<Cut> pending = new ArrayList<>();
  private boolean found;

  SpeculationSnippet(String html) {
    this.html = html;
  }

  /** Whether any script tag names the type, which is much quicker to find out than tokenizing. */
  static boolean mayApplyTo(String page) {
    int end = 0;
    for (int at;
        (at = Markup.find(page, "<script", end)) >= 0 && (end = page.indexOf('>', at)) >= 0; ) {
      if (page.substring(at, end).toLowerCase(Locale.ROOT).contains(TYPE)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public void accept(HtmlTag tag) {
    if (!found && tag.opens("script") && tag.attribute("type").strip().equalsIgnoreCase(TYPE)) {
      found = true;
      pending.add(new Cut(tag.start(), tag.start(), null, html));
    }
  }

  @Override
  public int advance(int tokenized, List<Cut> cuts) {
    finish(cuts);
    return NOTHING_PENDING;
  }

  @Override
  public void finish(List<Cut> cuts) {
    cuts.addAll(pending);
    pending.clear();
  }
}
