package inlay.cli.wordpress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.page.Streaming;
import inlay.cli.wordpress.Visitor.Page;
import inlay.proxy.testing.WordPress;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jsoup.nodes.Element;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the plugin puts in WordPress's responses, read with no Inlay in between. */
class PluginResponseTest {
  private static final String TOKEN = "token-for-the-reply-test";
  private static final String CONTROL = "Inlay-Cache-Control";
  private static final String THEME =
      """
      add_filter('pre_http_request', fn() => new WP_Error('off', 'No admin port in this test'), 20);
      add_action('wp_footer', function () {
        if (isset($_GET['header'])) header(wp_unslash($_GET['header']));
        if (isset($_GET['marker'])) echo '<LIVE-BLOCK name=score />';
        if (isset($_GET['cap'])) header('Inlay-Cache-Control: at-most=60');
        if (isset($_GET['nonce'])) echo wp_create_nonce('form');
        if (isset($_GET['early-nonce'])) { echo wp_create_nonce('form'); ob_flush(); }
        if (isset($_GET['who'])) echo '<p id="who">', $_SERVER['REMOTE_ADDR'], ' ', (int) is_ssl(), '</p>';
        for ($id = 1; $id <= ($_GET['posts'] ?? 0); $id++) get_post_meta(100000 + $id, 'x');
      });
      if (isset($_GET['no-banner'])) define('INLAY_BANNER', false);
      if (isset($_GET['outer-buffer'])) ob_start(fn($html) => $html);
      if (isset($_GET['life'])) add_filter('inlay_page_lifetime', fn() => (int) $_GET['life']);
      if (isset($_GET['nonce-life'])) add_filter('nonce_life', fn() => (int) $_GET['nonce-life']);
      if (isset($_GET['lazy'])) add_action('init', fn() => remove_all_filters('get_user_metadata') && remove_all_filters('author_link'));
      if (isset($_GET['minify'])) add_action('template_redirect', fn() => ob_start(function ($html) {
        if ($_GET['minify'] !== 'gzip') return $_GET['minify'] === 'away' ? '' : str_replace('</html>', '', $html);
        header('Content-Encoding: gzip');
        return gzencode($html);
      }));
      if (isset($_GET['partial'])) add_action('template_redirect', fn() => exit('<html><p>Half'));
      remove_action('template_redirect', 'redirect_canonical');
      add_action('init', function () {
        inlay_register_fragment('score', function (array $params): string {
          inlay_depends_on('scores');
          return '<b>' . esc_html("Match $params[match] for user " . get_current_user_id()) . '</b>';
        }, ['match']);
        inlay_register_fragment('loop', fn() => 'again ' . inlay_live_block('loop', [], 'end'));
      });
      """;

  private static WordPress site;
  private static Visitor reader;
  private static Visitor author;

  @BeforeAll
  static void start() throws IOException {
    site = WordPress.start(Visitor.SITE);
    site.installPlugin(site.url(), TOKEN);
    site.mustUse("faults", Faults.PLUGIN);
    site.mustUse("theme", THEME);
    site.php(
        """
        wp_insert_post(['post_title' => 'Old', 'post_status' => 'publish', 'post_date' => '2020-03-04 12:00:00']);
        """);
    reader = new Visitor(site.port());
    author = new Visitor(site.port()).logIn("author");
  }

