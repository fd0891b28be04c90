package inlay.cli.command;

import inlay.cli.audit.Audit;
import inlay.cli.audit.AuditReport;
import inlay.cli.audit.Finding.Level;
import inlay.cli.audit.PageChecks;
import inlay.cli.audit.Personas;
import inlay.cli.crawl.DryRun;
import inlay.cli.crawl.UrlSources;
import inlay.cli.crawl.WorkerPool;
import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Url;
import inlay.proxy.site.Settings;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "audit",
    description =
        "Ask the origin as different readers, and show what differs between those who would share a stored page.")
final class AuditCommand implements Callable<Integer> {
  @Mixin private final SiteOptions options = new SiteOptions();
  @Mixin private final CrawlOptions crawl = new CrawlOptions();
  @Spec private CommandSpec spec = CommandSpec.create();

  @Option(names = "--json", description = "Print the report as JSON.")
  private boolean json;

  @Option(names = "--strict", description = "Fail on warnings too.")
  private boolean strict;

  @Option(
      names = "--sample",
      paramLabel = "N",
      description = "Audit only N URLs, spread evenly over the list. Default: all.")
  private int sample = Integer.MAX_VALUE;

  @Option(
      names = "--cookie",
      paramLabel = "NAME=VALUE",
      description = "A cookie of the site's own to try. May be repeated.")
  private List<String> cookies = new ArrayList<>();

  @Option(
      names = "--addresses",
      paramLabel = "IP,IP",
      description =
          "Two addresses to give the origin as the readers' own. Default: ${DEFAULT-VALUE}.")
  private String addresses = "192.0.2.10,203.0.113.77";

  @Override
  public Integer call() throws IOException, InterruptedException {
    Settings settings = options.choose(options.node.read(), crawl.named());
    Personas personas = personas(settings);
    WorkerPool workers = crawl.workers();
    if (sample < 1) {
      throw new BadSettings("--sample: expected 1 or more");
    }
    try (DryRun origin = CheckCommand.dryRun(settings, settings.origin(), crawl.pacer())) {
      UrlSources sources = crawl.gather(origin::load, spec.commandLine().getErr());
      AuditReport report =
          new Audit(origin, personas, settings.server().hosts(), new PageChecks(settings.hygiene()))
              .run(sampled(sources.pages()), sources.problems(), workers);
      Level mildestFailure = strict ? Level.WARNING : Level.ERROR;
      spec.commandLine()
          .getOut()
          .println(json ? report.json(mildestFailure) : report.text(crawl.maxListed()));
      return report.passes(mildestFailure) ? 0 : 1;
    }
  }

  private Personas personas(Settings settings) {
    List<String> two = List.of(addresses.strip().split("\\s*,\\s*", -1));
    if (two.size() != 2
        || two.get(0).equals(two.get(1))
        || two.stream()
            .anyMatch(address -> NetUtil.createByteArrayFromIpAddressString(address) == null)) {
      throw new BadSettings(
          "--addresses: expected two different IP addresses, with a comma between them");
    }
    if (!cookies.stream().allMatch(cookie -> cookie.matches("[!-~&&[^=;]]+=[!-~&&[^;]]*"))) {
      throw new BadSettings("--cookie: expected NAME=VALUE in ASCII, with no space or semicolon");
    }
    return new Personas(settings.policy(), two.get(0), two.get(1), cookies);
  }

  private List<Url> sampled(List<Url> all) {
    int wanted = Math.min(sample, all.size());
    return IntStream.range(0, wanted)
        .mapToObj(i -> all.get((int) ((long) i * all.size() / wanted)))
        .toList();
  }
}
