package inlay.cli.command;

import inlay.cli.crawl.RequestPacer;
import inlay.cli.crawl.UrlSources;
import inlay.cli.crawl.WorkerPool;
import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Url;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options of the commands that work through a site's URLs. */
final class CrawlOptions {
  private static final int MAX_CONCURRENCY = 256;

  @Parameters(
      paramLabel = "SOURCE",
      description =
          "A page's URL; a sitemap's URL, if it ends in .xml or .xml.gz; a file with a sitemap or a list of URLs; or - for standard input, which is the default.")
  private List<String> sources = new ArrayList<>();

  @Option(
      names = {"--sitemap", "--list"},
      paramLabel = "URL|FILE",
      description = "A sitemap or a list of URLs, whatever its name. May be repeated.")
  private List<String> lists = new ArrayList<>();

  @Option(
      names = "--base",
      paramLabel = "URL",
      description = "The site that paths in a list are on, such as https://news.example.")
  private @Nullable String base;

  @Option(
      names = "--rate",
      paramLabel = "N",
      description = "Requests a second, at most. Default: 10.")
  private double rate = 10;

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      description = "Requests at a time, at most. Default: 4.")
  private int concurrency = 4;

  @Option(
      names = "--progress",
      negatable = true,
      description = "Draw a progress bar. Default: on a terminal.")
  private @Nullable Boolean progress;

  @Option(
      names = {"-v", "--verbose"},
      description = "Name every URL in the summary, and not just the first few.")
  private boolean verbose;

  /** What the command line names: URLs, and files that may list more. */
  List<String> named() {
    return Stream.of(sources.stream(), lists.stream(), Stream.ofNullable(base))
        .flatMap(each -> each)
        .toList();
  }

  RequestPacer pacer() {
    if (!(rate >= 0.01 && rate <= 100_000)) {
      throw new BadSettings("--rate: expected from 0.01 to 100000 requests a second");
    }
    return new RequestPacer(rate);
  }

  WorkerPool workers() {
    if (concurrency < 1 || concurrency > MAX_CONCURRENCY) {
      throw new BadSettings("--concurrency: expected from 1 to " + MAX_CONCURRENCY);
    }
    boolean drawn = progress == null ? Ansi.AUTO.enabled() : progress;
    return new WorkerPool(
        concurrency, drawn ? System.err : new PrintStream(OutputStream.nullOutputStream()));
  }

  /** How many URLs a report names for each finding. */
  int maxListed() {
    return verbose ? Integer.MAX_VALUE : 5;
  }

  /** Reads every source before any page is asked for, so that a mistake in one costs nothing. */
  UrlSources gather(UrlSources.Loader loader, PrintWriter notes)
      throws IOException, InterruptedException {
    var gathered = new UrlSources(loader, parseUrl("--base", base), notes::println);
    boolean none = sources.isEmpty() && lists.isEmpty();
    if (none && Ansi.AUTO.enabled()) {
      throw new BadSettings("nothing to ask for; give a URL, a sitemap or a file of URLs");
    }
    for (String source : none ? List.of("-") : sources) {
      gathered.add(source, System.in);
    }
    for (String list : lists) {
      gathered.addList(list, System.in);
    }
    if (gathered.pages().isEmpty() && gathered.problems().isEmpty()) {
      throw new BadSettings("found no URL; give a URL, a sitemap or a file with one URL a line");
    }
    return gathered;
  }

  static Optional<Url> parseUrl(String option, @Nullable String value) {
    try {
      return Optional.ofNullable(value).map(Url::parse);
    } catch (IllegalArgumentException e) {
      throw new BadSettings(option + ": " + e.getMessage());
    }
  }
}
