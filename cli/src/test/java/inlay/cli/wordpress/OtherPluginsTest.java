package inlay.cli.wordpress;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.TestClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other plugins' data shows on the next request, and their bookkeeping purges nothing. */
class OtherPluginsTest {
  private static final String PAGE = "/sample-page/";
  private static final String GOLF = "/category/golf/";
  private static final int TENNIS = 4;
  private static Paper paper;
  private static Visitor admin;
  private static Visitor editor;

  @BeforeAll
  static void start() throws Exception {
    paper = Paper.start("", new TestClock(Instant.now()));
    paper.site().php(StandIns.TABLES + "add_option('currency', 'pounds');");
    paper.site().mustUse("other-plugins", StandIns.PLUGINS);
    paper.site().mustUse("wp-cli", StandIns.WP_CLI);
    admin = paper.logIn("admin");
    editor = paper.logIn("editor");
    // The first render of each kind finds out what all pages read.
    Stream.of(PAGE, GOLF, paper.site().paths().get(1))
        .forEach(path -> paper.reader().get(path + "?first"));
  }

  @AfterAll
  static void stop() throws Exception {
    paper.close();
  }

  @Test
  void aRestrictedCategoryShowsOnTheNextRequest() {
    Story story =
        Story.publish(editor, Map.of("content", "The scoop", "categories", List.of(TENNIS)));
    paper.store(story.url());

    call("restrict", "{\"term\": %d}".formatted(TENNIS));

    paper.assertGone("<p>The scoop", story.url());
    paper.assertShown("Members only", story.url());
  }

  @Test
  void aNewRedirectReplacesAStoredPageAndItsCounterPurgesNothing() {
    paper.store(PAGE + "?moved");

    call("redirect", "{\"path\": \"%s?moved\"}".formatted(PAGE));

    paper.assertUntouched(
        List.of(PAGE),
        () -> assertThat(paper.reader().get(PAGE + "?moved").status()).isEqualTo(301));
  }

  @Test
  void anOptionPurgesThePagesThatReadItAndNoOthers() {
    paper.store(PAGE, GOLF);
    call("option", "{\"name\": \"currency\", \"value\": \"euros\"}");
    paper.assertShown("Prices in euros", PAGE, GOLF);

    paper.store(PAGE + "?delivery");
    paper.assertUntouched(
        List.of(PAGE, GOLF),
        () -> {
          call("option", "{\"name\": \"delivery\", \"value\": \"Free delivery\"}");
          call("option", "{\"name\": \"read_by_no_page\", \"value\": 1}");
          call("rewrite", "{}");
        });
    paper.assertShown("Free delivery", PAGE + "?delivery");
  }

  @Test
  void hundredsOfOptionsTakeOneTag() {
    assertThat(new Visitor(paper.site().port()).get(PAGE).tags())
        .contains("common")
        .noneMatch(tag -> tag.matches("any-.*|option-shop.*"));
  }

  @Test
  void aTableThatAPageGotFromATransientStillPurgesIt() {
    paper.store(PAGE + "?rates=1", PAGE + "?rates=2");

    call("rate", "{\"name\": \"Reduced rate\"}");

    paper.assertShown("Reduced rate", PAGE + "?rates=2", PAGE + "?rates=1");
  }

  @Test
  void aTableWhoseTransientOnlyItsEditorFillsPurgesPagesToo() {
    paper.store(PAGE + "?fares");

    call("fare", "{\"name\": \"Night fare\"}");

    paper.assertShown("Night fare", PAGE + "?fares");
  }

  @Test
  void anyPageMayHaveGotATableFromAPersistentObjectCache() {
    String write = "$wpdb->insert('wp_unread', ['id' => 1]);";
    paper.assertUntouched(List.of(PAGE), () -> php(write));

    php("wp_using_ext_object_cache(true);" + write);

    assertThat(paper.reader().get(PAGE).isHit()).isFalse();
  }

