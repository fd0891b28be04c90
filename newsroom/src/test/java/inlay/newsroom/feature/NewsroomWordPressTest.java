package inlay.newsroom.feature;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.TestClock;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.WordPress;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The importer comes first, because the other test installs the plugin. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NewsroomWordPressTest {
  private static WordPress wordPress;

  private final TestClock clock = new TestClock(Instant.now().plus(Duration.ofMinutes(5)));

  @BeforeAll
  static void start() throws IOException {
    wordPress = WordPress.start("http://" + TestNode.HOST);
  }

  @AfterAll
  static void stop() {
    wordPress.close();
  }

  @Test
  @Order(1)
  void theTimerImportsWhatIsPublicAndFollowsChanges() throws IOException {
    String id = post("'post_title' => 'Tom & Jerry\\'s <em>“café”</em>', 'tags_input' => 'Мир'");
    List<String> hidden =
        List.of(
            post("'post_status' => 'draft'"),
            post("'post_status' => 'private'"),
            post("'post_password' => 'x'"));
    long count =
        Long.parseLong(
            wordPress.php(
                """
                global $wpdb;
                $when = '2020-01-01 00:00:00';
                for ($i = 0; $i < 110; $i++) $wpdb->insert($wpdb->posts, ['post_name' => "old-$i", 'post_title' => '',
                  'post_content' => '', 'post_excerpt' => '', 'to_ping' => '', 'pinged' => '', 'post_content_filtered' => '',
                  'post_date' => $when, 'post_date_gmt' => $when, 'post_modified' => $when, 'post_modified_gmt' => $when]);
                echo count(get_posts(['numberposts' => -1, 'has_password' => false, 'fields' => 'ids']));"""));
    try (TestNode inlay = node("newsroom: { import: { every: 1m } }")) {
      inlay.admin("PUT", "/stories/own", "{\"url\":\"/own\",\"title\":\"Not WordPress's\"}");
      awaitImport(inlay, count + 1);
      JsonNode story = json(inlay, "/stories/" + id);
      assertThat(story.path("title").asText()).isEqualTo("Tom & Jerry’s “café”");
      assertThat(story.path("author").asText()).isEqualTo("admin");
      assertThat(story.path("tags").get(0).asText()).isEqualTo("%d0%bc%d0%b8%d1%80");
      assertThat(hidden)
          .allMatch(each -> inlay.admin("GET", "/stories/" + each, null).status() == 404);

      int before = wordPress.requests().size();
      String added = post("'post_title' => 'New'");
      wordPress.php("wp_update_post(['ID' => %s, 'post_password' => 'x']);".formatted(id));
      clock.advance(Duration.ofMinutes(1));
      eventually().until(() -> inlay.admin("GET", "/stories/" + added, null).status() == 200);
      awaitImport(inlay, count + 1);
      assertThat(inlay.admin("GET", "/stories/" + id, null).status()).isEqualTo(404);
      assertThat(wordPress.requests().stream().skip(before))
          .noneMatch(request -> request.contains("orderby=id"));

      wordPress.php("wp_trash_post(%s);".formatted(added));
      clock.advance(Duration.ofMinutes(1));
      awaitImport(inlay, count);
      assertThat(inlay.admin("GET", "/stories/own", null).status()).isEqualTo(200);
    }
  }

  @Test
  @Order(2)
  void readingReordersACachedPageAndTrashingTakesEffectAtOnce() throws IOException {
    wordPress.mustUse(
        "popular",
        "add_action('wp_footer', function () { echo '<live-block name=\"popular\"></live-block>'; });");
    try (TestNode inlay =
        node("trusted-proxies: [127.0.0.1]\nblocks: { popular: { source: popular, size: 3 } }")) {
      wordPress.installPlugin(inlay.adminUrl(), TestNode.TOKEN);
      List<String> ids =
          List.of(
              post("'post_title' => 'One'"),
              post("'post_title' => 'Two'"),
              post("'post_title' => 'Three'"));
      String page = wordPress.paths().get(10);
      eventually()
          .untilAsserted(
              () -> assertThat(popular(inlay.get(page))).containsExactlyInAnyOrderElementsOf(ids));
      List<String> newest = popular(inlay.get(page));
      long fetches = wordPress.fetches(page);

      for (int place = 0; place < 3; place++) {
        String path =
            URI.create(json(inlay, "/stories/" + newest.get(place)).path("url").asText()).getPath();
        for (int reader = 0; reader <= place; reader++) {
          inlay.get(
              path, "User-Agent: " + OnBothStores.BROWSER, "X-Forwarded-For: 198.51.100." + reader);
        }
      }
      assertThat(popular(inlay.get(page))).as("within the slot").isEqualTo(newest);
      eventually()
          .pollInterval(Duration.ofMillis(100))
          .until(
              () -> {
                clock.advance(Duration.ofSeconds(1));
                return json(inlay, "/stories").at("/views/counted").asInt() == 6;
              });

      clock.advance(Duration.ofMinutes(10));
      eventually()
          .untilAsserted(
              () ->
                  assertThat(popular(inlay.get(page)))
                      .containsExactly(newest.get(2), newest.get(1), newest.get(0)));
      assertThat(wordPress.fetches(page)).isEqualTo(fetches);

      wordPress.php("wp_trash_post(%s);".formatted(newest.get(2)));
      // A block that is late shows nothing, but the first list to be shown must be right.
      assertThat(eventually().until(() -> popular(inlay.get(page)), list -> !list.isEmpty()))
          .hasSize(3)
          .startsWith(newest.get(1), newest.get(0))
          .doesNotContain(newest.get(2));
    }
  }

  private TestNode node(String yaml) {
    return TestNode.start(
        "origin: %s\nhosts: [%s]\n%s".formatted(wordPress.url(), TestNode.HOST, yaml), clock);
  }

  private static String post(String fields) {
    return wordPress.php(
        "echo wp_insert_post([%s] + ['post_status' => 'publish', 'post_title' => 'T', 'post_content' => 'C', 'post_author' => 1]);"
            .formatted(fields));
  }

  private static void awaitImport(TestNode inlay, long stories) {
    eventually()
        .untilAsserted(
            () -> {
              assertThat(json(inlay, "/stories").path("count").asLong()).isEqualTo(stories);
              assertThat(json(inlay, "/import").toString())
                  .contains("\"running\":false", "\"error\":\"\"");
            });
  }

  private static JsonNode json(TestNode inlay, String target) throws IOException {
    return new ObjectMapper().readTree(inlay.admin("GET", target, null).text());
  }

  private static List<String> popular(Answer answer) {
    return Jsoup.parse(answer.text()).select(".inlay-popular [data-story]").eachAttr("data-story");
  }
}
