package inlay.proxy.status;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Chromium;
import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.Pki;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

class StatusPageTest extends Scenario {
  private static final String MARKUP = "<img/src/onerror=alert(1)>";

  private static Chromium chromium;
  private ChromeDriver browser;

  @BeforeAll
  static void openBrowser() {
    chromium = Chromium.open();
  }

  @AfterAll
  static void closeBrowser() {
    chromium.close();
  }

  @BeforeEach
  void startNode() {
    browser = chromium.driver();
    browser.get("about:blank");
    browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
    browser.manage().logs().get(LogType.BROWSER);
    origin.otherwise(
        seen -> page("<live-block name=\"odds\"></live-block>", "Surrogate-Key: post-7"));
    start("blocks: { odds: { source: pushed } }");
  }

  @Test
  void itAsksForTheTokenAndForgetsItOnSigningOut() {
    browser.get(inlay.adminUrl());
    element("#token").sendKeys("wrong", Keys.ENTER);
    awaitText("#refusal", "not this node’s token");
    assertThat(element("#status").isDisplayed()).isFalse();

    element("#token").sendKeys(" " + TestNode.TOKEN + " ", Keys.ENTER);
    awaitText("#health", "Embedded store");
    press("#sign-out");
    browser.navigate().refresh();
    assertThat(element("#sign-in").isDisplayed()).isTrue();
    assertThat(browser.executeScript("return sessionStorage.length")).isEqualTo(0L);
  }

  @Test
  void aLinkWithTheTokenSignsInATabThatShowsThePageAlready() {
    browser.get(inlay.adminUrl() + "/#token=of-an-earlier-run");
    awaitText("#refusal", "not this node’s token");

    open();

    assertThat(element("#status").isDisplayed()).isTrue();
  }

  @Test
  void itShowsTrafficAsItComesAndReadersTextStaysText() {
    inlay.admin("PUT", "/blocks/odds", "<b>5/2</b>");
    inlay.purge("{'tags':['" + MARKUP + "']}");
    open();
    for (int i = 0; i < 4; i++) {
      inlay.get("/" + MARKUP);
    }
    inlay.get("/a", "Cookie: " + MARKUP.replace('=', '-') + "=1");
    inlay.awaitConnections(0);
    clock.advance(Duration.ofSeconds(10));

    eventually().until(() -> element("#ratio").getText(), "60.0%"::equals);
    awaitText("#urls", "/" + MARKUP);
    awaitText("#causes", MARKUP.replace('=', '-'));
    awaitText("#purges", MARKUP);
    awaitText("#blocks", "push:odds:");
    awaitText("#blocks", "10 s old");
    awaitText("#blocks pre", "<b>5/2</b>");
    assertThat(browser.findElements(By.cssSelector("main img, main b, .setting"))).isEmpty();
    assertThat(browser.findElements(By.cssSelector(".chart:has(path)"))).hasSize(3);
    assertThat(browser.manage().logs().get(LogType.BROWSER))
        .extracting(LogEntry::getMessage)
        .isEmpty();
  }

  @Test
  void itShowsACertificateAndWhyItsRenewalIsNotInUse(@TempDir Path files) throws Exception {
    inlay = start("tls: { listen: '127.0.0.1:0', " + new Pki().write("news.example", files) + " }");
    open();
    awaitText("#certificates", "left");
    assertThat(element("#health").getText()).doesNotContain("certificate");

    Files.writeString(files.resolve("news.example.key"), "cut short");
    awaitText("#certificates .bad", "expected a PEM private key");
    awaitText("#health", "A certificate needs attention");
  }

  @Test
  void itShowsWhetherTheCdnTakesPurges() {
    var cdn = new FakeCdn(FakeCdn.Vendor.FASTLY, clock);
    inlay = start(cdn.yaml());
    open();
    awaitText("#health", "last purge in 0.0 s");

    cdn.answer(403, "{\"msg\": \"<b>revoked</b>\"}");
    inlay.purge("{'tags':['a']}");
    awaitText("#health", "failing: status 403: <b>revoked</b>");
  }

  @Test
  void theFormsExplainAndPurge() {
    inlay.get("/a");
    open();
    element("#explain-url").sendKeys("/a", Keys.ENTER);
    awaitText("#explanation", "Cached: a reader gets it from memory.");
    element("#explain-cookies").sendKeys("banner=1");
    press("#explain button");
    awaitText("#explanation", "cookies: { harmless: [\"banner\"] }");

    element("#purge-kind").sendKeys("Tags");
    element("#purge-strength").sendKeys("Expire");
    element("#purge-value").sendKeys("post-7", Keys.ENTER);
    awaitText("#purges", "tag post-7");
    awaitText("#purges .tag", "expire");
    assertThat(inlay.get("/a").isHit()).isFalse();

    element("#explain-headers").sendKeys("no colon");
    press("#explain button");
    awaitText("#explanation", "expected each header as");
  }

