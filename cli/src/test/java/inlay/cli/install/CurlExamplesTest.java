package inlay.cli.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the manual's calls as they are written, against a node on free ports. */
class CurlExamplesTest extends Scenario {
  private static final Pattern CALL = Pattern.compile("(?m)^curl (?:.*\\\\\\n)*.*");

  @ParameterizedTest
  @ValueSource(strings = {"purging", "blocks", "newsroom"})
  void everyCallSucceeds(String name) throws IOException, InterruptedException {
    start("blocks: { odds: { source: pushed, params: [match] } }");
    String text = Files.readString(Path.of(System.getProperty("inlay.root"), "docs", name + ".md"));
    List<String> calls = CALL.matcher(text).results().map(MatchResult::group).toList();
    assertThat(calls).isNotEmpty();
    for (String call : calls) {
      String here =
          call.replace("http://127.0.0.1:6081", inlay.url())
              .replace("http://127.0.0.1:6082", inlay.adminUrl());
      var shell =
          new ProcessBuilder("bash", "-c", here + " -sS --fail-with-body --noproxy '*'")
              .redirectErrorStream(true);
      shell.environment().put("INLAY_TOKEN", TestNode.TOKEN);
      Process curl = shell.start();
      String output = new String(curl.getInputStream().readAllBytes(), UTF_8);
      assertThat(curl.waitFor()).as(call + "\n" + output).isZero();
    }
  }
}
