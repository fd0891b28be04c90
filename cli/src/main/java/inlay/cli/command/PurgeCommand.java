package inlay.cli.command;

import com.fasterxml.jackson.annotation.JsonProperty;
import inlay.cli.client.AdminClient;
import inlay.cli.crawl.ReportText;
import inlay.proxy.config.BadSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options are sent as they are, as the JSON body of {@code POST /purge}. */
@Command(name = "purge", description = "Purge pages and fragments on every node.")
final class PurgeCommand implements Callable<Integer> {
  @Mixin private final SiteOptions options = new SiteOptions();

  @Parameters(paramLabel = "URL", description = "A URL, or a path on any host.")
  @JsonProperty
  private List<String> urls = new ArrayList<>();

  @Option(
      names = "--tag",
      paramLabel = "TAG",
      description = "Whatever has this tag. May be repeated.")
  @JsonProperty
  private List<String> tags = new ArrayList<>();

  @Option(
      names = "--prefix",
      paramLabel = "URL",
      description = "Every URL that starts with this. May be repeated.")
  @JsonProperty
  private List<String> prefixes = new ArrayList<>();

  @Option(names = "--host", paramLabel = "HOST", description = "A whole host. May be repeated.")
  @JsonProperty
  private List<String> hosts = new ArrayList<>();

  @Option(names = "--all", description = "Everything.")
  @JsonProperty
  private boolean all;

  @Option(names = "--soft", description = "Serve the old page while one fetch runs.")
  @JsonProperty
  private boolean soft;

  @Option(
      names = "--expire",
      description =
          "Readers wait for the new page, and get the old one only if the origin fails or is slow.")
  @JsonProperty
  private boolean expire;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (!all && Stream.of(urls, tags, prefixes, hosts).allMatch(List::isEmpty)) {
      throw new BadSettings("nothing to purge; give a URL, --tag, --prefix, --host or --all");
    }
    if (soft && expire) {
      throw new BadSettings("give --soft or --expire, or neither for a hard purge, but not both");
    }
    AdminClient node =
        options.client(
            Stream.of(
                    urls.stream(),
                    prefixes.stream(),
                    hosts.stream().map(host -> "http://" + host.strip()))
                .flatMap(each -> each)
                .toList());
    int count = node.call("POST", "/purge", this).path("purged").asInt();
    System.out.println(
        (expire ? "Expired " : "Purged ")
            + (all ? "everything" : ReportText.count(count, "target"))
            + node.site().map(site -> " of the site " + site).orElse("")
            + (soft ? ", softly" : ""));
    return 0;
  }
}
