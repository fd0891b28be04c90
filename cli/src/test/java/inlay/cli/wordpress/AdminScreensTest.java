package inlay.cli.wordpress;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Chromium;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.TestClock;
import inlay.proxy.testing.TestNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** The plugin's screens in Chromium, behind a real Inlay. */
class AdminScreensTest {
  private static final String SETTINGS =
      """
      trusted-proxies: [127.0.0.1]
      newsroom: { regions: { ie: 4h, us: 90m } }
      blocks:
        popular: { source: popular, size: 5 }
        latest: { source: latest, size: 5 }
        trending: { source: trending }
        calendar: { source: calendar }
        odds: { source: pushed, params: [match] }
      """;
  private static final String BLOCK = ".wp-block-inlay-live-block";
  private static final String OLD_PAGES = "Readers may see old pages";
  private static final String BANNER_SCREEN = "/wp-admin/admin.php?page=inlay-banner";
  private static final List<String> UNRELATED = List.of("/category/golf/");

  /**
   * It starts with a slot of views and hardly moves, so that no slot ends and no page expires. It
   * is ahead of WordPress, or new stories would be hidden as dated in the future.
   */
  private static final TestClock CLOCK =
      new TestClock(Instant.ofEpochSecond(Instant.now().getEpochSecond() / 600 * 600 + 1800));

  private static Paper paper;
  private static Chromium chromium;
  private static Screen screen;
  private static Visitor editor;

  @BeforeAll
  static void start() throws Exception {
    paper = Paper.start(SETTINGS, CLOCK);
    chromium = Chromium.resolving(Visitor.HOST, paper.node().port());
    screen = new Screen(chromium.driver());
    screen.logIn("admin");
    editor = paper.logIn("editor");
  }

  @AfterAll
  static void stop() throws Exception {
    chromium.close();
    paper.close();
  }

  @Test
  void theBlockEditorSaysAfterEachSaveThatItHasNotReachedReaders() {
    Story story = Story.publish(editor, Map.of("title", "Libel", "content", "Words"));
    screen.openEditor("/wp-admin/post.php?action=edit&post=" + story.id());
    String notice = ".components-notice.is-error";
    whileInlayIsAway(
        () -> {
          retitle(" withdrawn");
          screen.awaitText(notice, OLD_PAGES, "Inlay does not answer at");
          screen.assertFitsAPhone("save-notice", notice);
          screen.click(notice + " .components-notice__dismiss");
          screen.awaitNoText(notice, OLD_PAGES);
          retitle(" again");
          screen.awaitText(notice, OLD_PAGES);
        });
    screen.awaitNoText(notice, OLD_PAGES);
    paper.assertShown(" again", story.url());
  }

  @Test
  void aQuickEditSaysThatItHasNotReachedReaders() {
    screen.open("/wp-admin/edit.php?post_status=publish");
    whileInlayIsAway(
        () -> {
          screen.browser().executeScript("document.querySelector('.editinline').click()");
          screen.find("#the-list input[name=post_title]").sendKeys(" quickly", Keys.ENTER);
          screen.awaitText(".inlay-waiting", OLD_PAGES);
          screen.awaitText("#the-list tr:first-child .inlay-views", "Not known");
          screen.assertFitsAPhone("quick-edit", ".inlay-waiting");
        });
    screen.awaitNoText(".inlay-waiting", OLD_PAGES);
  }

