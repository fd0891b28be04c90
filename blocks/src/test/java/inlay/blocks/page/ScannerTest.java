package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScannerTest {
  private static final Markers MARKERS = new Markers(Map.of("a", List.of("n")));

  /** The page with each placeholder shown as {@code [key|fallback]}. */
  private static String scan(Scanner scanner, String html) {
    Template template =
        scanner
            .scan(
                new Scanner.Head("text/html; charset=utf-8", true, false, "http://h"),
                html.getBytes(UTF_8))
            .orElse(null);
    if (template == null) {
      return html;
    }
    var shown = new StringBuilder(text(template.literals().get(0)));
    for (int i = 0; i < template.placeholders().size(); i++) {
      Placeholder placeholder = template.placeholders().get(i);
      shown
          .append('[')
          .append(placeholder.ref().key())
          .append('|')
          .append(text(placeholder.fallback()))
          .append(']')
          .append(text(template.literals().get(i + 1)));
    }
    return shown.toString();
  }

  private static String text(Piece piece) {
    return new String(piece.plain(), UTF_8);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      value = {
        "<p>é<live-block name=a><div>x</div></live-block>z => <p>é[a:|<div>x</div>]z",
        "<live-block name=a n='1 é'/>y<live-block name=a>x</live-block> => [a:n=1+%C3%A9|]y[a:|x]",
        "<live-block name=a>never closed => [a:|]never closed",
        "<live-block name=a>1<live-block name=a>2</live-block>3 => [a:|12]3",
        "<table><live-block name=a><tr><td>x</td></tr></live-block></table> => <table>[a:|<tr><td>x</td></tr>]</table>",
        "<select><live-block name=a><option>x</option></live-block></select> => <select>[a:|<option>x</option>]</select>",
        "<head><live-block name=a></live-block></head> => <head>[a:|]</head>",
        "<live-block name=a n='&#1;'>x</live-block> => x",
        "<title><live-block name=a></live-block></title> => <title><live-block name=a></live-block></title>"
      })
  void aPlaceholderEndsAtTheNextEndTagInTheSource(String html, String expected) {
    assertThat(scan(new Scanner(MARKERS, Map.of(), Rewrites.NONE), html)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      value = {
        "<div class=w>1<div>2</div></div><div class=w>3</div> => [a:|<div class=w>1<div>2</div></div>]<div class=w>3</div>",
        "<ul><li class=w>1<li>2</ul> => <ul>[a:|<li class=w>1]<li>2</ul>",
        "<div><p class=w>1</div>2 => <div>[a:|<p class=w>1]</div>2",
        "<img class=w src=x>after => [a:|<img class=w src=x>]after",
        "<p class=w><live-block name=a n=1>x</live-block></p> => [a:|<p class=w>x</p>]",
        "<noscript><p class=w>1</p></noscript><p class=w>2</p> => <noscript><p class=w>1</p></noscript>[a:|<p class=w>2</p>]",
        "<head><noscript><img class=w></noscript></head><i class=w>2</i> => <head><noscript><img class=w></noscript></head>[a:|<i class=w>2</i>]",
        "<p class=w>1<noscript><div></p></noscript></p>2 => [a:|<p class=w>1<noscript><div></p></noscript></p>]2",
        "<template><p class=w>1</p></template><p class=w>2</p> => <template><p class=w>1</p></template>[a:|<p class=w>2</p>]",
        "<b class=w>1<p>2</b>3</p>4 => [a:|<b class=w>1]<p>2</b>3</p>4",
        "<p><b class=w>1</p><p>2</b>3</p> => <p>[a:|<b class=w>1]</p><p>2</b>3</p>",
        "<b class=w>1<i>2</b>3</i>4 => [a:|<b class=w>1<i>2</b>]3</i>4",
        "<i><b class=w>1</i>2</b>3 => <i>[a:|<b class=w>1]</i>2</b>3",
        "<b>1<p class=w>2</b>3</p>4 => <b>1[a:|<p class=w>2</b>3</p>]4",
        "<a class=w>1<a>2</a>3 => [a:|<a class=w>1]<a>2</a>3",
        "<body><div class=w>1</body></html> => <body>[a:|<div class=w>1]</body></html>",
        "<p class=größe>x</p> => [a:|<p class=größe>x</p>]"
      })
  void aSelectorMarksItsFirstMatch(String html, String expected) {
    assertThat(
            scan(
                new Scanner(MARKERS, Map.of("a", new Selector(".w, .größe")), Rewrites.NONE), html))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      value = {
        "<p><script type=speculationrules>{}</script> => <p>[view]<script type=speculationrules>{}</script>",
        "<script></script><SCRIPT id=a TYPE=' SpeculationRules '></SCRIPT> => <script></script>[view]<SCRIPT id=a TYPE=' SpeculationRules '></SCRIPT>",
        "<script type=speculationrules></script><script type=speculationrules> => [view]<script type=speculationrules></script><script type=speculationrules>",
        "<!-- <script type=speculationrules> --> => <!-- <script type=speculationrules> -->",
        "<script id=speculationrules></script> => <script id=speculationrules></script>"
      })
  void theSpeculationSnippetGoesBeforeTheFirstRules(String html, String expected) {
    assertThat(scan(new Scanner(MARKERS, Map.of(), new Rewrites("", "[view]", false)), html))
        .isEqualTo(expected);
  }

  @Test
  void aPageWithNoSpeculationRulesIsNotScannedForThem() {
    var scanner = new Scanner(MARKERS, Map.of(), new Rewrites("", "[view]", false));
    byte[] page = "<script>let a</script><p>On speculationrules</p><script".getBytes(UTF_8);
    assertThat(scanner.mayChange(new Scanner.Head("text/html", true, false, ""), page)).isFalse();
  }

  @Test
  void theSnippetGoesAtTheTopOfTheHeadButAfterTheCharset() {
    var scanner = new Scanner(MARKERS, Map.of(), new Rewrites("<script></script>", "", false));
    assertThat(scan(scanner, "<html><head><title>t</title>"))
        .isEqualTo("<html><head><script></script><title>t</title>");
    assertThat(scan(scanner, "<head><meta charset=utf-8><title>"))
        .isEqualTo("<head><meta charset=utf-8><script></script><title>");
    assertThat(scan(scanner, "\uFEFF<!doctype html><html><head><title>t</title>"))
        .isEqualTo("\uFEFF<!doctype html><html><head><script></script><title>t</title>");
    assertThat(scan(scanner, "<p>part of a page</p>")).isEqualTo("<p>part of a page</p>");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      value = {
        "<link rel=canonical href=/a> é <LINK REL=Canonical href=/b>. => <link rel=canonical href=/a> é .",
        "<meta name=robots content='index, max-image-preview:large'> <meta NAME=ROBOTS content=NOINDEX>. => ` <meta NAME=ROBOTS content=NOINDEX>.`",
        "<meta name=robots content=noindex><meta name=robots content=nofollow> => <meta name=\"robots\" content=\"noindex, nofollow\" />",
        "<meta name=robots content=max-snippet:-1><meta name=robots content=max-snippet:20> => <meta name=robots content=max-snippet:20>",
        "<meta name=robots content=none><meta name=robots content=noindex><meta name=googlebot content=x> => <meta name=robots content=none><meta name=googlebot content=x>",
        "<link rel=canonical href=/a><script>'<link rel=canonical>'</script> => <link rel=canonical href=/a><script>'<link rel=canonical>'</script>"
      })
  void hygieneLeavesOneCanonicalLinkAndTheStrictestRobotsTag(String html, String expected) {
    assertThat(scan(new Scanner(MARKERS, Map.of(), new Rewrites("", "", true)), html))
        .isEqualTo(expected);
  }

  @Test
  void aPageWithNoMarkersIsStillReadForSelectorsAndRewrites() {
    var head = new Scanner.Head("text/html", true, false, "", Scanner.HasMarkers.NO, "");
    var markers = new Markers(Map.of("a", List.of()));
    assertThat(new Scanner(markers, Map.of(), Rewrites.NONE).mayChange(head)).isFalse();
    assertThat(new Scanner(markers, Map.of("a", new Selector("p")), Rewrites.NONE).mayChange(head))
        .isTrue();
    assertThat(new Scanner(markers, Map.of(), new Rewrites("", "", true)).mayChange(head)).isTrue();
  }
}
