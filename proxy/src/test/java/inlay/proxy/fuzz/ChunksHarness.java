package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import inlay.blocks.page.BodyScan;
import inlay.blocks.page.Markers;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Rewrites;
import inlay.blocks.page.ScannedPart;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Selector;
import inlay.blocks.page.Streaming;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jsoup.Jsoup;

/** An HTML page as it streams, against the scan of the whole page and against jsoup. */
final class ChunksHarness implements Harness {
  private static final String MARKER = "<live-block name=last />";
  private static final Scanner.Head HEAD =
      new Scanner.Head("text/html", true, true, "https://" + Message.HOST);
  private static final Scanner.Head WITHOUT_ESI = new Scanner.Head("text/html", true, false, "");

  /** Only a tree tells what these do to later tags, and the tokenizer builds none. */
  private static final Pattern NEEDS_A_TREE =
      Pattern.compile("(?i)<(svg|math|select|frameset|template|noscript|col)");

  /** A stream has it before the first end of the body, and a whole page before the last. */
  private static final Pattern STREAM_SCRIPT =
      Pattern.compile("<script src=\"/_inlay/stream.js\" defer[^>]*></script>");

  private final Markers markers = new Markers(Map.of("a", List.of("n"), "last", List.of()));
  private final Scanner marking = new Scanner(markers, Map.of(), Rewrites.NONE);

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        "<head><meta charset=sjis><link rel=canonical></head><live-block name=a n=\202\240>b</live-block ></body>",
        "<script><!--<script></script>--></script><title></TITLE/><!--a--!><!--><?a></ a><![CDATA[>",
        "<p a='>' b=\"'\" c=d/ =e f = g><xmp></xmp ><script type=speculationrules></script><plaintext>",
        "<aside><div class=w><p>a<live-block name='a'/></div></aside><ul><li class=w>b<li></ul>",
        "<table><b class=w><td>a</b></table><noscript><i class=w></noscript><svg><style/><desc>",
        "<esi:remove>a</esi:remove><!--esi <esi:include src='/a'/>--><esi:comment text='>'/>");
  }

  @Override
  public void check(byte[] input) {
    String page = Harness.text(input);
    // A robots tag that has been sent cannot be merged with a later one.
    boolean hygiene = !Pattern.compile("(?i)robots|&").matcher(page).find();
    var scanner =
        new Scanner(
            markers,
            Map.of("s", new Selector(".w")),
            new Rewrites("<i>é</i>", "<u></u>", hygiene),
            new Streaming(Set.of("a"), ref -> "signature"));
    String whole = scanned(scanner, List.of(), input);
    for (int longest : new int[] {2, 40}) {
      require(
          scanned(scanner, Harness.chunks(input, longest), new byte[0]).equals(whole),
          "any chunks give what the whole page gives");
    }
    checkLimit(input);
    if (!NEEDS_A_TREE.matcher(page).find()) {
      checkTags(page);
    }
  }

  private void checkLimit(byte[] input) {
    BodyScan scan = marking.start(HEAD, 32);
    var sent = new StringBuilder();
    for (byte[] chunk : Harness.chunks(input, 16)) {
      sent.append(Templates.withFallbacks(scan.feed(chunk).toTemplate()));
      require(scan.retained() <= 32, "a scan keeps no more than its limit");
    }
    sent.append(Templates.withFallbacks(scan.finish(new byte[0]).toTemplate()));
    require(
        Templates.isCutFrom(sent.toString(), Harness.text(input)),
        "past its limit a scan adds nothing");
  }

  private void checkTags(String page) {
    String marked = page.replaceAll("(?i)live-block", "span") + MARKER;
    require(
        marking.scan(WITHOUT_ESI, Harness.bytes(marked)).isPresent()
            == !Jsoup.parse(marked).select("live-block[name=last]").isEmpty(),
        "a marker counts where jsoup finds an element");
  }

  private static String scanned(Scanner scanner, List<byte[]> chunks, byte[] last) {
    BodyScan scan = scanner.start(HEAD, Integer.MAX_VALUE);
    var page = new StringBuilder();
    chunks.forEach(chunk -> show(scan.feed(chunk), page));
    show(scan.finish(last), page);
    return STREAM_SCRIPT.matcher(page).replaceAll("");
  }

  private static void show(ScannedPart part, StringBuilder page) {
    page.append(Harness.text(part.literals().get(0)));
    for (int i = 0; i < part.placeholders().size(); i++) {
      Placeholder hole = part.placeholders().get(i);
      page.append('[')
          .append(hole.ref().key())
          .append('|')
          .append(Harness.text(hole.fallback().plain()));
      page.append(']').append(Harness.text(part.literals().get(i + 1)));
    }
  }
}
