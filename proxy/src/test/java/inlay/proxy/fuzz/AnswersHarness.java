package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import inlay.blocks.page.Markers;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Rewrites;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import inlay.proxy.cache.PackedPages;
import inlay.proxy.cache.Region;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.fetch.RegionsHeaders;
import inlay.proxy.http.Headers;
import inlay.proxy.members.Session;
import inlay.proxy.members.SessionAnswers;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;

/** The origin's JSON: what it says of a session, and a line of Inlay-Regions before its page. */
final class AnswersHarness implements Harness {
  private static final Scanner.Head HEAD = new Scanner.Head("text/html", true, true, "");

  private final Scanner scanner =
      new Scanner(new Markers(Map.of("a", List.of())), Map.of(), Rewrites.NONE);
  private final SessionAnswers answers = new SessionAnswers();
  private final Session session =
      Session.of(Message.request("/", Headers.of("Cookie", "session=1")), RequestsHarness.ENDPOINT);

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        """
        {"crc":CRC,"subject":"post-1","regions":[\
        {"from":3,"to":9,"id":"a","effects":"","every":60,"tags":"b \\u00e9"},\
        {"from":9,"to":50,"id":"c","effects":"d","every":0,"tags":""}]}
        <p>latest<live-block name=a>b</live-block><p>more stories<esi:remove>c</esi:remove>""",
        """
        {"max-age":60,"group":"gold","member":7,"name":"A","values":{"nonce":"0123456789"},"except":["post-1"]}""",
        "{\"max-age\":99999,\"group\":null}");
  }

  @Override
  public void check(byte[] input) {
    Harness.unlessRefused(() -> answers.read(input, "session=1", session))
        .ifPresent(AnswersHarness::checkKept);
    require(
        Harness.unlessRefused(() -> answers.read(input, "session=2", session)).isEmpty(),
        "an answer about another session is refused");
    String[] parts = Harness.text(input).split("\n", 2);
    byte[] body = Harness.bytes(parts[parts.length - 1]);
    // The checksum would otherwise keep every changed page from the scanner.
    var crc = new CRC32();
    crc.update(body);
    RegionsHeaders.apply(
            parts[0].replace("CRC", "" + crc.getValue()),
            body,
            boundaries -> stored(body, boundaries))
        .ifPresent(page -> checkRegions(page, stored(body, List.of())));
  }

  private static void checkKept(SessionAnswers.Kept kept) {
    require(kept.lifetimeMillis() <= 3_600_000, "no answer counts for over an hour");
    require(kept.group().orElse("none").matches("[!-~]+"), "a group is safe in a header and a key");
    require(kept.values().stream().allMatch(value -> value.length() >= 8), "no value is short");
  }

  private static void checkRegions(StoredResponse page, StoredResponse undivided) {
    require(
        Templates.withFallbacks(page.template())
            .equals(Templates.withFallbacks(undivided.template())),
        "regions change no byte of a page");
    List<Region> regions = page.regions().list();
    require(
        regions.isEmpty() || page.template().split().size() == 2 * regions.size() + 1,
        "each region has its two boundaries");
    require(page.tags().containsAll(undivided.tags()), "a page keeps its own tags");
    for (Region region : regions) {
      require(page.tags().containsAll(region.tags()), "and has those of its regions");
      require(region.expiresAt() > page.freshness().fetchedAt(), "no region is born expired");
    }
    require(
        PackedPages.repack(PackedPages.pack(page, false)).isPresent(), "other nodes can read it");
  }

  private StoredResponse stored(byte[] body, List<Integer> boundaries) {
    return new StoredResponse(
        200,
        Headers.NONE,
        new Variant(List.of(), Headers.NONE),
        scanner.scan(HEAD, body, boundaries).orElseGet(() -> Template.of(Piece.deflate(body))),
        new Freshness(1, 2, 3, 4, 5, true),
        List.of("post-1"));
  }
}
