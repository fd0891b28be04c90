package inlay.cli.wordpress;

import static com.github.tomakehurst.wiremock.client.WireMock.any;
import static com.github.tomakehurst.wiremock.client.WireMock.anyUrl;
import static com.github.tomakehurst.wiremock.client.WireMock.jsonResponse;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.WordPress;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the plugin sends for a network: one site's changes stay its own, and shared ones do not. */
class PluginNetworkTest {
  private static AdminPort admin;
  private static WordPress network;

  @BeforeAll
  static void start() throws IOException {
    admin = new AdminPort();
    network = WordPress.start(Visitor.SITE);
    network.mustUse("cron-by-hand", "remove_action('init', 'wp_cron');");
    network.makeNetwork();
    network.installPlugin("127.0.0.1:" + admin.port(), "token-for-the-network-test");
    network.php("wp_insert_site(['domain' => 'news.test', 'path' => '/two/']);");
    network.php("wp_insert_site(['domain' => 'news.test', 'path' => '/moving/']);");
  }

  @AfterAll
  static void stop() {
    admin.stop();
    network.close();
  }

  @BeforeEach
  void startAfresh() {
    admin.acceptEverything();
  }

  @Test
  void keepsTheSitesApart() {
    String id =
        network.php(
            """
            switch_to_blog(2);
            echo wp_insert_post(['post_title' => 'Second site', 'post_status' => 'publish']);
            restore_current_blog();
            update_option('blogname', 'First site');
            """);

    assertThat(admin.texts("/purge", "tags"))
        .contains("post-" + id + "@2", "list-post@2", "site@1");
    assertThat(admin.texts("/purge", "all")).isEmpty();
    assertThat(admin.sent("/stories", "put").get(0).path("id").asText()).isEqualTo("2-" + id);
    assertThat(new Visitor(network.port()).get("/").tags()).contains("list-post@1", "site@1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "$rename(); update_option('blogname', uniqid());",
        "update_option('blogname', uniqid()); $rename();",
        "$rename(); for ($i = 0; $i < 10000; $i++) inlay_changed(\"subject $i\");"
      })
  void oneSitesEverythingDoesNotSwallowAUser(String change) {
    network.php(
        "$rename = fn() => wp_update_user(['ID' => 3, 'display_name' => uniqid()]);" + change);
    assertThat(admin.texts("/purge", "tags"))
        .containsExactly("site@1", "user-3", "any-site", "any-user", "any-change");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          get_blog_option(2, 'motto') | update_blog_option(2, 'motto', uniqid())
          get_blog_option(2, 'blogname') | update_blog_option(2, 'blogname', uniqid())
          switch_to_blog(2); $wpdb->get_var('SELECT id FROM wp_2_odds WHERE id = 1'); restore_current_blog() | switch_to_blog(2); $wpdb->insert('wp_2_odds', ['id' => 1])
          """)
  void aChangePurgesAPageThatReadTheDataOfAnySite(String read, String write) throws IOException {
    network.php("$wpdb->query('CREATE TABLE IF NOT EXISTS wp_2_odds (id INT)');");
    List<String> tags = tagsOfAPageThatRuns(read);

    admin.acceptEverything();
    network.php(write + ";");

    assertThat(admin.texts("/purge", "tags")).containsAnyElementsOf(tags);
    assertThat(tags).noneMatch(tag -> tag.startsWith("any-"));
  }

  @Test
  void aPageWithManyOptionsOfItsOwnHasTheWideTagThatAPurgeNames() throws IOException {
    List<String> tags = tagsOfAPageThatRuns("foreach (range(1, 20) as $n) get_option(\"o$n\")");

    admin.acceptEverything();
    network.php("update_option('o1', 'new');");

    assertThat(tags).contains("any-option");
    assertThat(admin.texts("/purge", "tags")).contains("any-option");
  }

  @Test
  void theTagsOfAPageThatListsHundredsOfSitesFitInAHeader() throws IOException {
    List<String> tags =
        tagsOfAPageThatRuns(
            """
            add_filter('pre_option_blogname', fn() => 'A site');
            $wpdb->suppress_errors();
            foreach (range(100, 600) as $site) get_blog_option($site, 'blogname');
            """);

    admin.acceptEverything();
    network.php("update_blog_option(2, 'blogname', uniqid());");

    assertThat(String.join(" ", tags)).hasSizeLessThan(2800);
    assertThat(admin.texts("/purge", "tags")).containsAnyElementsOf(tags);
  }

  private static List<String> tagsOfAPageThatRuns(String php) throws IOException {
    // The first render finds out what all pages read.
    new Visitor(network.port()).get("/");
    network.mustUse(
        "footer", "add_action('wp_footer', function () { global $wpdb; %s; });".formatted(php));
    List<String> tags = List.copyOf(new Visitor(network.port()).get("/").tags());
    network.mustUse("footer", "");
    return tags;
  }

  @Test
  void anEditorPurgesNoPageOfAnotherSite() {
    Visitor editor = new Visitor(network.port()).logIn("editor");
    String link =
        editor.get("/").html().expectFirst("#wp-admin-bar-inlay-purge-page a").attr("href");

    assertThat(editor.get(link + "&path=/two/story/").status()).isEqualTo(400);
    assertThat(editor.get(link + "&path=/twofold/").status()).isEqualTo(302);
    assertThat(admin.texts("/purge", "urls")).containsExactly("http://news.test/twofold/");
  }

  @Test
  void whatIsSharedOutlastsAnOutage() {
    admin.stubFor(any(anyUrl()).willReturn(jsonResponse("{}", 503)));
    network.php("wp_update_user(['ID' => 3, 'display_name' => 'Sports desk']);");
    network.php("update_option('blogname', 'During the outage');");
    admin.acceptEverything();
    network.php("do_action('inlay_retry');");
    assertThat(admin.texts("/purge", "tags")).contains("site@1", "user-3");

    admin.stubFor(any(anyUrl()).willReturn(jsonResponse("{}", 503)));
    network.php("update_site_option('site_name', 'During the outage');");
    admin.acceptEverything();
    network.php("update_option('blogname', 'After the outage');");
    assertThat(admin.texts("/purge", "all")).containsExactly("true");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "update_site_option('active_sitewide_plugins', ['inlay/inlay.php' => 1]);",
        "do_action('upgrader_process_complete', null, ['type' => 'theme']);",
        "$GLOBALS['plugin_page'] = 'banner'; $_SERVER['REQUEST_METHOD'] = 'POST'; update_site_option('banner', 1);",
        "wp_update_site(3, ['path' => '/moved/']);",
        "for ($i = 1; $i <= 10000; $i++) do_action('updated_user_meta', 0, $i, 'nickname');"
      })
  void purgesEverySiteForAChangeThatAnyMayShow(String change) {
    network.php(change);
    assertThat(admin.texts("/purge", "all")).containsExactly("true");
  }

  @Test
  void aUsersOtherSitesHearOfANewSlugAndOfTheirLeaving() {
    network.php(
        """
        add_user_to_blog(2, 4, 'author');
        switch_to_blog(2);
        wp_insert_post(['post_title' => 'Guest column', 'post_status' => 'publish', 'post_author' => 4]);
        """);

    admin.acceptEverything();
    network.php("wp_update_user(['ID' => 4, 'user_nicename' => 'columnist']);");
    assertThat(admin.texts("/purge", "tags")).contains("user-4", "users@2", "addresses@2");
    assertThat(authorOfTheGuestColumn()).isEqualTo("columnist");

    admin.acceptEverything();
    network.php("remove_user_from_blog(4, 2, 1);");
    assertThat(admin.texts("/purge", "tags")).contains("site@2");
    assertThat(authorOfTheGuestColumn()).isEqualTo("admin");
  }

  @Test
  void aSiteThatClosesTakesItsPagesAndStoriesWithIt() {
    String site =
        network.php("echo wp_insert_site(['domain' => 'news.test', 'path' => '/three/']);");
    String story = site + "-1";

    admin.acceptEverything();
    network.php("update_blog_status(%s, 'archived', 1);".formatted(site));
    assertThat(admin.texts("/purge", "all")).containsExactly("true");
    assertThat(admin.texts("/stories", "delete")).containsExactly(story);

    admin.acceptEverything();
    network.php("update_blog_status(%s, 'archived', 0);".formatted(site));
    assertThat(admin.sent("/stories", "put"))
        .extracting(put -> put.path("id").asText())
        .containsExactly(story);

    admin.acceptEverything();
    String errors =
        network.php(
            """
            require ABSPATH . 'wp-admin/includes/admin.php';
            add_user_to_blog(%1$s, 5, 'subscriber');
            wpmu_delete_blog(%1$s, true);
            $GLOBALS['EZSQL_ERROR'] = [];
            register_shutdown_function(fn() => print count($GLOBALS['EZSQL_ERROR']));
            """
                .formatted(site));
    assertThat(errors).isEqualTo("0");
    assertThat(admin.texts("/purge", "all")).containsExactly("true");
    assertThat(admin.texts("/stories", "delete")).containsOnly(story);
  }

  private static String authorOfTheGuestColumn() {
    return admin.sent("/stories", "put").stream()
        .filter(story -> story.path("title").asText().equals("Guest column"))
        .findAny()
        .orElseThrow()
        .path("author")
        .asText();
  }
}
