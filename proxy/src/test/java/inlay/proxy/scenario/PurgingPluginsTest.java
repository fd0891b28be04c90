package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Wire;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** What plugins for Varnish and nginx send, over the wire and without a token. */
class PurgingPluginsTest extends PurgingScenario {
  private static final String ALLOW = "purge: { allow: [127.0.0.1] }";
  private static final List<String> PAGES =
      List.of("/", "/a-b/", "/a-b/?p=2", "/a-b/feed/", "/post-sitemap.xml");

  /** A request and its headers, then the pages that it must purge, and no others. */
  private static final String CASES =
      """
      PURGE /a-b/ ; X-Purge-Method: default => /a-b/ /a-b/?p=2
      PURGE /a-b/.* ; X-Purge-Method: regex => /a-b/ /a-b/?p=2 /a-b/feed/
      PURGE /.* ; X-Purge-Method: regex => all
      PURGE /* => all
      PURGE / ; X-Purge-Method: tags ; X-Cache-Tags-Pattern: home|p-1 => / /a-b/ /a-b/?p=2
      PURGE /a-b/?p=2 => /a-b/?p=2
      PURGE /.* => all
      PURGE /([a-z0-9_\\-]*?)sitemap([a-z0-9_\\-]*)?\\.xml => /post-sitemap.xml
      GET /purge/a-b/?p=2 => /a-b/?p=2
      PURGE /purgeall => all
      PURGE ^/a\\-b/?(\\?.*)?$ => /a-b/ /a-b/?p=2
      PURGE ^/?(\\?.*)?$ => /
      PURGE . => all
      BAN / ; Purge-Cache-Tags: p-12|home => / /a-b/feed/
      BAN / ; Cache-Tags: p-12 => /a-b/feed/
      BAN / ; X-Cache-Tags: (^|,)(p\\-1)(,|$) ; X-Host: .* ; X-Url: .* => /a-b/ /a-b/?p=2
      BAN / ; X-Url: feed/$ ; X-Host: ^(news.example)$ => /a-b/feed/
      PURGEKEYS / ; xkey-purge: home p-12 => / /a-b/feed/
      PURGEKEYS / ; xkey-softpurge: home => /
      """;

  @TestFactory
  Stream<DynamicTest> eachPluginPurgesWhatItMeansTo() {
    start(ALLOW, "trusted-proxies: [127.0.0.1]");
    publish("/", "xkey: home");
    publish("/a-b/", "X-Cache-Tags: p-1,pt-post");
    publish("/a-b/feed/", "Cache-Tags: p-12");
    publish("/post-sitemap.xml");
    return CASES
        .lines()
        .map(line -> line.split(" => "))
        .map(parts -> DynamicTest.dynamicTest(parts[0], () -> check(parts[0], parts[1])));
  }

  private void check(String request, String purged) {
    inlay.purge("{'all':true}");
    PAGES.forEach(page -> assertThat(version(read(page))).isPositive());
    PAGES.stream().filter(page -> !page.contains("?")).forEach(this::edit);

    List<String> lines = List.of(request.split(" ; "));
    String[] start = lines.get(0).split(" ");
    Answer answer =
        inlay.send(start[0], start[1], null, lines.stream().skip(1).toArray(String[]::new));
    assertThat(answer.status()).as(answer.text()).isEqualTo(200);

    List<String> expected = purged.equals("all") ? PAGES : List.of(purged.split(" "));
    if (request.contains("softpurge")) {
      eventually().until(() -> expected.stream().allMatch(this::isCurrent));
    }
    assertThat(PAGES.stream().filter(this::isCurrent)).containsExactlyElementsOf(expected);
  }

  private boolean isCurrent(String page) {
    return version(read(page)) == current(page.split("\\?")[0]);
  }

  /** Readers use https and a port, which the plugins leave out. */
  private Answer read(String page) {
    return inlay.get(page, "Host: news.example:8443", "X-Forwarded-Proto: https");
  }

  @Test
  void aSenderThatReadsUntilTheConnectionClosesGetsItsAnswer() {
    start(ALLOW);
    try (Wire wire = inlay.connect().request("PURGE", "/a", null, "Connection: close")) {
      assertThat(new String(wire.rest(), ISO_8859_1)).startsWith("HTTP/1.1 200");
    }
  }

  @Test
  void aPurgeWhoseSenderHangsUpStillHappens() {
    start(ALLOW);
    publish("/a");
    inlay.get("/a");
    edit("/a");
    inlay.connect().request("PURGE", "/a", null).close();
    awaitVersion(inlay, "/a", 2);
  }

  @Test
  void aVisitorBehindAnAllowedAddressCannotPurge() {
    start(ALLOW);
    assertThat(inlay.send("PURGE", "/.*", null, "X-Forwarded-For: 203.0.113.9").status())
        .isEqualTo(401);
  }

  @Test
  void aBadPatternIsExplainedToItsSender() {
    start(ALLOW);
    Answer answer = inlay.send("PURGE", "^/a(", null);
    assertThat(answer.status()).isEqualTo(400);
    assertThat(answer.text()).contains("pattern is not valid");
  }
}
