package inlay.newsroom.feature;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Chromium;
import inlay.proxy.testing.Scenario;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.chrome.ChromeDriver;

/** A page that Chromium loads ahead is a view if it is shown, and only then. */
class PrefetchedViewsTest extends Scenario {
  private static final String RULES = "<script type=speculationrules>{}</script>";
  private static final String SCRIPT = "<script async src=\"/_inlay/view.js\"></script>";

  private ChromeDriver browser;

  @BeforeEach
  void site() {
    storiesHave(RULES);
    start("blocks: { popular: { source: popular } }");
    for (String id : List.of("read", "unread")) {
      inlay.admin(
          "PUT", "/stories/" + id, "{\"url\":\"/%s/\",\"title\":\"A story\"}".formatted(id));
    }
    browser = closing(Chromium.asReader()).driver();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<script type=speculationrules>{\"prefetch\":[{\"urls\":[\"/read/\",\"/unread/\"]}]}</script>",
        "<script type=speculationrules>{\"prerender\":[{\"urls\":[\"/read/\",\"/unread/\"]}]}</script>"
      })
  void countsOnlyThePageThatIsOpened(String hint) {
    assertOnlyTheOpenedPageCounts(hint);
  }

  @Test
  void aSiteWithNoSpeculationRulesCanAddTheScriptItself() {
    storiesHave(SCRIPT);
    assertOnlyTheOpenedPageCounts(
        "<link rel=prefetch href=/read/><link rel=prefetch href=/unread/>");
  }

  private void storiesHave(String markup) {
    String story = "<!doctype html><html><body>" + markup + "</body></html>";
    // The test's clock is in the past, and the browser must still take the page for fresh.
    origin.otherwise(request -> response(200, story, "Cache-Control: max-age=2000000000"));
  }

  private void assertOnlyTheOpenedPageCounts(String hint) {
    origin.on("/", response(200, "<html><body>" + hint + "<a href=/read/>Read</a></body></html>"));
    browser.get(inlay.url());
    origin.awaitFetches("/read/", 1);
    origin.awaitFetches("/unread/", 1);

    browser.findElement(By.linkText("Read")).click();

    awaitOneView();
    assertThat(beacons()).isOne();
    assertThat(inlay.admin("GET", "/stories/unread", null).text()).contains("\"views\":{}");
  }

  @Test
  void anOrdinaryVisitCountsWithNoBeacon() {
    browser.get(inlay.url() + "/read/");

    awaitOneView();
    assertThat(beacons()).isZero();
  }

  private long beacons() {
    return (Long)
        browser.executeScript(
            "return performance.getEntriesByName(location.origin + '/_inlay/view').length");
  }

  private void awaitOneView() {
    eventually()
        .pollInterval(Duration.ofMillis(100))
        .untilAsserted(
            () -> {
              clock.advance(Duration.ofSeconds(1));
              assertThat(inlay.admin("GET", "/stories/read", null).text())
                  .contains("\"2026-03-04\":1}");
            });
  }
}
