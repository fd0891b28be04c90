package inlay.cli.command;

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

@Command(
    name = "warm",
    description =
        "Fill a running node's cache from a sitemap or a list of URLs, for desktop and phone.")
final class WarmCommand implements Callable<Integer> {
  @Mixin private final SettingsOptions options = new SettingsOptions();
  @Mixin private final CrawlOptions crawl = new CrawlOptions();
  @Mixin private final Terminal terminal = new Terminal();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Settings settings = options.readForClient();
    WorkerPool workers = crawl.workers();
    try (var node = new NodeConnection(settings.server(), settings.origin())) {
      var warming =
          new Warming(
              node, new CachePolicy(settings.policy()), settings.server().hosts(), crawl.pace());
      UrlSources sources = crawl.gather(warming::load, terminal.err());
      WarmSummary summary = warming.run(sources.pages(), workers);
      summary.unread(sources.problems());
      terminal.print(summary.text(crawl.verbose()));
      if (summary.stopped().isPresent()) {
        throw new IOException(summary.stopped().get() + "; is it running with these settings?");
      }
      return summary.isSuccess() ? 0 : 1;
    }
  }
}
