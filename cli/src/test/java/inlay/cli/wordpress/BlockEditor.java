package inlay.cli.wordpress;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Objects;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

/** A new post in the block editor, worked with clicks and keys. */
final class BlockEditor {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** While it saves, the editor's buttons take a click and do nothing. */
  private static final String ENABLED = ":not([aria-disabled=true])";

  private final ChromeDriver browser;

  private BlockEditor(ChromeDriver browser) {
    this.browser = browser;
  }

  static BlockEditor open(ChromeDriver browser, String user) {
    BlockEditor editor = new BlockEditor(browser);
    browser.manage().timeouts().implicitlyWait(PATIENCE);
    browser.get(Visitor.SITE + "/wp-login.php?redirect_to=/wp-admin/post-new.php");
    // The form moves the focus by a timer, which would cut into typing.
    browser.executeScript(
        "user_login.value = arguments[0]; user_pass.value = arguments[0] + '-password'", user);
    editor.click(By.id("wp-submit"));
    editor.click(By.cssSelector(".edit-post-welcome-guide .components-modal__header button"));
    return editor;
  }

  void writeTitle(String title) {
    inCanvas(
        () -> browser.findElement(By.cssSelector(".editor-post-title__input")).sendKeys(title));
  }

  void addLiveBlock(String name, String param, String value) {
    click(By.cssSelector("button[class*=__inserter-toggle]"));
    click(By.cssSelector(".editor-block-list-item-inlay-live-block"));
    inCanvas(
        () -> {
          field("Live block").sendKeys(name);
          field(param).sendKeys(value);
        });
  }

  /** Returns once the editor says that the post is live. */
  void publish() {
    click(By.cssSelector(".editor-post-publish-panel__toggle" + ENABLED));
    click(By.cssSelector(".editor-post-publish-panel .editor-post-publish-button" + ENABLED));
    storyUrl();
  }

  String storyUrl() {
    By link = By.cssSelector(".post-publish-panel__postpublish-header a");
    return Objects.requireNonNull(browser.findElement(link).getDomAttribute("href"));
  }

  /** After 6.1, the post's content is in a frame. */
  private void inCanvas(Runnable work) {
    WebElement canvas =
        browser.findElement(By.cssSelector("iframe[name=editor-canvas], .editor-styles-wrapper"));
    if (canvas.getTagName().equals("iframe")) {
      browser.switchTo().frame(canvas);
    }
    work.run();
    browser.switchTo().defaultContent();
  }

  private WebElement field(String label) {
    return browser.findElement(By.xpath("//input[@id = //label[. = '" + label + "']/@for]"));
  }

  /** A click on what a closing panel still covers is refused. */
  private void click(By target) {
    await()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .untilAsserted(() -> browser.findElement(target).click());
  }
}