  @Test
  void widgetsWarnOfAFailedPurgeAndTheCustomizerFillsAChangedBlock() {
    String theme =
        paper
            .site()
            .php(
                """
            echo get_stylesheet();
            switch_theme('twentytwentyone');
            update_option('theme_switched', false);
            update_option('widget_block', ['_multiwidget' => 1,
              2 => ['content' => '<!-- wp:inlay/live-block {"name":"popular"} /-->'],
              3 => ['content' => '<!-- wp:group --><div class="wp-block-group"><!-- wp:heading --><h2>Recent Posts</h2><!-- /wp:heading --><!-- wp:latest-posts /--></div><!-- /wp:group -->']]);
            update_option('sidebars_widgets', ['sidebar-1' => ['block-2', 'block-3'], 'array_version' => 3]);
            """);
    try {
      screen.open("/sample-page/");

      screen.assertFitsAPhone("classic-theme", BLOCK);
      assertThat(pixels(BLOCK + " h2"))
          .isBetween(pixels("#block-3 h2") * 0.8, pixels("#block-3 h2") * 1.2);

      screen.openEditor(
          "/wp-admin/customize.php?url=/sample-page/&autofocus[section]=sidebar-widgets-sidebar-1");
      screen.awaitText(BLOCK, "Most read");
      screen.click(BLOCK);
      screen
          .browser()
          .executeScript(
              """
          const widget = wp.customize('widget_block[2]');
          widget.set({ raw_instance: { content: '<!-- wp:inlay/live-block {"name":"latest","params":{"category":"golf"}} /-->' } });""");
      screen.inFrame("#customize-preview iframe", () -> screen.awaitText(BLOCK, "Latest in golf"));
      screen.save("customizer");
      whileInlayIsAway(
          () -> {
            screen.click("#save");
            screen.awaitText("#customize-notifications-area", OLD_PAGES);
            screen.assertFitsAPhone("customizer-notice", "body");
          });

      screen.openEditor("/wp-admin/widgets.php");
      screen.click(BLOCK);
      whileInlayIsAway(
          () -> {
            screen.choose("Limit to", "All stories");
            screen.click(".edit-widgets-header__actions .is-primary" + Screen.ENABLED);
            screen.awaitText(".components-notice.is-error", OLD_PAGES);
            screen.assertFitsAPhone("widgets", "body");
          });
    } finally {
      paper
          .site()
          .php("switch_theme('%s'); update_option('theme_switched', false);".formatted(theme));
    }
  }

  @Test
  void aListIsFoundByNamePickedAndPreviewedAndShowsAsSoonAsItIsPublished() {
    Story.publish(editor, Map.of("title", "Photo finish", "categories", List.of(3)));
    screen.openEditor("/wp-admin/post-new.php");
    screen.inCanvas(
        () -> screen.find(".editor-post-title__input").sendKeys("Written in a browser"));
    screen.insertBlock("most read", "Most read");
    screen.inCanvas(() -> screen.awaitText(BLOCK, "Most read", "Photo finish"));

    screen.type("Name in Inlay", "trending");
    screen.choose("Region", "ie");
    screen.inCanvas(() -> screen.awaitText(BLOCK, "Trending in ie"));

    screen.type("Name in Inlay", "latest");
    screen.choose("Limit to", "Tag");
    pick("Tag", "odds");
    screen.choose("Limit to", "Category");
    pick("Category", "Racing");
    screen.inCanvas(() -> screen.awaitText(BLOCK, "Latest in racing", "Photo finish"));
    screen.assertFitsAPhone("live-block", "body");

    String[] lists = {"/", "/category/uncategorized/", "/author/admin/", "/feed/"};
    paper.store(lists);
    AtomicReference<String> story = new AtomicReference<>();
    paper.assertUntouched(UNRELATED, () -> story.set(screen.publish()));
    paper.assertShown("Written in a browser", lists);
    eventually().untilAsserted(() -> paper.assertShown("Latest in racing", story.get()));
  }

