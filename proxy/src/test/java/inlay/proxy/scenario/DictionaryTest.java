package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.RegionPage;
import inlay.proxy.testing.TestNode;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The site dictionary, from its first build to its replacement. */
class DictionaryTest extends DictionaryScenario {
  private static final String ODDS = "blocks: { odds: { source: pushed } }";
  private static final String MARKER = "<live-block name=odds>none</live-block>";

  private void push(String html) {
    assertThat(inlay.admin("PUT", "/blocks/odds", html).status()).isEqualTo(200);
  }

  @Test
  void aReaderWithTheDictionaryGetsSmallPagesWithTheirBlocksFilled() {
    sidebar = MARKER;
    readStories(start(ODDS));
    Held dictionary = download(inlay);

    Answer download = inlay.get(dictionary.path());
    assertThat(download.header("Use-As-Dictionary"))
        .isEqualTo("match=\"/*\", match-dest=(\"document\")");
    assertThat(download.header("Cache-Control")).isEqualTo("private, immutable, max-age=604800");
    assertThat(dictionary.toString()).contains(theme).doesNotContain(markup("/0".hashCode(), 1));
    for (String odds : List.of("5/1", "7/2")) {
      push(odds);
      for (String target : List.of("/7", "/new-" + odds)) {
        Answer page = inlay.get(target, dictionary.headers());
        assertThat(dictionary.decode(page)).isEqualTo(html(content(target).replace(MARKER, odds)));
        assertThat(page.raw().length).isLessThan(inlay.get(target, GZIP).raw().length / 4);
        assertThat(offer(page)).isEmpty();
      }
    }

    int spliced = inlay.get("/7", dictionary.headers()).raw().length;
    Answer hot =
        eventually()
            .until(
                () -> inlay.get("/7", dictionary.headers()), page -> page.raw().length < spliced);
    assertThat(dictionary.decode(hot)).isEqualTo(inlay.get("/7").text());
  }

  @Test
  void dczGoesOnlyWhereItIsSafe() {
    origin.on(
        "/strict",
        RawOrigin.page(theme, "Content-Security-Policy: default-src 'none'; img-src 'self'"));
    origin.on(
        "/lenient",
        RawOrigin.page(theme, "Content-Security-Policy: default-src 'none'; connect-src 'self'"));
    origin.on("/a.css", RawOrigin.response(200, theme, "Content-Type: text/css"));
    origin.on("/mine", RawOrigin.response(200, "Hello, Ann", "Cache-Control: private"));
    origin.on(
        "/esi",
        RawOrigin.page(
            theme + "<esi:include src=/mine />", "Surrogate-Control: content=\"ESI/1.0\""));
    readStories(start("trusted-proxies: [127.0.0.1]"));
    Held dictionary = download(inlay);

    Answer page =
        inlay.get(
            "/1", dictionary.headers("Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate"));
    Answer notModified =
        inlay.get("/1", dictionary.headers("If-None-Match: " + page.header("ETag")));
    assertThat(notModified.status()).isEqualTo(304);
    assertThat(dictionary.decode(page)).isEqualTo(html(content("/1")));
    for (Answer answer : List.of(page, notModified)) {
      assertThat(answer.headers().tokens("Vary"))
          .contains("accept-encoding", "available-dictionary");
      assertThat(answer.headers().tokens("Cache-Control")).contains("private");
    }
    assertThat(offer(inlay.get("/1", "If-None-Match: " + page.header("ETag")))).isEmpty();

    String remote = "X-Forwarded-For: 192.0.2.7";
    String available = dictionary.headers()[1];
    assertThat(
            List.of(
                inlay.get("/1", dictionary.headers(remote)),
                inlay.get(
                    "/1",
                    dictionary.headers("Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: no-cors")),
                inlay.get("/1", dictionary.headers("Range: bytes=0-9")),
                inlay.get("/1", "Accept-Encoding: gzip, dcz;q=0", available),
                inlay.get("/1", "Accept-Encoding: *", available),
                inlay.get("/1", new Held("", new byte[9]).headers()),
                inlay.get("/a.css", dictionary.headers()),
                inlay.get("/esi", dictionary.headers())))
        .allSatisfy(answer -> assertThat(answer.header("Content-Encoding")).isNotEqualTo("dcz"));
    assertThat(
            inlay
                .get("/1", dictionary.headers(remote, "X-Forwarded-Proto: https"))
                .header("Content-Encoding"))
        .isEqualTo("dcz");
    assertThat(offer(inlay.get("/lenient"))).contains(dictionary.path());
    assertThat(
            List.of(
                inlay.get("/strict"),
                inlay.get("/a.css"),
                inlay.get("/1", remote),
                inlay.get("/1", "Host: other.example")))
        .allSatisfy(answer -> assertThat(offer(answer)).isEmpty());
    assertThat(inlay.get(dictionary.path(), "Host: other.example").status()).isEqualTo(404);

    inlay.write("origin: " + origin.url() + "\npages: { dictionary: false }");
    assertThat(inlay.node().reload()).isEmpty();
    assertThat(inlay.get("/1", dictionary.headers()).text()).isEqualTo(html(content("/1")));
    assertThat(offer(inlay.get("/1"))).isEmpty();
    assertThat(inlay.get(dictionary.path()).status()).isEqualTo(404);
  }

