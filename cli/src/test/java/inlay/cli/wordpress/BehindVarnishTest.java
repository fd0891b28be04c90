package inlay.cli.wordpress;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.CookieRules;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Varnish;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** WordPress behind Inlay, behind a real Varnish with the VCL that ships. */
class BehindVarnishTest {
  private static final String PAGE = "/sample-page/";

  private static Varnish varnish;
  private static Paper paper;
  private static Visitor reader;
  private static Visitor editor;
  private static String settings;

  @BeforeAll
  static void start() throws Exception {
    varnish = new Varnish();
    settings =
        """
        listen: 127.0.0.1:%d
        trusted-proxies: [127.0.0.1]
        blocks: { time: { source: origin, path: /time.php, slot: 1s }, popular: { source: popular } }
        """
            .formatted(RedisServer.freePort());
    paper = Paper.start(settings + cdn(varnish.url()), InstantSource.system());
    varnish.start(paper.node().port());
    reader = new Visitor(varnish.port());
    editor = new Visitor(varnish.port()).logIn("admin");
  }

  private static String cdn(String... urls) {
    return "cdn: { kind: varnish, url: ['" + String.join("', '", urls) + "'] }";
  }

  @AfterAll
  static void stop() throws Exception {
    try (Varnish closed = varnish) {
      paper.close();
    }
  }

  /** Varnish names two requests for a hit: this one, and the one that stored the page. */
  private static boolean isHit(Visitor.Page page) {
    return page.header("X-Varnish").contains(" ");
  }

  private static void awaitForwarded() {
    eventually().until(() -> paper.node().snapshot().cdn().get(0).tags() == 0);
  }

  /** Prints how long a change took, for the manual's figure. A busy machine must not fail on it. */
  private static void awaitShown(String change, Callable<Boolean> shown) {
    long start = System.nanoTime();
    eventually().until(shown);
    System.out.printf(
        "%s showed at Varnish %d ms after its save%n",
        change, (System.nanoTime() - start) / 1_000_000);
  }

  /** Gives the request by which Varnish stored each page. */
  private static List<String> store(String... targets) {
    awaitForwarded();
    return Stream.of(targets)
        .map(target -> eventually().until(() -> reader.get(target), BehindVarnishTest::isHit))
        .map(page -> page.header("X-Varnish").split(" ", -1)[1])
        .toList();
  }

  @Test
  void aPublishAndATakedownShowThereAndOtherPagesStayHits() {
    List<String> unrelated = store(PAGE, "/").subList(0, 1);

    Story story = Story.publish(editor, Map.of("title", "Minister resigns"));
    awaitShown("A publish", () -> reader.get("/").text().contains("Minister resigns"));
    store("/", story.url());
    story.trash();
    awaitShown(
        "A takedown",
        () ->
            reader.get(story.url()).status() == 404
                && !reader.get("/").text().contains("Minister resigns"));

    assertThat(store(PAGE)).isEqualTo(unrelated);
  }

  @Test
  void aBannerShowsOnPagesThatVarnishHeld() {
    String site = paper.site().php("echo Inlay\\Live_Blocks::banner_site();");
    store(PAGE);

    paper.node().admin("PUT", "/blocks/inlay-banner?site=" + site, "Breaking");
    eventually().until(() -> reader.get(PAGE).text().contains("Breaking"));
    paper.node().admin("DELETE", "/blocks/inlay-banner?site=" + site, null);
    eventually().until(() -> !reader.get(PAGE).text().contains("Breaking"));
  }

  @Test
  void aLiveBlockMovesOnWithItsSlots() throws IOException {
    Files.writeString(paper.site().file("time.php"), "<?php echo 'time-', hrtime(true), '.';");
    Files.writeString(
        paper.site().file("live.html"), RawOrigin.html("<live-block name=\"time\"></live-block>"));
    Set<String> hits = new HashSet<>();

    eventually()
        .until(
            () -> {
              Visitor.Page page = reader.get("/live.html");
              return isHit(page)
                  && page.text().contains("time-")
                  && hits.add(page.text())
                  && hits.size() == 3;
            });
  }