  @Test
  void aBlockThatShowsItsFallbackSaysWhy() {
    Story story =
        Story.publish(
            editor,
            Map.of(
                "title", "Mistakes",
                "content",
                    """
                    <!-- wp:inlay/live-block {"name":"populr"} /-->
                    <!-- wp:inlay/live-block {"name":"latest","params":{"category":"golf","tag":"odds"}} /-->
                    <!-- wp:inlay/live-block {"name":"odds","params":{"match":"7"}} /-->"""));
    String[] causes = {
      "no block has this name; Inlay's settings have calendar, latest, odds, popular, trending",
      "only one of [category, tag]",
      "nothing is pushed"
    };
    String question = "{\"url\": \"%s\"}".formatted(story.url());
    assertThat(paper.node().admin("POST", "/explain", question).text())
        .contains("\\\"populr\\\" shows its fallback: " + causes[0]);
    screen.open(URI.create(story.url()).getPath() + "?preview=true");
    screen.awaitText(".inlay-problem", causes);

    String edit = "/wp-admin/post.php?action=edit&post=" + story.id();
    screen.openEditor(edit);
    screen.inCanvas(
        () -> {
          screen.awaitText(BLOCK, causes);
          screen.click(BLOCK);
        });
    screen.awaitText(".block-editor-block-inspector", "no block of this name");
    screen.save("causes");
    screen.type("Name in Inlay", "Popular");
    screen.inCanvas(() -> screen.awaitText(BLOCK, "Most read"));
    screen.awaitNoText(".block-editor-block-inspector", "no block of this name");

    whileInlayIsAway(
        () -> {
          screen.openEditor(edit);
          screen.inCanvas(
              () -> {
                screen.awaitText(BLOCK, "Inlay does not answer at");
                screen.click(BLOCK);
              });
          screen.field("Name in Inlay");
          assertThat(screen.text(".block-editor-block-inspector")).doesNotContain("no block");
        });
  }

  @Test
  void aNamelessBlockKeepsItsContentAndTakesAnInterval() {
    screen.openEditor("/wp-admin/post-new.php");
    screen.inCanvas(() -> screen.find(".editor-post-title__input").sendKeys("Renewed"));
    screen.insertBlock("live block", "Live block");
    screen.choose("Renew", "Every minute");
    screen.inCanvas(
        () -> {
          screen.click(BLOCK + " .block-editor-default-block-appender__content");
          screen.find(BLOCK + " [contenteditable=true]").sendKeys("Half time");
        });
    screen.save("nameless");
    screen.insertBlock("greeting", "Member block");
    screen.inCanvas(() -> screen.awaitText(".wp-block-inlay-member-block", "greeting"));
    String story = screen.publish();

    assertThat(paper.reader().get(story).html().select(BLOCK).text()).isEqualTo("Half time");
    assertThat(
            paper.site().php("echo get_post(url_to_postid('%s'))->post_content;".formatted(story)))
        .contains("{\"every\":60}");
  }

  @Test
  void aListLooksLikeItsNeighboursAndTakesBlockSupports() {
    Story story =
        Story.publish(
            editor,
            Map.of(
                "title", "A headline",
                "content",
                    """
                    <!-- wp:paragraph --><p id="text">The story.</p><!-- /wp:paragraph -->
                    <!-- wp:inlay/live-block {"name":"popular"} /-->
                    <!-- wp:inlay/live-block {"name":"latest","className":"styled","style":{"color":{"background":"#eeeeee"},"typography":{"fontSize":"14px"}}} /-->
                    <!-- wp:inlay/live-block {"name":"calendar"} /-->"""));
    screen.open(URI.create(story.url()).getPath());

    assertThat(pixels(".inlay-popular h2")).isBetween(pixels("#text"), pixels("#text") * 1.2);
    assertThat(pixels(".styled li")).isEqualTo(14);
    assertThat(screen.find(".styled").getCssValue("background-color")).contains("238, 238, 238");

    screen.assertFitsAPhone("block-theme", BLOCK);
  }