  @Test
  void onlyTextThatAnyoneCanReadOnManyPagesIsInIt() {
    String unlisted = markup(2, 9);
    String paid = markup(3, 9);
    String intranet = markup(4, 9);
    String list = markup(5, 4).replace("<a", "<li class=\"one-of-the-latest-stories\"><a");
    String menu = markup(6, 9);
    origin.on("/unlisted", RawOrigin.page(theme + unlisted));
    origin.otherwise(
        request -> {
          boolean entitled =
              request.header("User-Agent").contains("Googlebot")
                  || request.header("Cookie") != null
                  || request.header("X-Key") != null;
          return new RegionPage("post", "theme")
              .text(
                  content(request.target())
                      + (entitled ? paid : "")
                      + (request.header("Host").startsWith("intranet") ? intranet : ""))
              .region(list, "list-post")
              .region(menu, "list-page")
              .response("Vary: X-Key");
        });
    start("pages: { search-engines: true }", "cookies: { key: [plan] }");
    for (int i = 0; i < 60; i++) {
      inlay.get("/unlisted?reader=" + i);
      for (String header :
          List.of(
              "User-Agent: Googlebot", "Cookie: plan=gold", "X-Key: 1", "Host: intranet.example")) {
        assertThat(inlay.get("/other-" + i, header).cacheStatus()).contains("stored");
      }
    }
    readStories(inlay);

    assertThat(download(inlay).toString())
        .contains(theme, markup(6, 8), "one-of-the-latest-stories")
        .doesNotContain(markup(2, 1), markup(3, 1), markup(4, 1), markup(5, 1));
  }

  @Test
  void aTakedownWithdrawsADictionaryThatHasTheHeadlineAtOnce() {
    sidebar = "<h3>Mayor charged with taking bribes</h3>";
    readStories(start());
    Held first = download(inlay);
    assertThat(first.toString()).contains("Mayor charged");

    sidebar = "<h3>Harbour bridge to close on Sunday</h3>";
    inlay.purge("{'all': true}");

    assertThat(inlay.get(first.path()).status()).isEqualTo(404);
    assertThat(offer(inlay.get("/0"))).isEmpty();
    assertThat(inlay.snapshot().memory().dictionary()).isZero();
    purgeAndReadAgain(inlay);
    Held second = download(inlay, first);
    assertThat(inlay.snapshot().memory().dictionary()).isEqualTo(second.text().length);
    assertThat(second.toString()).contains(theme).doesNotContain("Mayor", "bribes", "Harbour");
    assertThat(inlay.get(first.path()).status()).isEqualTo(404);

    sidebar = "<h3>Ferry fares go up again in spring</h3>";
    purgeAndReadAgain(inlay);
    assertThat(download(inlay).path())
        .as("other headlines cost no download")
        .isEqualTo(second.path());
  }