  @AfterAll
  static void stop() {
    try (WordPress stopping = site) {
      assertThat(stopping.phpLog())
          .noneMatch(line -> line.contains(" in ") && line.contains("/plugins/inlay/"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /                                                  | complete
          /2020/03/old/                                      | complete
          /2020/03/04/                                       | max-age=259200
          /2020/                                             | max-age=259200
          /?m=20200304                                       | max-age=259200
          /no-such-story/                                    | max-age=10
          /wp-json/wp/v2/posts?per_page=1                    | max-age=600
          /wp-json/                                          | ''
          /?life=5000                                        | max-age=5000
          /?life=0                                           | no-store
          /?nonce                                            | complete, at-most=36000
          /?nonce&nonce-life=1200                            | complete, at-most=500, stale-if-error=0
          /no-such-story/?header=Cache-Control:private       | no-store
          /no-such-story/?header=Surrogate-Control:no-store  | no-store
          /2020/?nonce                                       | max-age=36000
          /?nonce&header=Cache-Control:max-age=90000         | max-age=36000
          /?nonce&header=Inlay-Cache-Control:max-age=90000   | max-age=36000
          /2020/?nonce&nonce-life=1200                       | max-age=500, stale-if-error=0
          /2020/?header=Cache-Control:max-age=60             | ''
          /2020/?header=Inlay-Cache-Control:max-age=60       | max-age=60
          /2020/?header=Cache-Control:private                | no-store
          /2020/?cap&header=Cache-Control:private            | no-store
          /2020/?cap                                         | max-age=60, stale-if-error=0
          /2020/?header=CDN-Cache-Control:no-store           | no-store
          /?life=5000&header=Cache-Control:no-cache          | no-store
          /?minify                                           | complete
          /?minify&do=exit                                   | ''
          /2020/?minify                                      | max-age=259200
          /2020/?do=exit                                     | at-most=259200
          /2020/?minify=away                                 | at-most=259200
          /2020/?minify=gzip                                 | max-age=36000
          /2020/?minify=gzip&do=exit                         | at-most=36000
          /2020/?partial                                     | at-most=259200
          /2020/03/old/embed/?minify                         | complete
          /feed/                                             | ''
          /?header=Cache-Control:public                      | complete
          /?header=Cache-Control:must-revalidate             | ''
          /2020/?header=Cache-Control:max-age=0              | ''
          /?nonce&header=Cache-Control:max-age=0             | at-most=36000
          /?header=Cache-Control:s-maxage=0                  | no-store
          /?nonce&header=Inlay-Cache-Control:max-age=0       | no-store
          /?header=Expires:0                                 | no-store
          /2020/?header=X-Accel-Expires:0                    | no-store
          /2020/?header=X-LiteSpeed-Cache-Control:no-cache   | no-store
          /?do=fatal                                         | no-store, reason=fatal-error
          /?do=die                                           | no-store, reason=wp-die
          /?do=bad-query                                     | no-store, reason=database-error
          /?do=lose-database                                 | no-store, reason=database-error
          /2020/?do=donotcachepage                           | no-store, reason=donotcachepage
          /no-such-story/?do=bad-query                       | no-store, reason=database-error
          /2020/?do=flush                                    | max-age=259200
          /2020/?early-nonce                                 | max-age=36000
          /2020/?do=flush-then-die                           | no-store, reason=wp-die
          /2020/?do=end-buffers                              | no-store, reason=sent-early
          """)
  void givesEachKindOfPageItsLifetime(String target, String expected) {
    assertThat(reader.get(target).header(CONTROL)).isEqualTo(expected);
  }

  @Test
  void givesTheArchiveOfADayInProgressOneSlot() {
    // In a zone where it is noon, the day cannot end under the test.
    String today =
        site.php(
            """
            update_option('gmt_offset', 12 - gmdate('G'));
            wp_insert_post(['post_title' => 'Today', 'post_status' => 'publish']);
            echo current_time('/Y/m/d/');
            """);
    assertThat(reader.get(today).header(CONTROL)).isEqualTo("max-age=600");
    assertThat(reader.get(today.substring(0, 6)).header(CONTROL)).isEqualTo("max-age=600");
  }

  @Test
  void neverGivesALifetimeToALoggedInUsersPage() {
    assertThat(author.get("/no-such-story/").header(CONTROL)).startsWith("no-store");
    assertThat(author.get("/2020/").header(CONTROL)).startsWith("no-store");
  }

  @Test
  void tagsAMenusLinkToAPageThatIsNotPublished() throws IOException {
    site.mustUse(
        "menu",
        """
        if (isset($_GET['menu'])) add_action('wp_footer', function () {
          echo do_blocks('<!-- wp:navigation-link {"label":"Privacy","type":"page","kind":"post-type","id":3,"url":"/p"} /-->');
        });
        """);
    assertThat(reader.get("/?menu").tags()).contains("linked-3");
  }

  /** Newer releases load an author without reading any of their fields. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "/?p=4&lazy",
        "/author/editor/?lazy&s=nothing-has-this",
        "/wp-json/wp/v2/users/2?lazy"
      })
  void tagsAnAuthorWhoseCapabilitiesAreNeverRead(String target) {
    assertThat(reader.get(target).tags()).contains("user-2");
  }

  @Test
  void siteHealthNamesTheCodeThatSendsAPageEarly() {
    String health =
        "echo apply_filters('site_status_tests', [])['direct']['inlay']['test']()['description'];";
    site.php("delete_transient('inlay_sent_early');");
    reader.get("/2020/?do=flush");
    author.get("/2020/?do=end-buffers");
    assertThat(site.php(health)).doesNotContain("could not store");

    reader.get("/2020/03/?do=end-buffers");
    assertThat(site.php(health))
        .contains("could not store /2020/03/ ")
        .containsPattern("At wp-content/mu-plugins/faults.php:\\d+,");
  }

  @Test
  void widensTagsThatWouldNotFitAndKeepsTheRest() {
    assertThat(reader.get("/?posts=100").tags()).contains("post-100100").doesNotContain("any-post");

    Page crowded = reader.get("/?posts=5000");
    assertThat(crowded.status()).isEqualTo(200);
    assertThat(crowded.header("Surrogate-Key")).hasSizeLessThan(3000);
    assertThat(crowded.tags()).contains("any-post", "list-post", "term-2");
  }

  @Test
  void believesTheReadersAddressAndSchemeOnlyWhenSigned() throws GeneralSecurityException {
    assertThat(who(signed("203.0.113.9 https", TOKEN))).isEqualTo("203.0.113.9 1");
    assertThat(who(signed("198.19.0.7 https", TOKEN))).as("a stand-in").isEqualTo("198.19.0.7 1");
    assertThat(who(signed("2001:db8::1 http", TOKEN))).isEqualTo("2001:db8::1 0");
    assertThat(who(signed("203.0.113.9 https", "another"))).isEqualTo("127.0.0.1 0");
    assertThat(who(signed("203.0.113.9 http", TOKEN).replace("http", "https")))
        .isEqualTo("127.0.0.1 0");
    assertThat(who("203.0.113.9")).isEqualTo("127.0.0.1 0");
  }

  @Test
  void servesAFragmentThatIsTheSameForEveryone() {
    Page fragment = reader.get("/?inlay-fragment=score&match=%3C7%3E&p=1");
    assertThat(fragment.text()).isEqualTo("<b>Match &lt;7&gt; for user 0</b>");
    assertThat(fragment.header("Content-Type")).startsWith("text/html");
    assertThat(fragment.tags()).containsExactlyInAnyOrder("own-scores", "common");
    assertThat(fragment.header(CONTROL) + fragment.header("Cache-Control")).isEmpty();

    assertThat(author.get("/?inlay-fragment=score").text()).isEqualTo("<b>Match  for user 0</b>");
    assertThat(reader.get("/?inlay-fragment=loop").text()).isEqualTo("again end");
    assertThat(reader.get("/?inlay-fragment=unknown").status()).isEqualTo(404);
    assertThat(reader.get("/?inlay-fragment=score&match%5B%5D=1").status()).isEqualTo(400);
    assertThat(reader.get("/?inlay-fragment=score&match=" + "7".repeat(129)).status())
        .isEqualTo(400);
  }

  @Test
  void readsRightWithAndWithoutInlay() throws GeneralSecurityException {
    String story = publish("[live_block name='score' match='7']Scores soon[/live_block]");

    assertThat(reader.get(story).text())
        .contains("<live-block name=\"score\" match=\"7\"><b>Match 7 for user 0</b></live-block>");
    assertThat(reader.get("/feed/").text())
        .contains("<b>Match 7 for user 0</b>")
        .doesNotContain("<live-block");

    Page behindInlay = reader.get(story, "Inlay-Reader", signed("203.0.113.9 http", TOKEN));
    assertThat(behindInlay.text())
        .contains("<live-block name=\"score\" match=\"7\">Scores soon</live-block>");
    assertThat(behindInlay.tags()).doesNotContain("own-scores");
  }

  @ParameterizedTest
  @CsvSource({
    "'', 1",
    "?no-banner, 0",
    "?no-banner&marker, ''",
    "?no-banner&minify=gzip, ''",
    "?no-banner&outer-buffer, ''",
    "?partial, 0"
  })
  void saysThatAPageHasNoMarkersOnlyWhenItHasSeenAllThatIsSent(String query, String said)
      throws GeneralSecurityException {
    assertThat(
            reader
                .get("/2020/03/old/" + query, "Inlay-Reader", signed("203.0.113.9 http", TOKEN))
                .header("Inlay-Blocks"))
        .isEqualTo(said);
  }

  @Test
  void letsAnAuthorPutNothingActiveInAMarker() {
    String story =
        publish(
            """
            [live_block name=odds onmouseover=alert(1)]one[/live_block]
            [live_block name=odds style='position:fixed']two[/live_block]
            [live_block name=odds x-init='alert(1)']three[/live_block]
            [live_block name='a onclick=alert(1)']four[/live_block]
            <live-block name=odds onclick=alert(1)>five</live-block>
            <!-- wp:inlay/live-block {"name":"odds","params":{"a onclick":"alert(1)"}} -->six<!-- /wp:inlay/live-block -->
            <!-- wp:inlay/live-block {"name":"odds","params":{"match":"\\u0022 onclick=\\u0022[gallery]"}} -->
            <script>seven</script><!-- wp:inlay/live-block {"name":"inner"} -->eight<!-- /wp:inlay/live-block -->
            <!-- /wp:inlay/live-block -->
            """);

    Element content = reader.get(story).html().expectFirst(".entry-content");
    assertThat(content.text()).isEqualTo("one two three four five six seven eight");
    assertThat(content.select("script, [onclick], [onmouseover], [style], [x-init]")).isEmpty();
    assertThat(content.select("live-block").eachAttr("match"))
        .containsExactly("\" onclick=\"[gallery]");
    assertThat(content.select("live-block")).hasSize(1);
    assertThat(author.get(story).text()).contains("cannot have a parameter named &quot;style");
  }

  @Test
  void letsACommenterMakeNoMarker() {
    String story = publish("Open for comments");
    Visitor commenter = new Visitor(site.port());
    String comment = "[live_block name=score]a[/live_block] <live-block name=score>b</live-block>";
    String streamed = "<!--<inlay-block forged: x />-->c" + Streaming.versionComment("forged");
    commenter.comment(story, comment + streamed, true);

    assertThat(commenter.get(story).text())
        .contains("[live_block name=score]a")
        .doesNotContain("<live-block", "<b>Match ", "inlay-block forged", "inlay-version forged");
  }

  /** Publishes as an author, who may not write unfiltered HTML, and returns the story's URL. */
  private static String publish(String content) {
    return Story.publish(author, Map.of("title", "Live", "content", content)).url();
  }

  private static String who(String claim) {
    return reader
        .get("/?who", "Inlay-Reader", claim, "X-Forwarded-For", "198.51.100.1")
        .html()
        .expectFirst("#who")
        .text();
  }

  private static String signed(String claim, String token) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(token.getBytes(UTF_8), "HmacSHA256"));
    return claim + " " + HexFormat.of().formatHex(mac.doFinal(claim.getBytes(UTF_8)));
  }
}