  @Test
  void onTheArchiveOfAMonthTheCalendarShowsThatMonth() {
    String marker =
        """
        query_posts('%s');
        echo inlay_live_block('calendar');""";
    assertThat(paper.site().php(marker.formatted("year=2024&monthnum=3&day=9")))
        .contains("month=\"2024-03\"");
    assertThat(paper.site().php(marker.formatted("m=202411"))).contains("month=\"2024-11\"");
    assertThat(paper.site().php(marker.formatted("year=2024"))).doesNotContain("month");
  }

  @Test
  void theAdminBarPurgesByKeyboardOnAPhoneAndFromAPreview() {
    Story story = Story.publish(editor, Map.of("title", "Purged by hand"));
    String path = URI.create(story.url()).getPath();
    String menu = "#wp-admin-bar-inlay > .ab-item";

    assertPurges(
        path,
        () -> {
          screen.open(path + "?preview=true");
          screen.find(menu).sendKeys(Keys.ENTER);
          new Actions(screen.browser()).sendKeys(Keys.TAB, Keys.ENTER).perform();
          screen.awaitText("#inlay-outcome", "Inlay purged " + path);
          assertThat(screen.browser().getCurrentUrl()).contains("preview=true");
        });
    screen.onPhone(
        () ->
            assertPurges(
                path,
                () -> {
                  screen.open(path);
                  screen.click(menu);
                  screen.awaitText("#wp-admin-bar-inlay", "Purge this page");
                  screen.save("bar-phone");
                  screen.click("#wp-admin-bar-inlay-purge-page a");
                  screen.awaitText("#inlay-outcome", "Inlay purged " + path);
                  screen.save("bar-outcome-phone");
                }));
    screen.click("#inlay-outcome button");
    screen.awaitNoText("#inlay-outcome", "purged");

    whileInlayIsAway(
        () -> {
          editor.get(
              editor.get(path).html().expectFirst("#wp-admin-bar-inlay-purge-page a").attr("href"));
          assertThat(editor.get(path).html().select("#inlay-outcome").text())
              .contains("Not purged yet");
        });
    Story draft = Story.publish(editor, Map.of("title", "Draft", "status", "draft"));
    assertThat(editor.get("/?preview=true&p=" + draft.id()).text())
        .contains("wpadminbar")
        .doesNotContain("inlay-purge-page");
  }

  @Test
  void aWrongTokenOrAddressGetsOneSentenceWithTheFix() throws IOException {
    paper.site().mustUse("inlay-wiring", "");
    String admin = paper.node().adminUrl();
    try {
      screen.open("/wp-admin/options-general.php?page=inlay");
      assertSettingsSay(admin, "wrong", "does not accept the token: copy");
      screen.assertFitsAPhone("settings", "body");
      assertSettingsSay(closedPort(), TestNode.TOKEN, "check that it is running");
      assertSettingsSay(paper.site().url(), TestNode.TOKEN, "is not Inlay's admin port");
      saveSettings(admin, TestNode.TOKEN);
      screen.awaitText(".notice", "Settings saved.", "accepts the token");
    } finally {
      connectTo(admin);
    }
  }

  @Test
  void aBannerChangesAnOpenPageAndPurgesNothing() {
    String text = "Final <b>called off</b> &amp; \"refunds\" [live_block name=popular] 🏇";
    String page = "/category/tennis/";
    try (Chromium other = Chromium.resolving(Visitor.HOST, paper.node().port())) {
      var reader = new Screen(other.driver());
      paper.assertUntouched(
          List.of(page),
          () -> {
            reader.open(page);
            reader.browser().executeScript("window.sameLoad = true");
            screen.open(BANNER_SCREEN);
            fill("text", text);
            fill("link", "javascript:void(0)");
            screen.click("button[name=publish]");
            screen.awaitText("#inlay-complaint", "The link must start with");
            assertThat(screen.field("Text").getDomProperty("value")).isEqualTo(text);
            screen.type("Link", "/sample-page/?a=1&b=2");
            screen.click("button[name=publish]");
            screen.awaitText("#inlay-banner-state", "showing now");
            screen.assertFitsAPhone("banner-screen", "body");

            reader.awaitText(".inlay-banner", text);
            assertThat(reader.find(".inlay-banner a").getDomAttribute("href"))
                .isEqualTo("/sample-page/?a=1&b=2");
            reader.assertFitsAPhone("banner", ".inlay-banner");
            paper.assertShown("called off", "/", "/no-such-page/");

            screen.click("button[name=withdraw]");
            reader.awaitNoText(".inlay-banner", "called off");
            assertThat(reader.browser().executeScript("return window.sameLoad")).isEqualTo(true);
          });
    }
  }

