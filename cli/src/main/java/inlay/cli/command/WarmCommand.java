package inlay.cli.command;

import inlay.cli.crawl.BlockingClient;
import inlay.cli.crawl.NodeConnection;
import inlay.cli.crawl.UrlSources;
import inlay.cli.crawl.WarmSummary;
import inlay.cli.crawl.Warming;
import inlay.cli.crawl.WorkerPool;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.site.Settings;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "warm",
    description =
        "Fill a running node's cache from a sitemap or a list of URLs, for desktop and phone.")
final class WarmCommand implements Callable<Integer> {
  @Mixin private final SiteOptions options = new SiteOptions();
  @Mixin private final CrawlOptions crawl = new CrawlOptions();
  @Spec private CommandSpec spec = CommandSpec.create();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Settings top = options.node.readForClient();
    Settings settings = options.choose(top, crawl.named());
    WorkerPool workers = crawl.workers();
    try (var node = new NodeConnection(top, settings.origin())) {
      var warming =
          new Warming(
              node, new CachePolicy(settings.policy()), settings.server().hosts(), crawl.pacer());
      UrlSources sources = crawl.gather(warming::load, spec.commandLine().getErr());
      WarmSummary summary = warming.summary();
      summary.unread(sources.problems());
      try {
        warming.run(sources.pages(), workers);
      } catch (BlockingClient.Unreachable e) {
        spec.commandLine().getOut().println(summary.text(crawl.maxListed()));
        throw new IOException(e.getMessage() + "; is it running with these settings?", e);
      }
      spec.commandLine().getOut().println(summary.text(crawl.maxListed()));
      return summary.isSuccess() ? 0 : 1;
    }
  }
}
