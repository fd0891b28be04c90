package inlay.cli.command;

import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StoriesCommandTest extends Scenario {
  private static final String POST =
      """
      {"id":7,"status":"publish","content":{"protected":false},"link":"https://news.example/blog/seven/",\
      "title":{"rendered":"Seven"},"date_gmt":"2026-03-01T10:00:00","author":1}""";

  @BeforeEach
  void node() {
    start("newsroom: { import: { site: \"https://news.example/blog\" } }");
    inlay.write(
        "origin: %s\nadmin: { listen: \"127.0.0.1:%d\", token: %s }"
            .formatted(origin.url(), inlay.adminPort(), TestNode.TOKEN));
  }

  @Test
  void importsListsShowsAndRebuilds() {
    inlay.admin(
        "PUT", "/stories/7", "{\"url\":\"/old\",\"title\":\"Old\",\"sections\":[\"featured\"]}");
    answerWith("[" + POST + "]", 1);
    assertThat(stories("import"))
        .isEqualTo("0 Read 1 posts: 1 stories added or changed, 0 removed\n");
    assertThat(origin.last("/blog/").header("Host")).isEqualTo("news.example");
    assertThat(stories("list")).contains("2026-03-01T10:00:00Z", "Seven", "Stories: 1");
    assertThat(stories("show", "7")).contains("/blog/seven/", "featured");
    assertThat(stories("show", "8")).isEqualTo("1 inlay: no story has the id 8\n");
    assertThat(stories("show", "a b")).startsWith("2 inlay: a story's id must be");
    assertThat(stories("rebuild")).isEqualTo("0 Rebuilt the lists of 1 stories\n");
  }

  @Test
  void anImportThatFailsSaysWhyAndRemovesNothing() {
    answerWith("[" + POST + "]", 1);
    stories("import");
    origin.on("/blog/", page("not WordPress"));
    assertThat(stories("import")).startsWith("1 ").contains("is it WordPress");
    origin.on("/blog/", response(401, "{}"));
    assertThat(stories("import")).startsWith("1 ").contains("the origin answered 401");
    answerWith("[" + POST + "]", 1000);
    assertThat(stories("import")).startsWith("1 ").contains("the same posts again");
    answerWith("[" + POST.replace("protected", "other") + "]", 1);
    assertThat(stories("import")).startsWith("1 ").contains("have a password");
    answerWith("[" + POST.replace("https://", "ftp://") + "]", 1);
    assertThat(stories("import")).startsWith("1 ").contains("1 posts were refused");
    assertThat(stories("list")).contains("Stories: 1");
  }

  private void answerWith(String posts, int pages) {
    origin.on(
        "/blog/",
        request ->
            request.target().contains("/users")
                ? response(403, "")
                : response(200, posts, "X-WP-Total: 1", "X-WP-TotalPages: " + pages));
  }

  /** The exit status, then all that was printed. */
  private String stories(String... arguments) {
    var printed = new StringWriter();
    var writer = new PrintWriter(printed, true);
    String[] line =
        Stream.of(
                Stream.of("stories"),
                Stream.of(arguments),
                Stream.of("--config", inlay.file().toString()))
            .flatMap(part -> part)
            .toArray(String[]::new);
    return Main.commandLine().setOut(writer).setErr(writer).execute(line) + " " + printed;
  }
}
