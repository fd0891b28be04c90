package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;
import static inlay.proxy.fuzz.Templates.isCutFrom;
import static inlay.proxy.fuzz.Templates.scan;
import static inlay.proxy.fuzz.Templates.withFallbacks;
import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Charsets;
import inlay.blocks.page.Markers;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Rewrites;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Selector;
import inlay.blocks.page.Template;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;

/** An HTML page, through markers, selectors and hygiene. */
final class MarkersHarness implements Harness {
  private static final Map<String, List<String>> BLOCKS =
      Map.of("odds", List.of("match"), "popular", List.of());
  private static final String MARKER = "<live-block name=popular>x</live-block>";

  private final Markers markers = new Markers(BLOCKS);
  private final Selector selector = new Selector("#top");
  private final Scanner marking = new Scanner(markers, Map.of(), Rewrites.NONE);
  private final Scanner selecting =
      new Scanner(markers, Map.of("popular", selector), Rewrites.NONE);
  private final Scanner cleaning =
      new Scanner(new Markers(Map.of()), Map.of(), new Rewrites("", "", true));

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        "<html><body><p>a<live-block name=\"odds\" match=\"7\" x=1>b</live-block>c</p></html>",
        "<table><tr><LIVE-BLOCK name=popular><td>a<live-block name='odds'/></LIVE-BLOCK ></table>",
        "<meta charset=shift_jis><svg><live-block name=odds match=\202\240&amp;>a</svg>",
        "<meta charset=utf-16>" + MARKER,
        "<b><div id=top><p>a</b>" + MARKER + "</div><ul><li id=top>b<li>c</ul>",
        "<a id=top><p>a</a><select><option id=top></select><template><i id=top></template>",
        "<head><link rel=canonical href=/a><link rel='x canonical'><meta name=robots"
            + " content='max-snippet:5, nofollow'><meta name=robots content=noindex></head>",
        "<script>" + MARKER + "</script><!-- " + MARKER + " --><textarea><frameset><noscript>");
  }

  @Override
  public void check(byte[] input) {
    String page = Harness.text(input);
    scan(marking, page, false).ifPresent(template -> checkTemplate(template, page));
    scan(selecting, page, false).ifPresent(template -> checkTemplate(template, page));
    require(isCutFrom(markers.unwrap(page), page), "unwrapping only takes bytes out");
    checkContexts(page);
    checkExtract(Charsets.decode("text/html", input));
    scan(cleaning, page, false).ifPresent(template -> checkHygiene(withFallbacks(template), page));
  }

  private static void checkTemplate(Template template, String page) {
    require(isCutFrom(withFallbacks(template), page), "scanning only takes bytes out");
    require(template.placeholders().size() <= Scanner.MAX_PLACEHOLDERS, "placeholders are capped");
    for (Placeholder placeholder : template.placeholders()) {
      BlockRef ref = placeholder.ref();
      require(
          BLOCKS.get(ref.name()).containsAll(ref.params().keySet())
              && ref.params().values().stream().allMatch(BlockRef::isParamValue),
          "only declared, bounded parameters count");
    }
    byte[] fragment = Charsets.encode("<b>a</b>", template.charset());
    require(Arrays.equals(fragment, "<b>a</b>".getBytes(UTF_8)), "a fragment's tags stay tags");
  }

  private void checkContexts(String page) {
    if (!page.toLowerCase(Locale.ROOT).contains("</textarea")) {
      require(
          scan(marking, "<textarea>" + page + MARKER + "</textarea>", false).isEmpty(),
          "a marker in a textarea is text");
    }
    Template first = scan(marking, MARKER + page, false).orElseThrow();
    require(
        first.literals().get(0).length() == 0
            && Harness.text(first.placeholders().get(0).fallback().plain()).equals("x"),
        "nothing after a marker changes it");
  }

  private void checkExtract(String page) {
    selector
        .extract(page)
        .ifPresent(cut -> require(cut.startsWith("<"), "an extract starts with its tag"));
  }

  private static void checkHygiene(String clean, String page) {
    Document before = Jsoup.parse(page);
    Document after = Jsoup.parse(clean);
    String noindex = "meta[name=robots][content~=(?i)(^|,)\\s*(noindex|none)\\s*(,|$)]";
    for (String kept : List.of(noindex, "link[rel=canonical]")) {
      boolean lost = !before.select(kept).isEmpty() && after.select(kept).isEmpty();
      boolean otherKept = kept.startsWith("link") && !after.select("link[rel]").isEmpty();
      require(!lost || otherKept, "hygiene keeps " + kept);
    }
    require(
        after.select("script").size() <= before.select("script").size(), "hygiene makes no script");
  }
}
