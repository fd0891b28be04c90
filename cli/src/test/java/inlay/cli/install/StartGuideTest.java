package inlay.cli.install;

import static inlay.cli.install.Shell.ROOT;
import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RedisServer.freePort;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.cli.install.Shell.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jsoup.Connection;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.FormElement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/start.md: its own commands, on free ports, and its clicks as wp-admin's forms. */
class StartGuideTest {
  private static final Pattern COMMANDS = Pattern.compile("(?s)```sh\\n(.*?)```");

  private final Map<String, String> ports =
      Map.of("8080", "" + freePort(), "6081", "" + freePort(), "6082", "" + freePort());
  private final Connection browser = Jsoup.newSession().timeout(60_000).ignoreContentType(true);

  @TempDir Path home;

  private String moved(String text) {
    return Pattern.compile("\\b(8080|608[12])\\b")
        .matcher(text)
        .replaceAll(port -> ports.get(port.group()))
        .replace("/tmp/news", home + "/news")
        .replace("conf/wordpress.yaml", home + "/wordpress.yaml");
  }

  @Test
  void leadsToACachedSiteWithALiveListAndPurgeOnPublish() throws IOException {
    Shell.jar(home);
    Deque<String> commands = new ArrayDeque<>();
    String guide = Files.readString(ROOT.resolve("docs/start.md"));
    for (Matcher block = COMMANDS.matcher(guide); block.find(); ) {
      commands.addAll(moved(block.group(1)).lines().toList());
    }
    assertThat(commands).hasSizeLessThanOrEqualTo(10);
    Files.writeString(
        home.resolve("wordpress.yaml"),
        moved(Files.readString(ROOT.resolve("conf/wordpress.yaml"))));
    // With nowhere to keep a class archive, the node leaves no process behind to make one.
    var shell = new Shell(home).with("INLAY_CACHE_DIR", "/dev/null/none");

    String stopWordPress = commands.removeLast();
    try {
      while (!commands.getFirst().startsWith("bin/inlay serve")) {
        shell.output(commands.pop());
      }
      try (Job inlay = shell.start(commands.pop()).serving()) {
        connectThePlugin(shell.output(commands.pop()).strip());

        List<String> statuses = shell.output(commands.pop()).lines().toList();
        assertThat(statuses.get(1)).startsWith("inlay; hit");

        publish();
        // Only a block's first render may be late; the purge may not.
        assertThat(Jsoup.connect(url("/")).get().text()).contains("Hello Inlay");
        String look = commands.pop();
        eventually()
            .untilAsserted(
                () -> assertThat(shell.output(look)).contains("Hello Inlay", "Most read"));
        assertThat(commands).isEmpty();
        assertThat(Jsoup.connect(url("/hello-inlay/")).get().select(".inlay-popular li").eachText())
            .contains("Hello Inlay");
        assertThat(inlay.err()).doesNotContain("ERROR");
      }
    } finally {
      shell.run(stopWordPress);
    }
  }

  private String url(String path) {
    return moved("http://127.0.0.1:6081") + path;
  }

  private void connectThePlugin(String token) throws IOException {
    FormElement login = browser.newRequest(url("/wp-admin/")).get().expectForm("#loginform");
    login.expectFirst("#user_login").val("admin");
    login.expectFirst("#user_pass").val("admin-password");
    login.submit().execute();

    Document plugins = browser.newRequest(url("/wp-admin/plugins.php")).get();
    browser.newRequest(plugins.expectFirst("#activate-inlay").absUrl("href")).execute();

    Document page = browser.newRequest(url("/wp-admin/options-general.php?page=inlay")).get();
    page.expectFirst("#inlay-token").val(token);
    var address = page.expectFirst("#inlay-admin_url");
    address.val(moved(address.val()));
    Document saved = page.expectForm(".wrap form").submit().execute().parse();
    assertThat(saved.expectFirst("#inlay-health").outerHtml()).contains("notice-success");
  }

  private void publish() throws IOException {
    String nonce =
        browser.newRequest(url("/wp-admin/admin-ajax.php?action=rest-nonce")).execute().body();
    browser
        .newRequest(url("/wp-json/wp/v2/posts"))
        .header("X-WP-Nonce", nonce)
        .data("title", "Hello Inlay", "status", "publish")
        .data("content", "<!-- wp:inlay/live-block {\"name\":\"popular\"} /-->")
        .post();
  }
}
