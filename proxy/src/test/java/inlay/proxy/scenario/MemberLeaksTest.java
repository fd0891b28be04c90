package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.html;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.page.Piece;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.RawOrigin;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One test for each kind of fault that other caches of signed-in pages have had. */
class MemberLeaksTest extends MemberScenario {
  /** LiteSpeed Cache, CVE-2024-28000: a client could ask to be taken for a role. */
  @Test
  void noHeaderOfAClientsChoosesAGroupOrReachesTheOrigin() throws Exception {
    startForMembers();
    share("/story");
    String proof = signature("member:session=dee");
    for (String cookie : List.of("Cookie: _ga=1", cookie("dee"), cookie("nobody"))) {
      for (String path : List.of("/story", "/story?preview=1")) {
        Answer answer =
            inlay.get(
                path,
                cookie,
                "Inlay-Group: gold",
                "Inlay_Group: gold",
                "Inlay.Member: " + proof,
                "Inlay-Member: forged");
        assertThat(answer.text()).doesNotContain("gold");
        assertThat(origin.last("/story").headers().toString())
            .doesNotContain("gold", "forged", "Inlay.Member");
      }
    }
  }

  /** That fault was in a crawler, which rendered pages as a user who had not asked for them. */
  @Test
  void inlayNeverFetchesAGroupsPageByItself() {
    startForMembers();
    share("/story");
    inlay.get("/story");
    for (int i = 0; i < 12; i++) {
      read("ann", "/story");
      inlay.get("/story");
    }
    inlay.purge("{'all':true,'soft':true}");
    origin.awaitFetches("/story", 4);
    inlay.awaitIdleOrigin();
    inlay.admin("POST", "/explain", "{\"url\":\"/story\",\"cookies\":[\"session=ann\"]}");
    assertThat(origin.seen("/story").stream().filter(seen -> seen.headers().has("Inlay-Group")))
        .hasSize(2);
  }

  /** LiteSpeed Cache, CVE-2024-44000: sessions in a log. */
  @Test
  void noLogOrReportHoldsASessionOrAValue() throws Exception {
    startForMembers("access-log: { path: access.log }");
    groups.put("s3cret", "gold");
    share("/story");
    read("s3cret", "/story");
    List<String> reports =
        List.of(
            explain("/story"),
            inlay.admin("GET", "/status.json", null).text(),
            inlay.admin("GET", "/metrics", null).text());
    inlay.restart();
    String log = Files.readString(inlay.file().resolveSibling("access.log"));
    assertThat(log).contains("/story");
    assertThat(reports + log).doesNotContain("s3cret", "Hello", "nonce-of");
  }

  /**
   * Symfony's HttpCache, CVE-2022-24894: a stored Set-Cookie gave one user's session to the next.
   */
  @Test
  void aResponseThatSetsACookieIsNotShared() {
    startForMembers();
    publish("/a", reader -> "a", "Set-Cookie: session=renewed");
    assertNeverShared("/a", reader -> "a");
    assertThat(read("ann", "/a").header("Set-Cookie")).isEqualTo("session=renewed");
  }

  @Test
  void aHeaderOfOneMembersIsNotShared() {
    startForMembers();
    origin.on(
        "/a",
        request ->
            RawOrigin.page(
                own(readerOf(request)),
                headersFor(readerOf(request), "X-Token: " + readerOf(request))));
    assertNeverShared("/a", reader -> "");
    assertThat(explain("/a")).contains("<header X-Token>");
  }

  /** Symfony, CVE-2020-5255: a header that was not in the key shaped the page. */
  @Test
  void aMembersFetchHasTheirSessionAndNothingElseOfTheirs() {
    startForMembers();
    inlay.get(
        "/story",
        "Cookie: _ga=mine; session=ann",
        "X-Original-URL: /mine",
        "Accept: text/mine",
        "Referer: /mine",
        "User-Agent: mine");
    assertThat(origin.last("/story").header("Cookie")).isEqualTo("session=ann");
    assertThat(origin.last("/story").headers().toString() + origin.last("/who").headers())
        .doesNotContain("mine");
  }

  /** Drupal, CVE-2023-5256: an error that held one user's data was cached for others. */
  @ParameterizedTest
  @ValueSource(ints = {302, 403, 404, 500})
  void onlyAWholeSuccessfulPageIsShared(int status) {
    startForMembers();
    origin.on(
        "/a",
        request ->
            RawOrigin.response(
                status,
                html(own(readerOf(request))),
                headersFor(readerOf(request), "Location: /b")));
    assertNeverShared("/a", reader -> "");
  }

  /** Drupal, CVE-2015-3231: what one privileged user saw was cached for others. */
  @Test
  void oneMembersPageIsNotSharedHoweverOftenTheyAskOrSignIn() {
    startForMembers();
    groups.put("ann2", "gold");
    answers.put("ann2", Map.of("member", "id-ann"));
    origin.on(
        "/a",
        request ->
            RawOrigin.page(
                readerOf(request).startsWith("ann") ? "secret" : "public",
                headersFor(readerOf(request).replace("2", ""))));
    List.of("ann", "ann2", "ann", "ann2").forEach(reader -> read(reader, "/a"));
    assertThat(read("bob", "/a").text()).isEqualTo(html("public"));
  }

