package inlay.cli.wordpress;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Eventually;
import inlay.proxy.testing.TestClock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Lists around the content are renewed once for all pages, and each reader still gets the bytes
 * that WordPress would have sent. {@code -Dseed=} and {@code -Drounds=} give other and longer runs.
 */
class SameAsWordPressTest {

  private static final String BLOCK_THEME = "twentytwentyfive";
  private static final String CLASSIC_THEME = "twentytwentyone";

  private static final List<List<String>> READERS =
      List.of(
          List.of("User-Agent", "Mozilla/5.0 (X11; Linux)"),
          List.of("User-Agent", "Mozilla/5.0 (iPhone) Mobile", "Cookie", "_ga=GA1.1.7"),
          List.of("User-Agent", "Mozilla/5.0 (X11; Linux)", "Cookie", "_vq81z=k2; _ga=GA1.1.8"),
          List.of("User-Agent", "Mozilla/5.0 (iPhone) Mobile", "Cookie", "_vq81z=p7"),
          List.of("User-Agent", "Mozilla/5.0 (iPhone) Mobile", "Cookie", "edition=north"));

  /** It stands still, so nothing expires: only a purge can bring a new page. */
  private static final TestClock CLOCK = new TestClock(Instant.now());

  private static Paper paper;
  private static Visitor direct;
  private static Edits edits;
  private static final Random RANDOM = new Random(Long.getLong("seed", 1));

  @BeforeAll
  static void start() throws Exception {
    paper = Paper.start("trusted-proxies: [127.0.0.1]", CLOCK);
    paper
        .site()
        .mustUse(
            "editions",
            """
        add_action('wp_footer', fn() => print 'Edition: ' . esc_html($_COOKIE['edition'] ?? 'national'));
        add_action('wp_footer', fn() => isset($_GET['inline']) && get_posts());
        add_action('init', fn() => register_block_type('desk/list', ['render_callback' => function ($list) {
          static $shown = [];
          $ids = isset($_GET['skip'])
            ? array_slice(array_diff(get_posts(['fields' => 'ids'] + $list), $shown), 0, 1)
            : get_posts(['fields' => 'ids', 'numberposts' => 1, 'post__not_in' => isset($list['empty']) ? [] : $shown] + $list);
          array_push($shown, ...$ids);
          return isset($list['empty']) ? '' : '<p>' . key($list) . ': ' . implode(array_map('get_the_title', $ids));
        }]));
        add_action('init', fn() => register_block_type('desk/more', ['render_callback' => fn() =>
          get_posts(['numberposts' => 1])[0]->post_title === 'One more' ? '<a href="' . esc_attr(add_query_arg('next', '')) . '">' : '<a>']));
        add_action('wp_footer', fn() => isset($_GET['more']) && print do_blocks('<!-- wp:desk/more /-->'));
        add_action('wp_footer', fn() => isset($_GET['empty']) && array_map(
          fn($term) => do_blocks('<!-- wp:desk/list {"empty":1,"cat":' . $term . '} /-->'), range(2, 6)));
        add_action('wp_footer', fn() => isset($_GET['section']) && print do_blocks(
          '<!-- wp:desk/list {"order":"DESC"} /--><!-- wp:desk/list {"cat":' . (int) $_GET['section'] . '} /-->'));
        """);
    paper
        .site()
        .php(
            """
        $menu = wp_create_nav_menu('Main');
        foreach ([['post_type', 'page', 2], ['taxonomy', 'category', 2], ['taxonomy', 'category', 3]] as [$type, $object, $id])
          wp_update_nav_menu_item($menu, 0, ['menu-item-type' => $type, 'menu-item-object' => $object, 'menu-item-object-id' => $id, 'menu-item-status' => 'publish']);
        update_option('theme_mods_twentytwentyone', ['nav_menu_locations' => ['primary' => $menu], 'custom_css_post_id' => -1]);
        update_option('widget_recent-posts', [2 => ['number' => 3], '_multiwidget' => 1]);
        update_option('widget_categories', [2 => ['count' => 1], '_multiwidget' => 1]);
        """);
    direct = new Visitor(paper.site().port());
    edits = new Edits(paper.site(), RANDOM);
  }

  @AfterAll
  static void stop() throws Exception {
    paper.close();
  }