  @Test
  void textThatLeavesTheSiteWithNoPurgeLeavesTheDictionary() {
    sidebar = "<h3>Mayor charged with taking bribes</h3>";
    readStories(start());
    Held first = download(inlay);

    sidebar = "";
    clock.advance(Duration.ofDays(2));

    assertThat(inlay.get(first.path()).status()).isEqualTo(404);
    readStories(inlay);
    assertThat(download(inlay, first).toString()).contains(theme).doesNotContain("Mayor");
  }

  @Test
  void nodesShareItAndKeepTheOldOneWhenTheThemeChanges() {
    RedisServer redis = closing(RedisServer.start());
    readStories(start("redis: " + redis.url()));
    Held old = download(inlay);
    String kept = inlay.get("/kept").text();

    theme = markup(6, 60);
    clock.advance(Duration.ofMinutes(1));
    inlay.purge(
        "{'urls': [%s]}"
            .formatted(
                IntStream.range(0, STORIES)
                    .mapToObj(i -> "'/" + i + "'")
                    .collect(Collectors.joining(","))));
    readStories(inlay);
    clock.advance(Duration.ofMinutes(6));
    Held next = download(inlay, old);
    assertThat(next.toString()).contains(theme).doesNotContain(markup(1, 1));
    Answer withOld = inlay.get("/1", old.headers());
    assertThat(old.decode(withOld)).isEqualTo(html(content("/1")));
    assertThat(offer(withOld)).contains(next.path());

    TestNode cold = start("redis: " + redis.url());
    assertThat(cold.get(next.path()).bytes()).isEqualTo(next.text());
    assertThat(old.decode(cold.get("/kept", old.headers()))).isEqualTo(kept);
    assertThat(next.decode(cold.get("/kept", next.headers()))).isEqualTo(kept);
    assertThat(cold.get("/kept", GZIP).text()).isEqualTo(kept);
    assertThat(cold.get("/kept", "Range: bytes=2-8").text()).isEqualTo(kept.substring(2, 9));
    assertThat(origin.fetches("/kept")).isEqualTo(1);

    redis.cli("flushall");
    eventually()
        .until(
            () ->
                inlay.get("/1").status() == 200
                    && redis.cli("keys", "*dictionaries*").contains("dict"));
    assertThat(old.decode(cold.get("/1", old.headers()))).isEqualTo(html(content("/1")));
  }

  @Test
  void aPageOnDiskIsSmallAndIsAMissWithoutItsDictionary() throws Exception {
    theme = markup(1, 400);
    readStories(start());
    download(inlay);
    int gzip = inlay.get("/a", GZIP).raw().length;
    inlay.get("/b");
    Path state = inlay.file().resolveSibling("state");
    eventually()
        .until(
            () ->
                query(
                        state.resolve("pages.db"),
                        "SELECT count(*) FROM pages WHERE length(value) < " + gzip / 5)
                    == 2);

    inlay.restart();
    assertThat(inlay.get("/a", GZIP).text()).isEqualTo(html(content("/a")));
    assertThat(origin.fetches("/a")).isEqualTo(1);

    inlay.restart(
        () ->
            query(
                state.resolve("state.db"),
                "DELETE FROM fields WHERE key = 'tmp:dictionaries' AND field != 'list' RETURNING 1"));
    assertThat(inlay.get("/b", GZIP).text()).isEqualTo(html(content("/b")));
    assertThat(origin.fetches("/b")).isEqualTo(2);
  }

  private static long query(Path database, String sql) {
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database);
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      return row.next() ? row.getLong(1) : 0;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
