package inlay.cli.wordpress;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import inlay.proxy.testing.Chromium;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.WordPress;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;

/** A reader in Chromium. The site is at 127.0.0.1, since browsers prefetch only on secure sites. */
class ReaderBrowserTest {
  private static WordPress site;
  private static TestNode node;

  @BeforeAll
  static void start() throws IOException {
    String address = "127.0.0.1:" + RedisServer.freePort();
    site = WordPress.start("http://" + address);
    node =
        TestNode.start(
            """
            origin: %s
            listen: %s
            blocks: { popular: { source: popular } }
            """
                .formatted(site.url(), address));
    site.installPlugin(node.adminUrl(), TestNode.TOKEN);
  }

  @AfterAll
  static void stop() {
    node.close();
    site.close();
  }

  @Test
  void aClickOnAStoryCountsOnce() {
    String path = site.paths().get(1);
    String id = site.php("echo url_to_postid(home_url('%s'));".formatted(path));
    boolean prefetches = site.php("echo (int) class_exists('WP_Speculation_Rules');").equals("1");
    try (Chromium chromium = Chromium.asReader()) {
      ChromeDriver browser = chromium.driver();
      browser.get(node.url());
      WebElement link = browser.findElement(By.cssSelector("h2 a[href$='%s']".formatted(path)));

      new Actions(browser).clickAndHold(link).perform();
      eventually().until(() -> !prefetches || site.fetches(path) == 1);
      new Actions(browser).release().perform();

      eventually().until(() -> views(id) > 0);
      assertThat(browser.executeScript("return performance.getEntries()[0].deliveryType"))
          .isEqualTo(prefetches ? "navigational-prefetch" : "");
      eventually().during(Duration.ofSeconds(2)).until(() -> views(id) == 1);
    }
  }

  @Test
  void aSecondPageViewRevalidatesNoAsset() {
    try (Chromium chromium = Chromium.asReader()) {
      Map<String, Long> first = assetsOf(chromium.driver(), site.paths().get(2));
      Map<String, Long> second = assetsOf(chromium.driver(), site.paths().get(3));

      assertThat(first.keySet()).anyMatch(url -> url.contains("/wp-includes/"));
      assertThat(first.values()).allMatch(bytes -> bytes > 0);
      assertThat(second.keySet()).isEqualTo(first.keySet());
      assertThat(second).allSatisfy((url, bytes) -> assertThat(bytes).as(url).isZero());
    }
  }

  /**
   * Opens a page, and gives the bytes transferred for each asset; a 304 counts as 300. The emoji
   * script is left out, since it loads at no fixed time and only where a font is missing.
   */
  @SuppressWarnings("unchecked")
  private static Map<String, Long> assetsOf(ChromeDriver browser, String path) {
    browser.get(node.url() + path);
    return (Map<String, Long>)
        browser.executeScript(
            """
            return document.fonts.ready.then(() => Object.fromEntries(performance.getEntriesByType('resource')
              .filter(entry => /\\.(css|js|woff2|ttf)\\b/.test(entry.name) && !entry.name.includes('wp-emoji'))
              .map(entry => [entry.name, entry.transferSize])));""");
  }

  private static int views(String id) {
    JsonNode story = Story.json(node.admin("GET", "/stories/" + id, null).text());
    return story.path("views").valueStream().mapToInt(JsonNode::asInt).sum();
  }
}
