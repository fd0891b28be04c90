package inlay.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import inlay.newsroom.story.StoryJson;
import inlay.proxy.config.BadSettings;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "stories",
    description = "Fill and inspect a running node's catalogue of stories.",
    synopsisSubcommandLabel = "COMMAND")
final class StoriesCommand {
  private static final long POLL_MILLIS = 200;

  @Spec private CommandSpec spec = CommandSpec.create();

  @Command(name = "import", description = "Read every public post from WordPress's REST API.")
  int importAll(@Mixin SiteOptions options) throws IOException, InterruptedException {
    var node = options.client(List.of());
    JsonNode run = node.call("POST", "/import", null);
    var builder = new ProgressBarBuilder().setTaskName("Posts");
    try (ProgressBar bar = Ansi.AUTO.enabled() ? builder.build() : null) {
      while (run.path("running").asBoolean()) {
        Thread.sleep(POLL_MILLIS);
        run = node.call("GET", "/import", null);
        if (bar != null) {
          bar.maxHint(run.path("total").asLong()).stepTo(run.path("read").asLong());
        }
      }
    }
    out()
        .printf(
            "Read %s posts: %s stories added or changed, %s removed%n",
            run.path("read"), run.path("changed"), run.path("removed"));
    if (!run.path("error").asText().isEmpty()) {
      throw new IOException("the import stopped: " + run.path("error").asText());
    }
    if (run.path("skipped").asLong() > 0) {
      throw new IOException(run.path("skipped") + " posts were refused; the node's log says why");
    }
    return 0;
  }

  @Command(description = "Count the stories, and list the newest.")
  void list(@Mixin SiteOptions options) throws IOException, InterruptedException {
    JsonNode listing = options.client(List.of()).call("GET", "/stories", null);
    for (JsonNode story : listing.path("newest")) {
      String title = story.path("title").asText().replaceAll("\\p{Cc}", " ");
      out()
          .printf(
              "%-8s %-24s %s%n",
              story.path("id").asText(), story.path("published").asText(), title);
    }
    out().printf("Stories: %s%n", listing.path("count"));
  }

  @Command(description = "Show a story, its counters and its views by day.")
  void show(
      @Parameters(paramLabel = "ID", description = "As the first column of 'stories list' has it.")
          String id,
      @Mixin SiteOptions options)
      throws IOException, InterruptedException {
    String path;
    try {
      path = "/stories/" + StoryJson.id(id);
    } catch (IllegalArgumentException e) {
      throw new BadSettings(String.valueOf(e.getMessage()));
    }
    out().println(options.client(List.of()).call("GET", path, null).toPrettyString());
  }

  @Command(description = "Rebuild every list from the catalogue.")
  void rebuild(@Mixin SiteOptions options) throws IOException, InterruptedException {
    JsonNode rebuilt = options.client(List.of()).call("POST", "/rebuild", null);
    out().printf("Rebuilt the lists of %s stories%n", rebuilt.path("count"));
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }
}