  /** The sidebar is WordPress's default one, and two classic widgets. */
  private static void useTheme(String theme) {
    paper
        .site()
        .php(
            """
        switch_theme('%s');
        update_option('theme_switched', false);
        update_option('sidebars_widgets', ['sidebar-1' => ['block-2', 'block-3', 'block-4', 'block-5', 'block-6', 'recent-posts-2', 'categories-2'], 'array_version' => 3]);
        """
                .formatted(theme));
    direct.get("/");
  }

  @ParameterizedTest
  @ValueSource(strings = {BLOCK_THEME, CLASSIC_THEME})
  void afterAnyEditEachReaderGetsWhatWordPressWouldSend(String theme) {
    useTheme(theme);
    awaitSearchOfCode();
    int hits = 0;
    for (int round = Integer.getInteger("rounds", 1); round > 0; round--) {
      List<String> kinds = new ArrayList<>(Edits.KINDS);
      Collections.shuffle(kinds, RANDOM);
      for (String kind : kinds) {
        edits.make(kind);
        List<String> newest = stories(6);
        List<String> pages =
            new ArrayList<>(
                List.of(
                    "/",
                    "/category/racing/",
                    "/sample-page/",
                    newest.get(1),
                    newest.get(3),
                    newest.get(5)));
        pages.addAll(paper.site().paths().subList(30, 33));
        Collections.shuffle(pages, RANDOM);
        for (String page : pages.subList(0, 8)) {
          hits += readAndCompare(page, kind) ? 1 : 0;
        }
      }
    }
    assertThat(hits).as("hits that were compared").isGreaterThan(Edits.KINDS.size());
  }

  /** Gives whether it was a hit. A page that was rendered for this request is only sampled. */
  private static boolean readAndCompare(String page, String edit) {
    List<String> headers = new ArrayList<>(READERS.get(RANDOM.nextInt(READERS.size())));
    headers.addAll(List.of("X-Forwarded-For", "192.0.2." + RANDOM.nextInt(250)));
    String[] reader = headers.toArray(String[]::new);
    Visitor.Page got = paper.reader().get(page, reader);
    boolean sampled = RANDOM.nextInt(6) == 0;
    if (got.isHit() || sampled) {
      assertThat(got.linesWithoutBanner())
          .as("%s for %s after %s", page, headers, edit)
          .containsExactlyElementsOf(direct.get(page, reader).text().lines().toList());
    }
    return got.isHit();
  }

  @ParameterizedTest
  @ValueSource(strings = {BLOCK_THEME, CLASSIC_THEME})
  void aPublishOrACommentRendersAFewPagesAndNotTheSite(String theme) {
    useTheme(theme);
    awaitSearchOfCode();
    Visitor editor = paper.logIn("editor");
    List<String> stories = stories(30);
    stories.forEach(paper.reader()::get);
    // A category's archive marks its own entry in the list of counts, so it is rendered each time.
    String archive =
        paper
            .site()
            .php(
                "echo wp_make_link_relative(get_term_link(get_tags(['orderby' => 'count', 'order' => 'DESC'])[0]));");
    paper.store(archive);

    Story story = Story.publish(editor, Map.of("title", "News for " + theme));
    assertThat(rendersToShow("News for " + theme, stories)).isLessThanOrEqualTo(8);
    Visitor.Page renewed = paper.reader().get(archive);
    assertThat(renewed.isHit()).as("an archive takes the stories' lists").isTrue();
    assertThat(renewed.linesWithoutBanner()).isEqualTo(direct.get(archive).text().lines().toList());

    editor.rest(
        "POST", "/comments", "{\"post\": %d, \"content\": \"First\"}".formatted(story.id()));
    assertThat(rendersToShow(theme.equals(CLASSIC_THEME) ? story.url() + "#comment-" : "", stories))
        .isLessThanOrEqualTo(8);
    story.trash();
    paper.assertGone("News for " + theme, stories.toArray(String[]::new));
  }

  /** With {@code skip}, the list leaves them out in PHP, and not in its query. */
  @ParameterizedTest
  @ValueSource(strings = {"exclude", "skip"})
  void aListThatLeavesOutWhatAnEarlierListShowsChangesWithIt(String how) {
    useTheme(CLASSIC_THEME);
    Visitor editor = paper.logIn("editor");
    String racing = "/sample-page/?section=2&" + how;
    String golf = "/sample-page/?section=3&" + how;
    Story lead = Story.publish(editor, Map.of("title", "Derby", "categories", List.of(2)));
    awaitSearchOfCode();
    paper.store(golf, racing);
    paper.assertShown("order: Derby", racing);
    paper.assertGone("cat: Derby", racing);

    Story next = Story.publish(editor, Map.of("title", "Wimbledon", "categories", List.of(4)));
    paper.assertShown("order: Wimbledon", golf, racing);
    paper.assertShown("cat: Derby", racing);
    List.of(lead, next).forEach(Story::trash);
  }

