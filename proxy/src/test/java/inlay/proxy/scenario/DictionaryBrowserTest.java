package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Chromium;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.chrome.ChromeDriver;

/** Chromium takes a dictionary by itself, and shows pages that are spliced from zstd frames. */
class DictionaryBrowserTest extends DictionaryScenario {
  private final AtomicInteger views = new AtomicInteger();
  private ChromeDriver browser;

  /** Opens a page that the browser has not seen, checks it, and gives the size of its body. */
  private long view() {
    String odds = views.incrementAndGet() + "/1";
    assertThat(inlay.admin("PUT", "/blocks/odds", "<b>" + odds + " – é</b>").status())
        .isEqualTo(200);
    String target = "/view-" + views.get();
    browser.get(inlay.url() + target);
    assertThat(browser.executeScript("return document.body.innerHTML"))
        .isEqualTo(
            content(target).replaceAll("<live-block.*?</live-block>", "<b>" + odds + " – é</b>"));
    return (Long)
        browser.executeScript(
            "return performance.getEntriesByType('navigation')[0].encodedBodySize");
  }

  private Object coding() {
    return browser.executeScript(
        "return performance.getEntriesByType('navigation')[0].contentEncoding");
  }

  @Test
  void pagesWithLiveBlocksAreRightAcrossAChangeOfDictionary() {
    theme = markup(1, 600);
    sidebar = "<p><live-block name=odds>none</live-block></p>".repeat(12);
    start("blocks: { odds: { source: pushed } }");
    String host = "Host: 127.0.0.1:" + inlay.port();
    browser = closing(Chromium.asReader()).driver();
    long gzip = view();

    readStories(inlay, host);
    eventually().pollInterval(Duration.ofMillis(300)).until(() -> view() < gzip / 4);
    assertThat(coding()).isEqualTo("dcz");

    String shown = browser.getPageSource();
    browser.navigate().refresh();
    assertThat(
            browser.executeScript(
                "return performance.getEntriesByType('navigation')[0].transferSize"))
        .as("a 304, which Chromium counts as 300 bytes")
        .isEqualTo(300L);
    assertThat(browser.getPageSource()).isEqualTo(shown);
    browser.get(inlay.url() + "/1");
    browser.navigate().back();
    assertThat(browser.getPageSource()).isEqualTo(shown);

    theme = markup(2, 600);
    assertThat(view()).as("the old dictionary does not help").isGreaterThan(gzip / 2);
    assertThat(coding()).isEqualTo("dcz");

    purgeAndReadAgain(inlay, host);
    eventually().pollInterval(Duration.ofMillis(300)).until(() -> view() < gzip / 4);
    assertThat(coding()).isEqualTo("dcz");
  }
}