  @Test
  void twoMembersOfOneNameOrNonceDoNotConfirmEachOther() {
    startForMembers();
    groups.putAll(Map.of("fay", "gold", "gil", "gold"));
    answers.put("bob", Map.of("name", "ann"));
    List.of("fay", "gil")
        .forEach(
            reader -> answers.put(reader, Map.of("values", Map.of("nonce", "same-by-chance"))));
    origin.on("/a", request -> RawOrigin.page("for Ann", headersFor(readerOf(request))));
    origin.on(
        "/b",
        request ->
            RawOrigin.page("<a href='//evil.test/same-by-chance'>", headersFor(readerOf(request))));
    read("ann", "/a");
    assertThat(read("bob", "/a").cacheStatus()).contains("detail=unconfirmed");
    read("fay", "/b");
    read("gil", "/b");
    assertThat(read("cyd", "/b").text()).doesNotContain(nonce("cyd"));
  }

  /** Drupal's missing cache contexts: the page depended on something that was not in its key. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "Cache-Control: public, max-age=600",
        "Inlay-Shared: no-store, reason=\"it reads purchases\""
      })
  void agreementIsNotEnoughWithoutTheOriginsWord(String header) {
    startForMembers();
    origin.on("/a", request -> RawOrigin.page(own(readerOf(request)) + "bought", header));
    assertNeverShared("/a", reader -> "bought");
  }

  @Test
  void aValueThatThePageShouldHoldMustBeFoundInIt() {
    startForMembers();
    publish("/a", reader -> "3 unread", "Inlay-Shared: values=\"greeting inbox\"");
    assertNeverShared("/a", reader -> "3 unread");
    assertThat(explain("/a")).contains("value inbox");
  }

  /** LiteSpeed Cache, CVE-2023-4372: an author's markup was trusted to call up a block. */
  @Test
  void noMarkupInAPageCanAskForAMembersValue() {
    startForMembers("blocks: { odds: { source: pushed } }");
    String marker = "<live-block name=\"inlay:member\" value=\"nonce\">x</live-block>";
    publish("/a", reader -> marker);
    share("/a");
    assertThat(read("cyd", "/a").text()).isEqualTo(html(own("cyd") + marker));
  }

  @Test
  void aCdnMayStoreThePaywallButNoMembersPage() {
    startForMembers(new FakeCdn(FakeCdn.Vendor.FASTLY, clock).yaml());
    share("/story");

    for (String reader : List.of("cyd", "dee")) {
      Answer own = read(reader, "/story");
      assertThat(own.header("Cache-Control")).startsWith("private");
      assertThat(own.header("Surrogate-Control")).startsWith("no-store");
      assertThat(own.header("Surrogate-Key")).isNull();
    }
    assertThat(inlay.get("/story").header("Surrogate-Key")).isNotNull();
  }

  /** Web cache deception: a cache in front kept a member's page under a file's name. */
  @Test
  void aMembersPageLeavesAsPrivateAndNeverAsNotModified() {
    startForMembers();
    publish("/a", reader -> "a", "CDN-Cache-Control: max-age=600", "ETag: \"one\"");
    publish("/a.css", reader -> "a");
    assertNeverShared("/a.css", reader -> "a");
    share("/a");
    Answer hit = read("cyd", "/a");
    assertThat(hit.header("Cache-Control")).isEqualTo("private, no-store");
    assertThat(hit.headers().toString()).doesNotContain("CDN-Cache-Control", "Inlay-", "gold");
    assertThat(inlay.get("/a", cookie("cyd"), "If-None-Match: " + hit.header("ETag")).status())
        .isEqualTo(200);
  }

  /** BREACH: a secret that is compressed together with a page's text shows in its size. */
  @Test
  void aValueIsCompressedApartFromThePageAndIsInNoHotCopy() {
    startForMembers();
    publish("/a", reader -> "guess: nonce-of-cy. ".repeat(40));
    share("/a");
    byte[] alone = Piece.deflate(nonce("cyd").getBytes(UTF_8)).deflated();
    for (int i = 0; i < 200; i++) {
      Answer hit = read("cyd", "/a");
      assertThat(hit.header("Content-Encoding")).isEqualTo("gzip");
      assertThat(hit.raw()).containsSequence(alone);
    }
  }

  /** A cache in front of the origin could keep one session's answer for all. */
  @Test
  void anAnswerAboutAnotherSessionIsRefused() {
    startForMembers();
    share("/story");
    origin.on("/who", request -> answerFor("ann"));
    assertThat(read("nobody", "/story").text()).isEqualTo(html("paywall"));
  }

  @Test
  void anAnswerThatCannotBeUsedMeansABypass() {
    startForMembers();
    share("/story");
    List<Map<String, Object>> wrong =
        List.of(
            Map.of("group", "gold\r\nX: y"),
            Map.of("member", ""),
            Map.of("max-age", "soon"),
            Map.of("values", Map.of("greeting", "a")),
            Map.of("values", Map.of("greeting", "a".repeat(70_000))));
    for (Map<String, Object> answer : wrong) {
      answers.put("cyd", answer);
      clock.advance(Duration.ofSeconds(61));
      int asked = origin.fetches("/who");
      inlay.get("/hello", cookie("cyd"), "Authorization: none");
      assertThat(read("cyd", "/story").cacheStatus()).contains("detail=session");
      assertThat(origin.fetches("/who")).isEqualTo(asked + 1);
    }
  }
}