  @Test
  void itShowsTheQueueAndWhoIsHeldBack() {
    origin.hold("/search");
    IntStream.range(0, 40).forEach(i -> inlay.getLater("/search?q=" + i));
    inlay.awaitWaiters();
    open();

    awaitText("#queue-limit", "limit 16");
    awaitText("#queue", "fetches");
    awaitText("#held-back", "127.0.0.1");
    assertThat(browser.executeScript("return document.querySelector('#queue tr').innerText"))
        .isEqualTo("fetches\t16\t24");
  }

  @Test
  void itFitsAPhoneAndFollowsTheColourScheme() {
    inlay.get("/" + "long".repeat(200), "Cookie: " + "name".repeat(20) + "=1");
    inlay.purge("{'urls':['/" + "long".repeat(200) + "']}");
    browser.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", true));
    open();
    awaitText("#causes", "namename");

    assertThat(browser.executeScript("return document.documentElement.scrollWidth"))
        .isEqualTo(360L);
    assertThat(background("dark")).isNotEqualTo(background("light"));
  }

  @Test
  void theWidestLabelOfAnAxisIsNotCutOff() {
    open();
    awaitText(".chart", "100%");

    assertThat(
            browser.executeScript(
                """
                const label = document.querySelector('.chart text');
                label.textContent = '500 ms';
                return label.getBBox().x >= 0;
                """))
        .isEqualTo(true);
  }

  @Test
  void aRowThatHasTheFocusKeepsItAndItsPlace() {
    inlay.get("/first");
    open();
    awaitText("#urls", "/first");
    WebElement link = element("#urls button");
    browser.executeScript("arguments[0].focus()", link);

    IntStream.range(0, 24).forEach(i -> inlay.get("/busier" + i % 12));
    awaitText("#urls .outdated", "/first");
    assertThat(browser.switchTo().activeElement())
        .isEqualTo(link)
        .isEqualTo(element("#urls button"));
    assertThat(link.getText()).isEqualTo("/first");

    link.sendKeys(Keys.ENTER);
    awaitText("#explanation", "news.example/first");
    assertThat(browser.switchTo().activeElement()).isEqualTo(element("#explain-title"));
    awaitText("#urls li", "/busier");
  }

  @Test
  void twoUnknownCookiesAreBothCountedAndHaveOneFixToCopy() {
    String setting = "cookies: { harmless: [\"banner\", \"theme\"] }";
    inlay.get("/a");
    inlay.get("/a", "Cookie: banner=hunter2");
    inlay.get("/a", "Cookie: banner=hunter2; _ga=1; theme=hunter2");
    inlay.awaitConnections(0);
    open();
    awaitText("#causes", "banner ×2theme ×1");
    assertThat(browser.findElements(By.cssSelector("#causes li"))).hasSize(1);

    element("#sign-out").sendKeys(Keys.TAB);
    WebElement copy = browser.switchTo().activeElement();
    assertThat(copy.getText()).isEqualTo("Copy");
    copy.sendKeys(Keys.ENTER);
    awaitText("#notice", "Copied");
    element("#explain-headers").sendKeys(Keys.chord(Keys.CONTROL, "v"));
    assertThat(element("#explain-headers").getDomProperty("value")).isEqualTo(setting);

    press("#misses button");
    awaitText("#recorded", "a cookie that the origin may read");
    awaitText("#recorded", setting);
    awaitText("#explanation", "bypass: cookie");
    assertThat(browser.getPageSource()).doesNotContain("hunter2");
    press("#explain button");
    awaitText("#explanation", setting);

    inlay.write("origin: " + origin.url() + "\n" + setting);
    assertThat(inlay.node().reload()).isEmpty();
    eventually().until(() -> inlay.get("/a", "Cookie: banner=1; theme=2").isHit());
  }

  @Test
  void aMissKeepsItsOwnCauseThoughThePageIsCached() {
    inlay.get("/a");
    inlay.get("/a", "Authorization: Basic eDp5");
    inlay.get("/a", "Authorization: Basic eDp5");
    inlay.awaitConnections(0);
    open();
    awaitText("#misses", "authorization2");

    press("#misses button");
    awaitText("#recorded", "the request carries credentials");
    press("#misses li:last-child button");
    awaitText("#recorded", "No copy was stored");
    awaitText("#explanation", "Cached");
  }

  @Test
  void anOriginThatAnswers500IsFailing() {
    origin.on("/broken", response(500, "oops"));
    open();
    inlay.get("/broken", "Cookie: wordpress_logged_in_x=1");
    inlay.awaitConnections(0);
    inlay.get("/broken");

    awaitText("#totals", "Error pages2");
    awaitText("#health", "Origin failing: 2 errors");
    awaitText("#causes", "status 500");
    awaitText("#causes", "look in its error log");
    awaitText("#misses", "status 5002");
    press("#misses button");
    awaitText("#recorded", "The origin answered 500.");
    awaitText("#explanation", "because the origin failed");

    for (int minute = 0; minute < 2; minute++) {
      clock.advance(Duration.ofMinutes(1));
      inlay.admin("GET", "/status.json", null);
    }
    awaitText("#health", "Origin up");
  }

