package inlay.cli.wordpress;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.cli.wordpress.Visitor.Page;
import inlay.proxy.testing.TestClock;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.WordPress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Inlay in front of a real WordPress that has no plugin and knows nothing of it. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PlainWordPressTest {
  private static final String PHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0) Mobile/15E148";
  private static final String DESKTOP = "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0";

  private static final TestClock CLOCK = new TestClock(Instant.now());

  private static WordPress site;
  private static TestNode node;
  private static Visitor direct;
  private static Visitor stranger;

  @BeforeAll
  static void start() throws Exception {
    site = WordPress.start(Visitor.SITE);
    site.mustUse("faults", Faults.PLUGIN);
    site.mustUse(
        "theme",
        """
        add_action('wp_footer', fn() => print wp_is_mobile() ? 'For phones' : 'For desks');
        add_filter('comment_flood_filter', '__return_false', 20);
        """);
    site.php(
        """
        foreach (['Desk', 'About'] as $title) {
          wp_insert_post(['post_type' => 'page', 'post_status' => 'publish', 'post_title' => $title,
            'post_content' => '<!-- wp:latest-posts /-->']);
        }
        """);
    node =
        TestNode.start(
            """
            origin: %s
            blocks:
              newest:
                source: origin
                path: /desk/
                extract: .wp-block-latest-posts
                selector: .wp-block-latest-posts
            """
                .formatted(site.url()),
            CLOCK);
    direct = new Visitor(site.port());
    stranger = visitor();
  }

  @AfterAll
  static void stop() throws Exception {
    node.close();
    site.close();
  }

  /** First, because it needs a cold cache and the other tests change the site. */
  @Test
  @Order(1)
  void everyPublicUrlComesBackByteForByteAndIsRenderedOnce() {
    List<String> paths = new ArrayList<>(site.paths());
    // From 6.8 on, WordPress marks a password form as uncacheable.
    paths.removeIf(path -> path.endsWith("/members-story/"));
    paths.addAll(
        List.of(
            "/page/2/",
            "/author/editor/",
            "/sample-page/",
            "/?s=derby",
            "/feed/",
            "/comments/feed/",
            "/wp-sitemap.xml",
            "/wp-sitemap-posts-post-1.xml",
            "/wp-includes/js/wp-emoji-release.min.js"));
    List<Page> misses = paths.stream().map(stranger::get).toList();
    List<Page> hits = paths.stream().map(stranger::get).toList();

    assertThat(site.requests())
        .containsOnlyOnceElementsOf(paths.stream().map(path -> "GET " + path).toList());
    for (int i = 0; i < paths.size(); i++) {
      Page original = direct.get(paths.get(i));
      assertThat(original.status()).as(paths.get(i)).isEqualTo(200);
      assertThat(hits.get(i).isHit()).as(paths.get(i)).isTrue();
      for (Page page : List.of(misses.get(i), hits.get(i))) {
        assertThat(new String(page.response().body(), ISO_8859_1))
            .as(paths.get(i))
            .isEqualTo(new String(original.response().body(), ISO_8859_1));
        assertThat(page.header("Content-Type")).isEqualTo(original.header("Content-Type"));
      }
    }
  }

  @Test
  void aLoggedInUserGetsTheirOwnPagesAndNobodyElseDoes() {
    Visitor editor = visitor().logIn("editor");
    assertThat(editor.get("/wp-admin/profile.php").text()).contains("editor@example.test");

    for (int coldThenWarm = 0; coldThenWarm < 2; coldThenWarm++) {
      assertThat(editor.get("/page/3/").text()).contains("wpadminbar");
      assertThat(stranger.get("/page/3/").text()).doesNotContain("wpadminbar");
    }
    assertThat(stranger.get("/page/3/").isHit()).isTrue();
    assertThat(stranger.get("/wp-admin/profile.php").status()).isEqualTo(302);
  }

  @Test
  void aPreviewShowsOnlyToItsWriter() {
    Visitor editor = visitor().logIn("editor");
    Story draft = Story.publish(editor, Map.of("content", "Embargoed", "status", "draft"));
    Story story = Story.publish(editor, Map.of("title", "Previewed", "content", "As published"));
    Page autosave =
        editor.rest("POST", "/posts/" + story.id() + "/autosaves", "{\"content\": \"Embargoed\"}");

    for (String preview :
        List.of(
            draft.url() + "&preview=true",
            Story.json(autosave.text()).path("preview_link").asText())) {
      assertThat(editor.get(preview).text()).contains("Embargoed");
      assertThat(stranger.get(preview).text()).doesNotContain("Embargoed");
    }
    assertThat(stranger.get(story.url()).text()).contains("As published");
  }

  @Test
  void aCommentersAddressAndHeldCommentStayTheirs() {
    String story = site.paths().get(2);
    Visitor commenter = visitor();
    commenter.comment(story, "Held for the first fan", true);

    assertThat(commenter.get(story).text()).contains("Held for the first fan", Visitor.MAIL_DOMAIN);
    assertThat(stranger.get(story).text()).doesNotContain("Held for", Visitor.MAIL_DOMAIN);
    assertThat(stranger.get(story).isHit()).isTrue();
  }

  @Test
  void theLinkToAHeldCommentIsNeverStored() {
    String story = site.paths().get(3);
    Visitor commenter = visitor();
    String link = commenter.comment(story, "Held for the second fan", false).header("Location");
    assertThat(link).contains("unapproved=");

    for (int visit = 0; visit < 2; visit++) {
      Page held = visitor().get(link);
      assertThat(held.text()).contains("Held for the second fan");
      assertThat(held.header("Cache-Status")).contains("bypass");
    }
    assertThat(stranger.get(story).text()).doesNotContain("Held for");
  }

  @Test
  void aPasswordOpensAStoryOnlyForWhoeverGaveIt() {
    Story story =
        Story.publish(
            visitor().logIn("editor"),
            Map.of("title", "Locked", "content", "Behind the lock", "password", "key"));
    Visitor member = visitor();
    member.submit(
        "/wp-login.php?action=postpass", Map.of("post_password", "key"), "Referer", story.url());

    // The query keeps these apart from the copies that other tests have stored.
    for (String target : List.of(story.url(), "/?cold", "/feed/?cold", "/author/editor/?cold")) {
      for (int coldThenWarm = 0; coldThenWarm < 2; coldThenWarm++) {
        assertThat(member.get(target).text()).as(target).contains("Behind the lock");
        assertThat(stranger.get(target).text()).as(target).doesNotContain("Behind the lock");
      }
    }
  }

  @Test
  void oneReadersCampaignIsNotEchoedToAnotherAndSurvivesARedirect() {
    String target = "/category/football/?campaign-test";
    assertThat(direct.get(target + "&utm_source=alice").text()).contains("alice");

    visitor().get(target + "&utm_source=alice");
    Page second = stranger.get(target + "&utm_source=bob");
    assertThat(second.isHit()).isTrue();
    assertThat(second.text()).doesNotContain("alice");

    assertThat(visitor().get("/category/golf?utm_source=alice").header("Location"))
        .isEqualTo(Visitor.SITE + "/category/golf/?utm_source=alice");
    assertThat(stranger.get("/category/golf").header("Location"))
        .isEqualTo(Visitor.SITE + "/category/golf/");
  }

  @Test
  void phonesAndDesktopsEachGetTheirOwnPage() {
    for (int coldThenWarm = 0; coldThenWarm < 2; coldThenWarm++) {
      assertThat(stranger.get("/page/4/", "User-Agent", PHONE).text()).contains("For phones");
      assertThat(stranger.get("/page/4/", "User-Agent", DESKTOP).text()).contains("For desks");
    }
    assertThat(site.fetches("/page/4/")).isEqualTo(2);
  }

  @Test
  void aPageCutShortByAFatalErrorIsNotStored() {
    assertThat(stranger.get("/?do=fatal").text()).contains("<html").doesNotContain("</html>");
    stranger.get("/?do=fatal");
    assertThat(site.fetches("/?do=fatal")).isEqualTo(2);
  }

  @Test
  void aWidgetNamedOnlyByItsSelectorMovesOnWhileItsPageStaysCached() {
    assertThat(widget(stranger.get("/about/"))).isNotEmpty().doesNotContain("Just in");
    Story.publish(visitor().logIn("editor"), Map.of("title", "Just in"));

    CLOCK.advance(Duration.ofMinutes(10));

    // Until a slot's fragment is rendered, readers get the one before.
    eventually()
        .untilAsserted(() -> assertThat(widget(stranger.get("/about/"))).contains("Just in"));
    assertThat(site.fetches("/about/")).isEqualTo(1);
  }

  private static String widget(Page page) {
    return page.html().select(".wp-block-latest-posts").text();
  }

  private static Visitor visitor() {
    return new Visitor(node.port());
  }
}
