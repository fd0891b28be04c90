package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdInputStream;
import inlay.blocks.page.Digest;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;

/** A site of many stories in one theme, and a reader that takes dictionaries as a browser does. */
abstract class DictionaryScenario extends Scenario {
  static final int STORIES = 110;
  static final String GZIP = "Accept-Encoding: gzip";

  private static final Pattern LINK = Pattern.compile("<([^>]+)>; rel=\"compression-dictionary\"");

  volatile String theme = markup(1, 60);
  volatile String sidebar = "";

  /** A dictionary that a reader has downloaded. */
  record Held(String path, byte[] text) {
    String[] headers(String... more) {
      return Stream.concat(
              Stream.of(
                  "Accept-Encoding: gzip, deflate, br, zstd, dcb, dcz",
                  "Available-Dictionary: :"
                      + Base64.getEncoder().encodeToString(Digest.of(text))
                      + ":"),
              Stream.of(more))
          .toArray(String[]::new);
    }

    String decode(Answer answer) {
      assertThat(answer.header("Content-Encoding")).isEqualTo("dcz");
      assertThat(HexFormat.of().formatHex(answer.raw(), 0, 40))
          .isEqualTo("5e2a4d1820000000" + HexFormat.of().formatHex(Digest.of(text)));
      try (var plain = new ZstdInputStream(new ByteArrayInputStream(answer.raw()))) {
        return new String(plain.setDict(text).readAllBytes(), UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public String toString() {
      return new String(text, UTF_8);
    }
  }

  @BeforeEach
  void serveStories() {
    origin.otherwise(
        request -> RawOrigin.page(content(request.target()), "Cache-Control: max-age=86400"));
  }

  /** Markup that is different for each seed, and compresses poorly by itself. */
  static String markup(long seed, int links) {
    return new Random(seed)
        .longs(links, 0, Long.MAX_VALUE)
        .mapToObj(n -> "<a href=\"/%x\">%s</a>".formatted(n, Long.toString(n * 31, 36)))
        .collect(Collectors.joining());
  }

  String content(String target) {
    return theme
        + "<main>"
        + markup(target.hashCode(), 3)
        + "</main><aside>"
        + sidebar
        + "</aside>";
  }

  static void readStories(TestNode node, String... headers) {
    for (int i = 0; i < STORIES; i++) {
      assertThat(node.get("/" + i, headers).status()).isEqualTo(200);
    }
  }

  static Optional<String> offer(Answer answer) {
    return LINK.matcher(answer.headers().text("Link"))
        .results()
        .findFirst()
        .map(link -> link.group(1));
  }

  /** Waits until a page offers another dictionary than those given, and downloads it. */
  static Held download(TestNode node, Held... older) {
    String path =
        eventually()
            .until(
                () -> offer(node.get("/0")).orElse(""),
                offered ->
                    !offered.isEmpty()
                        && Stream.of(older).noneMatch(old -> old.path().equals(offered)));
    return new Held(path, node.get(path, GZIP).bytes());
  }

  /** Lets the pause between two dictionaries pass, and has every story fetched again. */
  void purgeAndReadAgain(TestNode node, String... headers) {
    clock.advance(Duration.ofMinutes(1));
    node.purge("{'all': true}");
    readStories(node, headers);
  }
}
