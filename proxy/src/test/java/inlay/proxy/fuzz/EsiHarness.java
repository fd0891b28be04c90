package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;
import static inlay.proxy.fuzz.Templates.fill;
import static inlay.proxy.fuzz.Templates.isCutFrom;
import static inlay.proxy.fuzz.Templates.scan;

import inlay.blocks.page.Markers;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Rewrites;
import inlay.blocks.page.Scanner;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A page with ESI: as it is, and as the text within markup whose meaning is known. */
final class EsiHarness implements Harness {
  private final Scanner scanner = new Scanner(new Markers(Map.of()), Map.of(), Rewrites.NONE);

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        "a<esi:include src=\"/a?b=1&amp;c\" alt='/b' onerror=\"continue\"/>b",
        "<esi:remove><a href=/a>a</a></esi:remove><!--esi <esi:include src=/a></esi:include> -->",
        "<script>'<esi:comment text=\"a > b\"/>'</script><!--esi<!--esi-->-->",
        "/list?a=1&copy=2&b=<c>");
  }

  @Override
  public void check(byte[] input) {
    String text = Harness.text(input);
    scan(scanner, text, true)
        .ifPresent(
            template -> {
              require(text.contains("esi"), "a page without ESI is left alone");
              require(isCutFrom(fill(template, hole -> ""), text), "ESI only takes bytes out");
              for (Placeholder hole : template.placeholders()) {
                require(
                    hole.isInclude()
                        && Set.of("src", "alt", "onerror")
                            .containsAll(hole.ref().params().keySet()),
                    "an include has only its own attributes");
              }
            });
    if (!text.contains("</esi:remove")) {
      expect("a<esi:remove>" + text + "</esi:remove>b", "ab");
    }
    if (!text.contains("esi") && !(text + "--").contains("-->")) {
      expect("a<!--esi " + text + "<esi:include src='/i'/>-->b", "a " + text + "[/i]b");
    }
    String quotable = text.replace("\"", "");
    if (quotable.length() < 4000) {
      expect("a<esi:comment text=\"" + quotable + "\"/>b", "ab");
      String src = "/" + quotable.replaceAll("[^!-~]", "");
      String escaped = src.replace("&", "&amp;");
      if (escaped.length() < 8000) {
        expect("a<esi:include src=\"" + escaped + "\"/>b", "a[" + src + "]b");
      }
    }
  }

  private void expect(String page, String wanted) {
    String made =
        fill(
            scan(scanner, page, true).orElseThrow(),
            hole -> "[" + hole.ref().params().get("src") + "]");
    require(made.equals(wanted), "well-formed ESI means what it says");
  }
}
