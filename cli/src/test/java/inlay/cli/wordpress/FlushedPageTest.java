package inlay.cli.wordpress;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A theme that calls flush() after its head. From PHP 8.4 on, that sends the headers. */
class FlushedPageTest {
  private static final String THEME =
      """
      add_action('wp_head', function () { ob_flush(); flush(); });
      add_action('wp_footer', function () {
        if (isset($_GET['late-lifetime'])) add_filter('inlay_page_lifetime', fn() => 0);
        if (isset($_GET['short-nonce'])) echo wp_create_nonce('short');
        inlay_depends_on('standings');
        echo 'Leader: ', get_option('leader');
      });
      add_filter('nonce_life', fn($life, $action = -1) => $action === 'short' ? 2 : $life, 10, 2);
      """;

  private static Paper paper;

  @BeforeAll
  static void start() throws Exception {
    paper = Paper.start("", InstantSource.system());
    paper.site().mustUse("faults", Faults.PLUGIN);
    paper.site().mustUse("theme", THEME);
    // The plugin learns from the first render that the site calls flush().
    paper.reader().get("/?first");
  }

  @AfterAll
  static void stop() throws Exception {
    paper.close();
  }

  @Test
  void isStoredWholeAndPurgedForWhatItShowedAfterTheFlush() {
    Story story = Story.publish(paper.logIn("editor"), Map.of("title", "Before the flush"));
    paper.store("/");
    assertThat(paper.reader().get("/").text()).contains("Before the flush", "</html>");
    story.change(Map.of("title", "After the flush"));
    paper.assertShown("After the flush", "/");

    paper.store("/");
    paper.site().php("update_option('leader', 'Eastvale'); inlay_changed('standings');");
    paper.assertShown("Leader: Eastvale", "/");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "do=fatal",
        "do=die",
        "do=exit",
        "do=bad-query",
        "do=lose-database",
        "do=donotcachepage",
        "late-lifetime",
        "short-nonce"
      })
  void isNotServedAgainIfItProvesUnstorableAfterTheFlush(String fault) {
    String target = "/sample-page/?" + fault;
    paper.assertUntouched(
        List.of("/sample-page/"),
        () -> {
          paper.reader().get(target);
          assertThat(paper.reader().get(target).isHit()).isFalse();
        });
    assertThat(paper.site().fetches(target)).isGreaterThanOrEqualTo(2);
  }

  @Test
  void isNotOfferedWhereItCouldNotBeWithdrawn() {
    String control = new Visitor(paper.site().port()).get("/").header("Inlay-Cache-Control");
    boolean sendsHeaders = paper.site().php("echo (int) (PHP_VERSION_ID >= 80400);").equals("1");
    assertThat(control).isEqualTo(sendsHeaders ? "no-store, reason=sent-early" : "complete");
  }
}