  @Test
  void aBannerKeepsItsTimesInTheSitesZoneAndOutlastsAnOutage() {
    paper.site().php("update_option('timezone_string', 'Asia/Tokyo');");
    LocalDateTime now = LocalDateTime.now(ZoneId.of("Asia/Tokyo")).truncatedTo(ChronoUnit.MINUTES);
    assertThat(postBanner("Too late", "", now.minusHours(1).toString()).text())
        .contains("The end must be");
    assertThat(postBanner(" ", "", "").text()).contains("needs a text");
    assertThat(postBanner("No such day", "2031-02-30T10:00", "").text())
        .contains("There is no time");
    assertThat(paper.logIn("author").get(BANNER_SCREEN).status()).isEqualTo(403);

    whileInlayIsAway(
        () -> {
          postBanner("Replaced", "", "");
          postBanner("Embargoed", now.plusHours(2).toString(), now.plusHours(3).toString());
          assertThat(editor.get(BANNER_SCREEN).text())
              .contains("has not reached readers yet", OLD_PAGES);
        });
    assertThat(editor.get(BANNER_SCREEN).text()).contains("will show from");
    paper.assertGone("inlay-banner-text", "/");

    Instant before = CLOCK.instant();
    try {
      CLOCK.set(Instant.now().plus(Duration.ofMinutes(150)));
      paper.assertShown("Embargoed", "/");
      CLOCK.advance(Duration.ofHours(1));
      paper.assertGone("Embargoed", "/");
    } finally {
      CLOCK.set(before);
    }

    postBanner("Left behind", "", "");
    paper.assertShown("Left behind", "/");
    paper.site().php("delete_option('inlay_banner'); do_action('activate_inlay/inlay.php');");
    paper.assertGone("Left behind", "/");
  }

