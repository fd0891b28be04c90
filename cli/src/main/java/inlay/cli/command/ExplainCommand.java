package inlay.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "explain",
    description = "Say whether a page is cached, and if not, why and what to do.")
final class ExplainCommand implements Callable<Integer> {
  @Mixin private final SiteOptions options = new SiteOptions();
  @Spec private CommandSpec command = CommandSpec.create();

  @Parameters(paramLabel = "URL", description = "As a reader would ask for it, or a path.")
  private String url = "";

  @Option(
      names = {"-b", "--cookie"},
      paramLabel = "NAME=VALUE",
      description = "One cookie, or a whole Cookie line. May be repeated.")
  private List<String> cookies = new ArrayList<>();

  @Option(
      names = {"-H", "--header"},
      paramLabel = "'NAME: VALUE'",
      description = "A header of the request. May be repeated.")
  private List<String> headers = new ArrayList<>();

  @Option(names = "--no-fetch", description = "Look only in memory; never ask the origin.")
  private boolean noFetch;

  @Option(names = "--json", description = "Print the node's answer as JSON.")
  private boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException {
    JsonNode explanation =
        options
            .client(List.of(url))
            .call(
                "POST",
                "/explain",
                Map.of("url", url, "cookies", cookies, "headers", headers, "fetch", !noFetch));
    PrintWriter out = command.commandLine().getOut();
    if (json) {
      out.println(explanation.toPrettyString());
    } else {
      print(explanation, out);
    }

    return 0;
  }

  private static void print(JsonNode explanation, PrintWriter out) {
    row(out, "URL", explanation.path("url").asText());
    row(out, "Decision", named(explanation, "outcome", "reason"));
    row(out, "", explanation.path("summary").asText());
    String before = "";
    for (JsonNode fact : explanation.path("facts")) {
      String label = fact.path("label").asText();
      row(out, label.equals(before) ? "" : label, fact.path("text").asText());
      before = label;
    }
    for (JsonNode cause : explanation.path("causes")) {
      out.println();
      row(out, "Cause", named(cause, "kind", "name"));
      row(out, "Fix", cause.path("fix").asText());
      row(out, "Setting", cause.path("setting").asText());
    }
  }

  private static String named(JsonNode node, String first, String second) {
    String detail = node.path(second).asText();
    return node.path(first).asText() + (detail.isEmpty() ? "" : ": " + detail);
  }

  /** The text may be the origin's or a reader's, so control characters are replaced. */
  private static void row(PrintWriter out, String label, String text) {
    if (!text.isEmpty()) {
      out.printf("%-9s %s%n", label, text.replaceAll("\\p{Cc}", "?"));
    }
  }
}