  @Test
  void readersShareACopyAndAnyoneWhoWouldGetAnotherPageDoesNot() throws IOException {
    store(PAGE);
    String vcl = Files.readString(Path.of(System.getProperty("inlay.root"), "conf/varnish.vcl"));
    String dropped =
        Pattern.compile("filter_re\\(\"\\(\\?i\\)\\^\\((.*)\\)\\$")
            .matcher(vcl)
            .results()
            .flatMap(list -> Stream.of(list.group(1).split("\\|", -1)))
            .map(name -> name.replace(".*", "x") + "=1")
            .collect(Collectors.joining("; "));

    Visitor.Page hit = reader.get(PAGE, "Cookie", dropped);

    assertThat(dropped).contains("_ga=1");
    assertThat(new CachePolicy(paper.node().node().settings().policy()).cookies())
        .satisfies(
            rules ->
                assertThat(dropped.split("=1(; )?"))
                    .allMatch(name -> rules.listing(name) == CookieRules.Listing.HARMLESS));
    assertThat(isHit(hit)).isTrue();
    assertThat(hit.header("xkey")).isEmpty();
    assertThat(hit.header("Cache-Control")).isEqualTo("must-revalidate, max-age=0");
    assertThat(editor.get(PAGE).text()).contains("wpadminbar");
    assertThat(hit.text()).contains("/_inlay/view");
    assertThat(reader.get(PAGE).text()).doesNotContain("wpadminbar");
    assertThat(isHit(reader.get(PAGE, "HX-Request", "true"))).isFalse();
    assertThat(isHit(reader.get(PAGE, "Accept", "application/activity+json"))).isFalse();
    try (Wire wire =
        new Wire(varnish.port())
            .request("PURGEKEYS", "/", null, "xkey-purge: a", "X-Forwarded-For: 192.0.2.1")) {
      assertThat(wire.read().status()).isEqualTo(403);
    }
  }

  @Test
  void wpAdminNamesAServerThatIsDownAndTheOtherIsStillPurged() {
    String down = "127.0.0.1:" + RedisServer.freePort();
    awaitForwarded();
    assertThat(editor.get("/wp-admin/options-general.php?page=inlay").html().select(".wrap").text())
        .contains("Varnish 127.0.0.1:" + varnish.port() + " takes");
    reload(cdn(varnish.url(), "http://" + down));
    try {
      store("/");
      Story.publish(editor, Map.of("title", "Bridge closes"));

      eventually().until(() -> reader.get("/").text().contains("Bridge closes"));
      assertThat(editor.get("/wp-admin/admin-ajax.php?action=inlay_delivery").text())
          .contains("cannot connect to " + down);
      assertThat(editor.get("/wp-admin/edit.php").html().select(".inlay-waiting").text())
          .contains("Varnish " + down);
    } finally {
      reload(cdn(varnish.url()));
    }
  }

  @Test
  void siteHealthFailsIfACookieDoesNotGetPastTheCdn() {
    store("/");
    String findings =
        paper
            .site()
            .php(
                """
                add_filter( 'home_url', fn() => '%s/' );
                add_filter( 'http_request_args', fn( $args ) => array_merge_recursive( $args, [ 'headers' => [ 'Host' => 'news.test' ] ] ) );
                $check = [ 'cdn' => [ [ 'name' => 'A CDN', 'error' => '', 'lagMillis' => 0, 'lastLagMillis' => 0 ] ] ];
                echo implode( ' ', Inlay\\Cdn_Status::findings( $check ) ), ';';
                add_filter( 'http_request_args', fn( $args ) => [ 'headers' => [ 'Host' => 'news.test' ] ] + $args );
                echo array_search( Inlay\\Health_Check::BROKEN, Inlay\\Cdn_Status::findings( $check ) );
                delete_transient( Inlay\\Cdn_Status::TRANSIENT );
                """
                    .formatted(varnish.url()));

    assertThat(findings).startsWith("good;The CDN gives signed-in readers the page for everyone");
  }

  private static void reload(String cdn) {
    paper.node().write("origin: " + paper.site().url() + "\n" + settings + cdn);
    assertThat(paper.node().node().reload()).isEmpty();
  }
}