  @Test
  void theDashboardAndTheListOfPostsShowWhatIsRead() {
    read(Story.publish(editor, Map.of("title", "Quiet news")), 3);
    Story top =
        Story.publish(
            editor, Map.of("title", "Odds &lt;b&gt;slashed on the favourite for the big race"));
    read(top, 12);
    CLOCK.advance(Duration.ofSeconds(2)); // Views are stored each second.
    eventually()
        .until(() -> paper.node().admin("GET", "/views/top", null).text().contains("\"views\":12"));

    screen.open("/wp-admin/");
    screen.awaitText(".inlay-reading", "Last ten minutes", "Today");
    assertThat(screen.text(".inlay-reading li").lines())
        .containsSubsequence(
            "Odds <b>slashed on the favourite for the big race", "12", "Quiet news", "3");
    assertThat(screen.find(".inlay-reading svg").getDomAttribute("aria-label")).endsWith("0, 12");

    screen.assertFitsAPhone("dashboard", "#inlay-reading");
    screen.open("/wp-admin/edit.php");
    screen.awaitText("#post-" + top.id() + " .inlay-views", "12 today", "12 in 7 days");
    screen.assertFitsAPhone("posts", "#the-list tr");

    whileInlayIsAway(
        () -> {
          screen.open("/wp-admin/");
          screen.awaitText(".inlay-reading", "Inlay does not answer at");
        });
    try (TestNode noLists = TestNode.start("origin: " + paper.site().url())) {
      connectTo(noLists.adminUrl());
      screen.open("/wp-admin/");
      screen.awaitText(".inlay-reading", "popular: { source: popular }");
      assertThat(editor.get("/wp-admin/edit.php").text()).doesNotContain("column-inlay-views");
    } finally {
      connectTo(paper.node().adminUrl());
    }
    screen.open("/wp-admin/edit.php");
    eventually()
        .until(() -> editor.get("/wp-admin/edit.php").text().contains("column-inlay-views"));
    assertThat(paper.logIn("reader").get("/wp-admin/admin-ajax.php?action=inlay_views").status())
        .isEqualTo(403);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /preview | {"name": "latest"}                       | expected JSON such as
          /preview | {"name": 7, "site": "https://news.test"} | expected JSON such as
          /preview | not JSON                                 | not valid JSON
          /views   | {"stories": "12"}                        | must be a list of ids
          """)
  void theCallsBehindTheScreensNameWhatIsWrongWithABody(String path, String body, String cause) {
    Answer answer = paper.node().admin("POST", path, body);
    assertThat(answer.status()).isEqualTo(400);
    assertThat(answer.text()).contains(cause);
  }

  /**
   * Readers still get through, but the plugin's calls do not. Afterwards, cron sends what waits.
   */
  private static void whileInlayIsAway(Runnable work) {
    connectTo(closedPort());
    try {
      work.run();
    } finally {
      connectTo(paper.node().adminUrl());
      paper.site().php("do_action('inlay_retry');");
    }
  }

  private static String closedPort() {
    return "http://127.0.0.1:" + RedisServer.freePort();
  }

  private static void connectTo(String adminUrl) {
    try {
      paper.site().connectPlugin(adminUrl, TestNode.TOKEN);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void retitle(String more) {
    screen.inCanvas(() -> screen.find(".editor-post-title__input").sendKeys(Keys.END, more));
    screen.click(".editor-post-publish-button" + Screen.ENABLED);
  }

  private static void pick(String label, String name) {
    screen.field(label).sendKeys(name.substring(0, 3));
    screen.click(By.xpath("//li[@role = 'option'][. = '" + name + "']"));
  }

  private static double pixels(String css) {
    return Double.parseDouble(screen.find(css).getCssValue("font-size").replace("px", ""));
  }

  private static void assertPurges(String path, Runnable purge) {
    paper.store(path);
    paper.assertUntouched(UNRELATED, purge);
    assertThat(paper.reader().get(path).isHit()).isFalse();
  }

  private static void saveSettings(String adminUrl, String token) {
    screen.type("Admin URL", adminUrl);
    screen.type("Token", token);
    screen.click("#submit");
  }

  private static void assertSettingsSay(String adminUrl, String token, String fix) {
    saveSettings(adminUrl, token);
    screen.awaitText(".notice", fix);
    assertThat(screen.text("#wpbody .notice").strip().lines())
        .hasSize(2)
        .startsWith("Inlay is not working with this site")
        .noneMatch(line -> line.contains("cURL") || line.contains("Bearer"));
  }

  /** ChromeDriver cannot type an emoji. */
  private static void fill(String name, String value) {
    screen
        .browser()
        .executeScript("arguments[0].value = arguments[1]", screen.find("#inlay-" + name), value);
  }

  private static Visitor.Page postBanner(String text, String from, String until) {
    String nonce = editor.get(BANNER_SCREEN).html().expectFirst("#_wpnonce").val();
    return editor.submit(
        BANNER_SCREEN, Map.of("_wpnonce", nonce, "text", text, "from", from, "until", until));
  }

  private static void read(Story story, int readers) {
    for (int i = 1; i <= readers; i++) {
      paper
          .reader()
          .get(
              story.url(),
              "User-Agent",
              "Mozilla/5.0 (X11; Linux) Firefox/130.0",
              "X-Forwarded-For",
              "203.0.113." + i);
    }
  }
}