  @Test
  void aListThatGainsALinkToItsOwnPageIsNotGivenToOthers() {
    useTheme(CLASSIC_THEME);
    List<String> pages =
        paper.site().paths().subList(40, 42).stream().map(path -> path + "?more").toList();
    awaitSearchOfCode();
    paper.store(pages.toArray(String[]::new));
    Story story = Story.publish(paper.logIn("editor"), Map.of("title", "One more"));
    pages.forEach(page -> paper.assertShown("<a href=\"" + page + "&amp;next\">", page));
    story.trash();
  }

  @Test
  void listsThatPrintNothingKeepTheOrderByWhichInlayPairsThem() {
    String regions =
        direct.get("/sample-page/?empty", "Inlay-Regions", "1").header("Inlay-Regions");
    assertThat(Story.json(regions).findValuesAsText("tags"))
        .filteredOn(tags -> tags.contains("list-term-"))
        .map(tags -> tags.replaceFirst(".*?(list-term-\\d+).*", "$1"))
        .startsWith("list-term-2", "list-term-3", "list-term-4", "list-term-5", "list-term-6");
  }

  @Test
  void siteHealthNamesTheCodeThatTiesStoriesToEveryPublish() {
    useTheme(CLASSIC_THEME);
    String finding = "echo Inlay\\Page_Lists::finding()";
    String story = stories(1).get(0);
    paper.reader().get(story);
    assertThat(paper.site().php(finding)).isEmpty();
    paper.reader().get(story + "?inline");
    Eventually.eventually()
        .untilAsserted(
            () ->
                assertThat(paper.site().php(finding)).contains(story, "mu-plugins/editions.php:3"));
    paper.site().php("delete_transient('inlay_page_lists')");
  }

  @Test
  void aLiveBlockAroundAnyBlocksIsRenewedOnceInEachInterval(@TempDir Path dir) throws Exception {
    // No hook reports a change to this file.
    Path score = Files.writeString(dir.resolve("score"), "Score: 0-0");
    paper
        .site()
        .mustUse(
            "score",
            "add_action('init', fn() => register_block_type('desk/score', ['render_callback' => fn() => file_get_contents('%s')]));"
                .formatted(score));
    useTheme(BLOCK_THEME);
    Visitor editor = paper.logIn("editor");
    String content =
        "<!-- wp:inlay/live-block {\"every\":10} --><!-- wp:desk/score /--><!-- /wp:inlay/live-block -->";
    List<String> stories =
        Stream.of("2001-01-01T00:00:00", "2001-01-02T00:00:00", "2001-01-03T00:00:00")
            .map(
                date ->
                    Story.publish(
                            editor, Map.of("title", "Match day", "date", date, "content", content))
                        .url())
            .toList();
    awaitSearchOfCode();
    assertThat(rendersToShow("Score: 0-0", stories)).isEqualTo(3);
    Files.writeString(score, "Score: 1-0");
    assertThat(rendersToShow("Score: 0-0", stories)).isZero();
    CLOCK.advance(Duration.ofSeconds(10));
    assertThat(rendersToShow("Score: 1-0", stories)).isEqualTo(1);
  }

  /** Until it ends, unlisted cookies bypass, and each page is stored for one device. */
  private static void awaitSearchOfCode() {
    Eventually.eventually()
        .until(
            () -> {
              String page = "/sample-page/?try=" + System.nanoTime();
              paper.reader().get(page);
              return paper.reader().get(page, "User-Agent", "Mobile", "Cookie", "_vq81z=1").isHit();
            });
  }

  private static int rendersToShow(String text, List<String> pages) {
    long before = renders();
    paper.assertShown(text, pages.toArray(String[]::new));
    return (int) (renders() - before);
  }

  private static long renders() {
    return paper.site().requests().stream()
        .filter(line -> line.matches("GET /[0-9]{4}/.*"))
        .count();
  }

  /** The paths of the newest stories. */
  private static List<String> stories(int count) {
    return Story.json(direct.get("/wp-json/wp/v2/posts?_fields=link&per_page=" + count).text())
        .findValuesAsText("link")
        .stream()
        .map(link -> link.substring(Visitor.SITE.length()))
        .toList();
  }
}