  @Test
  void aPublishReachesListsMadeBySqlAndLeavesOtherPagesCached() {
    paper.store("/?map", PAGE + "?events");

    paper.assertUntouched(
        List.of(PAGE, GOLF),
        () -> {
          Story story = Story.publish(editor, Map.of("title", "Cup final"));
          editor.rest(
              "POST", "/comments", "{\"post\": %d, \"content\": \"Hi\"}".formatted(story.id()));
        });

    paper.assertShown("cup-final", "/?map");
    paper.assertGone("Events: 0", PAGE + "?events");
  }

  @Test
  void whatReadersAndOpenScreensWritePurgesNothing() {
    paper.assertUntouched(
        List.of(PAGE, "/?p=5"),
        () -> {
          String view = "/wp-json/other/v1/view";
          String nonce = editor.get("/wp-admin/admin-ajax.php?action=rest-nonce").text();
          assertThat(paper.reader().submit(view, Map.of()).text()).isEqualTo("[true]");
          assertThat(
                  editor
                      .submit(view, Map.of("_wpnonce", nonce), "Referer", Visitor.SITE + PAGE)
                      .text())
              .isEqualTo("[true]");
          String self = php("echo 'WordPress/', get_bloginfo('version'), '; ', home_url();");
          assertThat(editor.submit(view, Map.of("_wpnonce", nonce), "User-Agent", self).text())
              .isEqualTo("[true]");
          paper.reader().get(PAGE + "?another-visit");
          assertThat(editor.get(PAGE + "?_wpnonce=x").text()).contains("Prices in");
          editor.get("/wp-admin/tools.php");
          editor.submit("/wp-admin/admin-ajax.php", Map.of("action", "heartbeat"));
        });
  }

  @Test
  void aFieldWithACountersNameShowsWhenAnEditorSetsIt() {
    Story story = Story.publish(editor, Map.of("title", "Analysis"));
    paper.store(story.url());

    php("update_post_meta(%d, 'expert_view', 'A sure thing');".formatted(story.id()));

    paper.assertShown("A sure thing", story.url());
  }

  @Test
  void anEditorsPanelsAndNotesPurgeNothingButTheirProfileDoes() {
    Story story = Story.publish(editor, Map.of("title", "Noted"));
    String note =
        php(
            "echo wp_insert_comment(['comment_post_ID' => %d, 'comment_type' => 'note']);"
                .formatted(story.id()));

    paper.assertUntouched(
        List.of(story.url(), "/author/editor/"),
        () -> {
          editor.rest(
              "POST", "/users/me", "{\"meta\": {\"persisted_preferences\": {\"open\": true}}}");
          php(
              "wp_update_comment(['comment_ID' => %s, 'comment_content' => 'Done']);"
                  .formatted(note));
        });

    php("wp_update_user(['ID' => 2, 'meta_input' => ['mastodon' => '@desk']]);");
    assertThat(paper.reader().get("/author/editor/").isHit()).isFalse();
  }

  @Test
  void aPageThatHeadsASubmenuLeavesItWhenItIsUnpublished() {
    String[] made =
        php("""
            $page = ['post_type' => 'page', 'post_status' => 'publish'];
            echo $head = wp_insert_post($page + ['post_title' => 'Head']), ' ', get_permalink(wp_insert_post($page + ['post_content' =>
              '<!-- wp:navigation-submenu {"label":"Sections","kind":"post-type","url":"/x/","id":' . $head . '} /-->']));
            """)
            .split(" ");

    assertThat(new Visitor(paper.site().port()).get(made[1]).tags()).contains("linked-" + made[0]);
  }

