package inlay.cli.command;

import inlay.proxy.config.BadSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "purge", description = "Purge pages and fragments on every node.")
final class PurgeCommand implements Callable<Integer> {
  @Mixin private final SettingsOptions options = new SettingsOptions();

  @Parameters(paramLabel = "URL", description = "A URL, or a path on any host.")
  private List<String> urls = new ArrayList<>();

  @Option(names = "--url", paramLabel = "URL", hidden = true)
  private List<String> moreUrls = new ArrayList<>();

  @Option(
      names = "--tag",
      paramLabel = "TAG",
      description = "Whatever has this tag. May be repeated.")
  private List<String> tags = new ArrayList<>();

  @Option(
      names = "--prefix",
      paramLabel = "URL",
      description = "Whatever starts so. May be repeated.")
  private List<String> prefixes = new ArrayList<>();

  @Option(names = "--host", paramLabel = "HOST", description = "A whole host. May be repeated.")
  private List<String> hosts = new ArrayList<>();

  @Option(names = "--all", description = "Everything.")
  private boolean all;

  @Option(names = "--soft", description = "Serve the old page while one fetch runs.")
  private boolean soft;

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<String> allUrls = Stream.concat(urls.stream(), moreUrls.stream()).toList();
    if (!all && Stream.of(allUrls, tags, prefixes, hosts).allMatch(List::isEmpty)) {
      throw new BadSettings("nothing to purge; give a URL, --tag, --prefix, --host or --all");
    }
    int count =
        new AdminClient(options.readForClient())
            .call(
                "POST",
                "/purge",
                Map.of(
                    "urls",
                    allUrls,
                    "tags",
                    tags,
                    "prefixes",
                    prefixes,
                    "hosts",
                    hosts,
                    "all",
                    all,
                    "soft",
                    soft))
            .path("purged")
            .asInt();
    System.out.println(
        "Purged "
            + (all ? "everything" : count + (count == 1 ? " target" : " targets"))
            + (soft ? ", softly" : ""));
    return 0;
  }
}
