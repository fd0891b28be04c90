package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BodyScanTest {
  private static final Markers MARKERS = new Markers(Map.of("a", List.of("n")));
  private static final Scanner PLAIN = new Scanner(MARKERS, Map.of(), Rewrites.NONE);
  private static final Scanner.Head HEAD = new Scanner.Head("text/html", true, true, "http://h");
  private static final int LIMIT = 8 << 20;

  /** Bits of markup that change what the text after them means. */
  private static final List<String> CONTEXTS =
      parts(
          """
          <!--|-->|--!>|<!-->|<!--->|<!doctype html>|<?x |</ |<![CDATA[|]]>|>|<|-|"|'|=| |text|é|\
          <script>|</script>|</SCRIPT |<script |<style>|</style>|<textarea>|</textarea>|\
          <xmp>|</xmp>|<iframe>|</iframe>|<p title="|<p title='|<p title=|<p |<div>|</div>|\
          <svg><style/><![CDATA[<p>]]></svg>""");

  private static final List<String> PLACEHOLDERS =
      parts(
          """
          <live-block name=a>|<LIVE-BLOCK n='é' name="a">|<live-block name=a />|</live-block>|\
          </LIVE-BLOCK\t>|<live-block name=b>|<esi:include src="/a?b&amp;c"/>|</esi:include>|\
          <esi:remove>|</esi:remove>|<!--esi|<esi:comment text='>'/>|<esi:include |<head>|</head>|\
          <meta charset=utf-8>|<link rel=canonical>|<noscript>|</noscript>|<title>|</title>|\
          <aside>|</aside>|<div class=w>|<p class=w>|</p>|<img class=w>|<ul><li class=w>|</ul>""");

  private static List<String> parts(String list) {
    return List.of(list.split("\\|", -1));
  }

  private static Scanner selecting(String css) {
    return new Scanner(MARKERS, Map.of("s", new Selector(css)), Rewrites.NONE);
  }

  /** The text, with each placeholder shown as {@code [key|fallback]}. */
  private static String shown(ScannedPart part) {
    return new String(bytesShown(part).getBytes(ISO_8859_1), UTF_8);
  }

  private static String bytesShown(ScannedPart part) {
    var shown = new StringBuilder(Markup.ofBytes(part.literals().get(0)));
    for (int i = 0; i < part.placeholders().size(); i++) {
      Placeholder hole = part.placeholders().get(i);
      shown
          .append("[%s|%s]".formatted(hole.ref().key(), Markup.ofBytes(hole.fallback().plain())))
          .append(Markup.ofBytes(part.literals().get(i + 1)));
    }
    return shown.toString();
  }

  private static String feed(BodyScan scan, String chunk) {
    return shown(scan.feed(chunk.getBytes(UTF_8)));
  }

  private static String pick(Random random, List<String> parts) {
    return parts.get(random.nextInt(parts.size()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"#none", ".w", "aside > div, aside .w", "div:last-child", "div + p"})
  void anyChunkingGivesWhatTheWholePageGives(String css) {
    var scanner =
        new Scanner(MARKERS, Map.of("s", new Selector(css)), new Rewrites("<i>é</i>", "", true));
    var random = new Random(css.hashCode());
    int placeholders = 0;
    for (int round = 0; round < 3000; round++) {
      var page = new StringBuilder(round % 50 == 0 ? "<head>" + "x".repeat(4070) : "");
      for (int left = random.nextInt(30); left > 0; left--) {
        page.append(pick(random, random.nextInt(3) == 0 ? CONTEXTS : PLACEHOLDERS));
      }
      byte[] body = page.toString().getBytes(UTF_8);
      ScannedPart whole = scanner.start(HEAD, LIMIT).finish(body);
      placeholders += whole.placeholders().size();

      BodyScan scan = scanner.start(HEAD, LIMIT);
      var streamed = new StringBuilder();
      int longest = 1 + random.nextInt(60);
      for (int at = 0, next; at < body.length; at = next) {
        next = Math.min(body.length, at + random.nextInt(longest + 1));
        streamed.append(bytesShown(scan.feed(Arrays.copyOfRange(body, at, next))));
      }
      streamed.append(bytesShown(scan.finish(new byte[0])));
      assertThat(streamed.toString()).as("%s", page).isEqualTo(bytesShown(whole));
    }
    assertThat(placeholders).isGreaterThan(2000);
  }

  @Test
  void markersCountWhereJsoupFindsElements() {
    var random = new Random(1);
    int found = 0;
    for (int round = 0; round < 5000; round++) {
      var page = new StringBuilder("<body>");
      for (int n = random.nextInt(16); n > 0; n--) {
        page.append(pick(random, CONTEXTS));
        page.append(random.nextInt(3) == 0 ? "<live-block name=a n=" + n + " />" : "");
      }
      List<String> expected =
          Jsoup.parse(page.toString()).select("live-block[name=a]").eachAttr("n");
      var head = new Scanner.Head("text/html", true, false, "");
      assertThat(PLAIN.start(head, LIMIT).finish(page.toString().getBytes(UTF_8)).placeholders())
          .as("%s", page)
          .map(hole -> hole.ref().params().get("n"))
          .isEqualTo(expected);
      found += expected.size();
    }
    assertThat(found).isGreaterThan(2000);
  }

  @Test
  void onlyAnUnfinishedTagOrMarkerIsHeldBack() {
    BodyScan scan = PLAIN.start(HEAD, LIMIT);
    assertThat(feed(scan, "<title>t</title><p>shell<li")).isEqualTo("<title>t</title><p>shell");
    assertThat(feed(scan, "ve-block name=a>old")).isEmpty();
    assertThat(feed(scan, "</live-block>1<esi:remove>2")).isEqualTo("[a:|old]1");
    assertThat(feed(scan, "</esi:remove><script>3")).isEqualTo("<script>3");
    assertThat(scan.retained()).isZero();
  }

  @Test
  void aSelectorHoldsOnlyTheElementsThatMayMatch() {
    BodyScan scan = selecting("aside > div.w").start(HEAD, LIMIT);
    assertThat(feed(scan, "<div>1</div><div class=w>2")).isEqualTo("<div>1</div>");
    assertThat(feed(scan, "</div><aside>")).isEqualTo("<div class=w>2</div><aside>");
    assertThat(feed(scan, "<div class='x w'><div>3</div>")).isEmpty();
    assertThat(feed(scan, "</div>")).isEqualTo("[s:|<div class='x w'><div>3</div></div>]");
    assertThat(feed(scan, "<div class=w>4")).isEqualTo("<div class=w>4");
    assertThat(scan.retained()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "p:not(.x, .y > i)",
        "i, div  >  p[title='a, b > c']",
        "div :first-child",
        "[title~=^a,.(b|c)]",
        "div>P#a\\:b",
        "*|p",
        "p:contains(1)"
      })
  void noFormOfSelectorLosesItsMatch(String css) {
    BodyScan scan = selecting(css).start(HEAD, LIMIT);
    String page = "<div><p id=a:b title='a, b > c'>1</p></div>";
    assertThat(feed(scan, page) + shown(scan.finish(new byte[0])))
        .isEqualTo("<div>[s:|<p id=a:b title='a, b > c'>1</p>]</div>");
  }

  @Test
  void aRobotsTagAfterTheHeadWasSentStaysOnlyIfItAddsARestriction() {
    BodyScan scan = new Scanner(MARKERS, Map.of(), new Rewrites("", "", true)).start(HEAD, LIMIT);
    assertThat(feed(scan, "<head><meta name=robots content=all>")).isEqualTo("<head>");
    assertThat(feed(scan, "<meta name=robots content=nofollow></head>"))
        .isEqualTo("<meta name=robots content=nofollow></head>");
    assertThat(feed(scan, "<meta name=robots content=nofollow>")).isEmpty();
    assertThat(feed(scan, "<meta name=robots content=noindex>")).contains("noindex");
  }

  @Test
  void pastItsLimitTheRestPassesUnchanged() {
    BodyScan scan = PLAIN.start(HEAD, 100);
    String filler = "x".repeat(1000);
    assertThat(feed(scan, filler + "<esi:remove>")).isEqualTo(filler);
    assertThat(feed(scan, filler)).isEqualTo("<esi:remove>" + filler);
    assertThat(feed(scan, "<live-block name=a />")).isEqualTo("<live-block name=a />");
    assertThat(scan.retained()).isZero();
  }

  @ParameterizedTest
  @Timeout(30)
  @ValueSource(
      strings = {"<live-block name=a>", "<esi:remove>", "<!--esi ", "<p a='", "<b>", "<svg>"})
  void markupThatNeverEndsTakesLinearTime(String opening) {
    BodyScan scan = PLAIN.start(HEAD, LIMIT);
    List<ScannedPart> parts = new ArrayList<>();
    for (int i = 0; i < 100_000; i++) {
      parts.add(scan.feed((opening + "text</i>").getBytes(UTF_8)));
    }
    parts.add(scan.finish(new byte[0]));
    assertThat(parts.stream().map(BodyScanTest::bytesShown).collect(Collectors.joining()))
        .endsWith("text</i>")
        .hasSizeGreaterThan(800_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      value = {
        "<![CDATA[<esi:include src='/a'/>]]><esi:comment/>. => <![CDATA[<esi:include src='/a'/>]]>.",
        "<!-- <esi:include src='/a'/> --><esi:comment/>. => <!-- <esi:include src='/a'/> -->.",
        "<!-- <!--esi x --><!--esi y--> => <!-- <!--esi x --> y",
        "<esi:include src='/e?a=1&para'/> => [esi:include:src=%2Fe%3Fa%3D1%26para|]",
        "<esi:include src='&amp;lt;&lt;&#65;'/> => [esi:include:src=%26lt%3B%3C%26%2365%3B|]"
      })
  void esiIsReadAsVarnishReadsIt(String body, String expected) {
    var head = new Scanner.Head("text/xml", false, true, "");
    assertThat(shown(PLAIN.start(head, LIMIT).finish(body.getBytes(UTF_8)))).isEqualTo(expected);
  }
}