  @Test
  void aSearchAndReplaceShowsEverywhereAndAWriteByIdOnItsOwnPages() {
    Story story = Story.publish(editor, Map.of("title", "Venue", "content", "Old Trafford"));
    paper.store(story.url());

    php(
        "$wpdb->query(\"UPDATE `wp_posts` SET post_content = REPLACE(post_content, 'Old T', 'New T')\");");
    paper.assertShown("New Trafford", story.url());

    paper.assertUntouched(
        List.of(PAGE, GOLF),
        () -> {
          php(
              "$wpdb->query(\"UPDATE wp_posts SET post_content = REPLACE(post_content, 'Nowhere', '')\");");
          php(
              "$wpdb->update('wp_posts', ['post_content' => 'Anfield'], ['ID' => %d]);"
                  .formatted(story.id()));
        });
    paper.assertShown("Anfield", story.url());

    php("$wpdb->delete('wp_posts', ['ID' => %d]);".formatted(story.id()));
    assertThat(paper.reader().get(story.url()).status()).isEqualTo(404);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "do_action('litespeed_purge_all')",
        "do_action('litespeed_purge_post', 2)",
        "do_action('litespeed_purge_url', '/sample-page/?say=tag')",
        "do_action('litespeed_purge', ['odds'])",
        "do_action('after_rocket_clean_post', get_post(2))",
        "do_action('rt_nginx_helper_after_fastcgi_purge_all')",
        "do_action('cli after_invoke:cache flush')",
        "inlay('purge', ['/sample-*'])",
        "inlay('purge', [], ['post' => '9,2', 'expire' => true])",
        "inlay('purge', [], ['all' => true])"
      })
  void hearsAPurge(String purge) {
    paper.store(PAGE + "?say=tag");
    php(purge);
    assertThat(paper.reader().get(PAGE + "?say=tag").isHit()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"no-cache", "rocket"})
  void storesNoPageThatAnotherCacheIsToldToLeave(String refusal) {
    paper.reader().get(PAGE + "?say=" + refusal);
    assertThat(paper.reader().get(PAGE + "?say=" + refusal).isHit()).isFalse();
  }

  @Test
  void theCommandsSayWhatHappened() {
    paper.assertUntouched(
        List.of(PAGE),
        () -> {
          assertThat(php("inlay('purge')")).startsWith("error: Name what to purge");
          assertThat(php("inlay('purge', ['/sample-page/', 'about'])"))
              .startsWith("error: \"about\" is not a URL");
          assertThat(php("inlay('stories')")).startsWith("success: The catalogue is up to date");
          assertThat(php("inlay('status')")).contains("accepts the token").doesNotContain("error:");
        });
    assertThat(
            php(
                """
                add_filter('pre_http_request', fn() => new WP_Error('down', 'No route'), 99);
                register_shutdown_function([Inlay\\Outbox::class, 'discard']);
                inlay('purge', ['/x/']);
                """))
        .startsWith("error: ")
        .contains("No route", "will be sent again");
  }

  @Test
  void setsWpCacheWhileActiveAndLeavesAnotherCachesDropInAlone() throws IOException {
    Path config = paper.site().file("wp-config.php");
    Path dropIn = paper.site().file("wp-content/advanced-cache.php");
    assertThat(new Visitor(paper.site().port()).get(PAGE).header("Set-Cookie")).isEmpty();

    plugin("deactivate_plugins");
    String original = Files.readString(config);
    assertThat(original).doesNotContain("WP_CACHE").endsWith("'wp-settings.php';\n");

    String windows = original.replace("\n", "\r\n");
    Files.writeString(config, windows);
    plugin("activate_plugin");
    assertThat(Files.readString(config)).contains("deactivated.\r\nrequire_once");
    plugin("deactivate_plugins");
    assertThat(Files.readString(config)).isEqualTo(windows);

    for (String own : List.of("define('WP_CACHE', false);\n", "if (true)\n")) {
      String custom = original.replace("require_once", own + "require_once");
      Files.writeString(config, custom);
      php("require WP_PLUGIN_DIR . '/inlay/inlay.php'; Inlay\\Cache_Constant::add(false);");
      assertThat(config).hasContent(custom);
    }

    Files.writeString(config, original);
    Files.writeString(dropIn, "<?php // Another cache's.");
    plugin("activate_plugin");
    assertThat(config).hasContent(original);
    assertThat(php("inlay('status')"))
        .contains("warning: WP_CACHE is not true", "advanced-cache.php");

    Files.delete(dropIn);
    admin.get("/wp-admin/tools.php");
    assertThat(php("var_export(WP_CACHE)")).isEqualTo("true");
  }

  private static void plugin(String function) {
    php(
        "require_once ABSPATH . 'wp-admin/includes/plugin.php'; %s('inlay/inlay.php');"
            .formatted(function));
  }

  private static void call(String route, String json) {
    admin.api("POST", "/other/v1/" + route, json);
  }

  private static String php(String code) {
    return paper.site().php(code);
  }
}
