package inlay.cli.command;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class ExplainCommandTest extends Scenario {
  private static final String SITE = "http://news.example";

  @Test
  void theManualsExampleIsWhatItPrints() throws IOException {
    start();
    String printed = explain("https://news.example/story/", "--cookie", "seen_banner=1; _ga=GA1.2");

    assertThat(Files.readString(Path.of("../docs/operations.md")))
        .contains("2'\n" + printed + "```");
  }

  @Test
  void aStoredPageShowsItsKeyAgeRuleTagsAndBlocks() {
    origin.on(
        "/a", page("<live-block name=\"weather\"></live-block>", "Surrogate-Key: post-7 home"));
    origin.on("/w", response(200, "sun"));
    start(
        "blocks: { weather: { source: origin, path: /w, slot: 10m } }",
        "pages: { rules: [{ path: /a*, ttl: 1h }] }");
    eventually().until(() -> inlay.get("/a").text().contains("sun"));
    clock.advance(Duration.ofSeconds(90));

    assertThat(explain("/a?utm_source=x#top"))
        .contains(
            "Decision  hit",
            "Key       http://news.example/a, device desktop",
            "Age       1m 30s, fresh for 58m 30s more",
            "Lifetime  1h, from the rule for /a* in pages.rules",
            "Tags      post-7 home")
        .containsPattern("Block +block:weather:.*:\\d+, 1m 30s old");
    assertThat(origin.fetches("/a")).isEqualTo(1);

    assertThat(explain("news.example:80/a", "-H", "User-Agent: Mobile", "--no-fetch"))
        .contains("device phone", "Other key http://news.example/a, device desktop", "not asked");
    inlay.purge("{'tags':['home'],'soft':true}");
    assertThat(explain(SITE + "/a")).contains("Decision  stale", "Purged    softly");
    inlay.purge("{'tags':['home']}");
    assertThat(explain(SITE + "/a")).contains("Decision  miss", "Purged    yes");
  }

  @Test
  void aBlockThatCannotRenderPointsToTheLog() {
    origin.on("/a", page("<live-block name=\"days\" month=\"May\"></live-block>"));
    start("blocks: { days: { source: calendar } }");

    assertThat(explain(SITE + "/a")).contains("days:month=May gave no fragment", "log says why");
  }

  @Test
  void aCacheablePageIsTriedButNotStored() {
    origin.on("/a", page("a", "Cache-Control: max-age=600", "Vary: Accept-Language"));
    start();

    assertThat(explain(SITE + "/a", "-b", "_ga=1", "-H", "Referer: http://elsewhere/"))
        .contains(
            "Decision  miss",
            "Lifetime  10m, from the origin's Cache-Control: max-age=600",
            "Cause     vary-miss: accept-language");
    assertThat(origin.last("/a").headers().toString()).doesNotContain("cookie: _ga", "elsewhere");
    assertThat(inlay.get("/a").isHit()).isFalse();
  }

  @Test
  void aCauseInTheOriginsResponseIsNamedAsAReaderWouldMeetIt() throws IOException {
    Map<String, String> responses =
        Map.of(
            "set-cookie", page("a", "Set-Cookie: visit=hunter2; Path=/"),
            "private", page("a", "Cache-Control: private"),
            "no-store", page("a", "Cache-Control: no-store"),
            "expired", page("a", "Cache-Control: no-cache"),
            "vary", page("a", "Vary: *"),
            "broken", response(200, "<html><body>cut"),
            "too-large", page("a".repeat(2_000)),
            "no-lifetime", response(404, "none"),
            "self-redirect", response(301, "", "Location: /self-redirect"),
            "origin-error", response(500, "oh"));
    responses.forEach((reason, answer) -> origin.on("/" + reason, answer));
    start("pages: { max-size: 1KB }");

    for (String reason : responses.keySet()) {
      var answer = new ObjectMapper().readTree(explain(SITE + "/" + reason, "--json"));
      assertThat(answer.path("reason").asText()).isEqualTo(reason);
      assertThat(answer.at("/causes/0/fix").asText()).isNotEmpty();
      assertThat(inlay.get("/" + reason).cacheStatus()).endsWith("detail=" + reason);
    }
    assertThat(explain(SITE + "/set-cookie"))
        .contains("set-cookie: visit")
        .doesNotContain("hunter2");
    assertThat(explain(SITE + "/no-lifetime")).doesNotContain("Setting");
  }

  @Test
  void anOriginThatIsDownIsFound() {
    origin.on("/down", seen -> null);
    start();

    assertThat(explain(SITE + "/down"))
        .contains("Decision  error: origin-error")
        .doesNotContain("Old copy");

    origin.on("/down", page("up"));
    inlay.get("/down");
    origin.on("/down", seen -> null);
    clock.advance(Duration.ofHours(1));
    assertThat(explain(SITE + "/down")).contains("expired 30m ago", "Old copy  readers get it");
  }

  @Test
  void eachSettingThatItOffersDoesFixThePage() {
    origin.on("/a", page("a"));
    origin.on("/v", page("v", "Vary: User-Agent"));
    origin.on("/api", response(200, "{}", "Content-Type: application/json"));
    start();

    apply(explain(SITE + "/a", "-b", "Cookie: banner=1"));
    inlay.get("/a");
    assertThat(inlay.get("/a", "Cookie: banner=2").isHit()).isTrue();

    apply(explain(SITE + "/a?ref=1"));
    inlay.get("/a?ref=1");
    assertThat(inlay.get("/a?ref=2").isHit()).isTrue();

    apply(explain(SITE + "/v"));
    inlay.get("/v", "User-Agent: one");
    assertThat(inlay.get("/v", "User-Agent: another").isHit()).isTrue();

    apply(explain(SITE + "/api"));
    inlay.get("/api");
    assertThat(inlay.get("/api").isHit()).isTrue();
  }

  @Test
  void aBypassNamesEveryCauseAndIsNeverSent() {
    start("hosts: [news.example]", "pages: { rules: [{ path: /live/*, bypass: true }] }");

    assertThat(explain("/a", "-b", "one=1; _ga=1", "-b", "two=2; wordpress_logged_in_x=3"))
        .contains(
            "bypass: session",
            "cookie: one, two",
            "cookies: { harmless: [\"one\", \"two\"] }",
            "session: wordpress_logged_in_x")
        .doesNotContain("cookie: _ga");
    assertThat(explain("/live/x")).contains("rule: /live/*");
    assertThat(explain("/wp-cron.php")).contains("admin: wp-cron.php");
    assertThat(explain("https://other.example/")).contains("421", "Hosts     news.example");
    assertThat(origin.connections()).isZero();
  }

  @Test
  void aBadRequestBodyIsRefusedWithItsCause() {
    start();
    Map.of(
            "", "expected a url",
            "{", "not valid JSON",
            "{'url':'/','cookies':['a=b'],'cookies':[]}", "Duplicate field",
            "{'url':'/'} {'fetch':false}", "one object and nothing more",
            "{'url':'ftp://a/'}", "http or https",
            "{'url':'http://a b/'}", "http or https",
            "{'url':'/','cookie':[]}", "not cookie",
            "{'url':'/','cookies':'a=b'}", "a list of strings",
            "{'url':'/','headers':['a b: c']}", "a b",
            "{'url':'/','fetch':'no'}", "true or false")
        .forEach(
            (body, message) -> {
              Answer answer = inlay.admin("POST", "/explain", body.replace('\'', '"'));
              assertThat(answer.status()).as(body).isEqualTo(400);
              assertThat(answer.text()).contains(message);
            });
  }

  private void apply(String printed) {
    String setting = printed.substring(printed.indexOf("Setting") + "Setting".length()).strip();
    inlay.write("origin: " + origin.url() + "\n" + setting);
    assertThat(inlay.node().reload()).isEmpty();
  }

  private String explain(String... arguments) {
    List<String> all = new ArrayList<>(List.of("--config", inlay.file().toString()));
    all.addAll(List.of("--admin-listen", "127.0.0.1:" + inlay.adminPort()));
    all.addAll(List.of(arguments));
    var printed = new StringWriter();
    var out = new PrintWriter(printed, true);
    int status =
        new CommandLine(new ExplainCommand())
            .setOut(out)
            .setErr(out)
            .execute(all.toArray(String[]::new));
    assertThat(status).as(printed.toString()).isZero();
    return printed.toString();
  }
}