  @Test
  void aSlowExplanationHidesTheLastAndYieldsToTheNext() {
    CountDownLatch slow = origin.hold("/slow");
    inlay.get("/a");
    open();
    explain("/a");
    awaitText("#explanation", "Cached");

    explain("/slow");
    assertThat(element("#explanation").getText()).isEqualTo("Explaining /slow…");
    origin.awaitFetches("/slow", 1);
    explain("/wp-admin/");
    awaitText("#explanation", "bypass: admin");
    slow.countDown();
    eventually()
        .until(
            () ->
                browser.executeScript(
                    "return performance.getEntriesByName(origin + '/explain').length"),
            Long.valueOf(3)::equals);
    assertThat(element("#explanation").getText()).contains("bypass: admin").doesNotContain("slow");
  }

  @Test
  void thePurgeFormTakesSeveralUrlsAndInlaysOwnPurgesDoNotPushThemOut() {
    List<String> paths = List.of("/a", "/b", "/w_1,h_2/c", "/d");
    paths.forEach(inlay::get);
    open();

    element("#purge-value").sendKeys("/a http://news.example/b, /w_1,h_2/c,/d", Keys.ENTER);
    awaitText("#purged", "Purged 4 URLs");
    assertThat(paths).noneMatch(path -> inlay.get(path).isHit());

    IntStream.range(0, 25).forEach(i -> inlay.purge("{'tags':['inlay:story:" + i + "']}"));
    awaitText("#own-purges", "inlay:story:24");
    awaitText("#purges", "url /a, url news.example/b");

    element("#purge-value").sendKeys(" story", Keys.ENTER);
    awaitText("#purged", "\"story\" must start with /");
    assertThat(paths).allMatch(path -> inlay.get(path).isHit());
  }

  @Test
  void onSeveralNodesItSaysWhoseFiguresTheseAreAndWhereAPurgeGot() {
    RedisServer redis = closing(RedisServer.start());
    TestNode other = start("redis: " + redis.url());
    inlay = start("redis: " + redis.url());
    other.get("/only-there");
    other.purge("{'tags':['from-the-other']}");
    inlay.get("/only-here");
    open();
    awaitText("#about", "at 127.0.0.1:" + inlay.adminPort());
    awaitText("#purges", "from-the-other");
    awaitText("#urls", "/only-here");
    assertThat(element("main").getText())
        .contains("this node’s alone")
        .doesNotContain("/only-there", "cut off");

    redis.kill();
    awaitText("#health", "Redis down");
    assertThat(element("#cut-off").isDisplayed()).isTrue();
    element("#purge-value").sendKeys("/only-there", Keys.ENTER);
    awaitText("#purged", "Purged on this node only");
    awaitText("#purges li", "/only-therethis node only");
    awaitText("#health", "1 purge waiting");
    assertThat(other.get("/only-there").isHit()).isTrue();

    redis.restart();
    eventually()
        .untilAsserted(
            () ->
                assertThat(element("main").getText())
                    .doesNotContain("cut off")
                    .doesNotContainPattern("/only-there\\s+this node only"));
    eventually()
        .until(() -> other.admin("GET", "/status.json", null).text().contains("url /only-there"));
    press("#purge button");
    awaitText("#purged", "Redis has the purge");

    inlay.restart();
    awaitText("#health", "No answer");
    assertThat(element("#health").getText()).doesNotContain("up");
  }

  private void explain(String url) {
    element("#explain-url").clear();
    element("#explain-url").sendKeys(url, Keys.ENTER);
  }

  private String background(String scheme) {
    browser.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    return element("body").getCssValue("background-color");
  }

  @Test
  void thePickerShowsASiteOnlyToItsOwnTokenOrTheOperators() {
    TestNode node =
        start(
            "admin: { listen: '127.0.0.1:0', token: test-token, operator-token: boss }",
            "sites: { sport: { hosts: [sport.example], origin: '" + origin.url() + "' } }");
    browser.get(node.adminUrl() + "/#token=" + TestNode.TOKEN);
    awaitText("#about", "site inlay");
    eventually().until(() -> element("#site").isDisplayed());
    element("#site option:last-child").click();
    awaitText("#refusal", "Give the token of sport");

    element("#token").sendKeys("boss", Keys.ENTER);
    awaitText("#about", "site sport");
    element("#site option:first-child").click();
    awaitText("#about", "site inlay");
  }

  private void open() {
    browser.get(inlay.adminUrl() + "/#token=" + TestNode.TOKEN);
    awaitText("#health", "Origin up");
    assertThat(browser.getCurrentUrl()).doesNotContain(TestNode.TOKEN);
  }

  /** By key, since a list that grows can move the button from under a click. */
  private void press(String button) {
    element(button).sendKeys(Keys.ENTER);
  }

  private WebElement element(String selector) {
    return browser.findElement(By.cssSelector(selector));
  }

  /**
   * Has the page ask at once, as it does when its tab comes back, rather than every two seconds.
   */
  private void awaitText(String selector, String text) {
    String script =
        """
        document.dispatchEvent(new Event('visibilitychange'));
        return document.querySelector(arguments[0])?.textContent ?? '';""";
    eventually()
        .pollInterval(Duration.ofMillis(50))
        .untilAsserted(
            () -> assertThat((String) browser.executeScript(script, selector)).contains(text));
  }
}
