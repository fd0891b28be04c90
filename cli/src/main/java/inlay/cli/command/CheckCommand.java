package inlay.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import inlay.cli.check.CdnCheck;
import inlay.cli.check.CertificateCheck;
import inlay.cli.check.Checklist;
import inlay.cli.check.FilesCheck;
import inlay.cli.check.OriginCheck;
import inlay.cli.check.QueueCheck;
import inlay.cli.check.RedisCheck;
import inlay.cli.check.StreamCheck;
import inlay.cli.client.AdminClient;
import inlay.cli.crawl.DryRun;
import inlay.cli.crawl.ReportText;
import inlay.cli.crawl.RequestPacer;
import inlay.proxy.http.Url;
import inlay.proxy.origin.OriginSettings;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.server.ServerSettings;
import inlay.proxy.site.Settings;
import java.io.IOException;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "check",
    description = "Check the settings, try the origin, Redis and the CDN, and say what to fix.")
final class CheckCommand implements Callable<Integer> {
  private static final int REQUESTS_A_SECOND = 100;

  @Mixin private final SiteOptions options = new SiteOptions();
  @Spec private CommandSpec spec = CommandSpec.create();

  @Option(names = "--offline", description = "Check the settings alone, and connect to nothing.")
  private boolean offline;

  @Option(
      names = "--url",
      paramLabel = "URL",
      description =
          "The page to try, as readers ask for it. Default: the home page of each of hosts, else of the listener.")
  private @Nullable String url;

  @Override
  public Integer call() throws InterruptedException {
    Settings top = options.node.read();
    Optional<Url> page = CrawlOptions.parseUrl("--url", url);
    List<Settings> sites =
        options.isGiven() || url != null
            ? List.of(options.choose(top, Stream.ofNullable(url).toList()))
            : top.all();
    // Making the client is what reads upstream.ca.
    sites.forEach(site -> dryRun(site, site.origin(), new RequestPacer(REQUESTS_A_SECOND)).close());
    var list = new Checklist(spec.commandLine().getOut());
    for (Settings site : sites) {
      list.ok(
          (top.sites().isEmpty() ? "" : "site " + site.name() + ": ")
              + "settings from "
              + Objects.toString(options.node.file(), "the command line")
              + ", with "
              + ReportText.count(site.blocks().size(), "block"));
      check(site, page.map(List::of).orElseGet(() -> homes(site.server())), list);
    }
    if (!offline) {
      checkNode(top, list);
    }
    return list.finish();
  }

  /** What all sites share. */
  private static void checkNode(Settings top, Checklist list) throws InterruptedException {
    new CertificateCheck(top, Instant.now(), list).run();
    Optional<RedisLink> redis = top.store().openRedis();
    if (redis.isPresent()) {
      try (RedisLink connection = redis.get()) {
        new RedisCheck(connection, top.store().redisMemory(), list).run();
      }
    }
  }

  private void check(Settings settings, List<Url> homes, Checklist list)
      throws InterruptedException {
    var queue = new QueueCheck(settings, list);
    queue.checkSettings();
    var streams = new StreamCheck(settings, list);
    streams.checkSettings();
    Optional<CdnCheck> cdn = settings.cdn().map(terms -> new CdnCheck(settings, terms, list));
    cdn.ifPresent(CdnCheck::checkSettings);
    if (!offline) {
      new FilesCheck(settings, list).run();
      for (URI server : settings.origin().urls()) {
        try (DryRun origin =
            dryRun(
                settings,
                withOnly(server, settings.origin()),
                new RequestPacer(REQUESTS_A_SECOND))) {
          new OriginCheck(server, origin, settings.server(), streams, list).run(homes);
        }
      }
      Optional<JsonNode> status = runningNodesStatus(settings);
      status.ifPresent(queue::checkNode);
      status.ifPresent(streams::checkNode);
      cdn.ifPresent(CdnCheck::run);
    }
  }

  /** Nothing if no node answers, since the check is often run before the first start. */
  private static Optional<JsonNode> runningNodesStatus(Settings settings)
      throws InterruptedException {
    if (settings.admin().listen().getPort() == 0) {
      return Optional.empty();
    }
    try {
      return Optional.of(new AdminClient(settings).call("GET", "/status.json", null));
    } catch (IOException notRunning) {
      return Optional.empty();
    }
  }

  private static List<Url> homes(ServerSettings server) {
    if (server.hosts().isEmpty()) {
      return List.of(Url.parse(AdminClient.url(server.listen())));
    }
    return server.hosts().stream()
        .flatMap(
            host ->
                (server.knowsHttps() ? Stream.of("http", "https") : Stream.of("http"))
                    .map(scheme -> Url.parse(scheme + "://" + host)))
        .filter(home -> !server.redirect().turnsAway(home))
        .toList();
  }

  static DryRun dryRun(Settings settings, OriginSettings origin, RequestPacer pacer) {
    String token;
    try {
      token = AdminClient.token(settings);
    } catch (IOException noneYet) {
      // A node that has never run would also generate a token that no plugin knows.
      token = UUID.randomUUID().toString();
    }
    return new DryRun(origin, new CachePolicy(settings.policy()), token, pacer);
  }

  private static OriginSettings withOnly(URI server, OriginSettings all) {
    return new OriginSettings(
        List.of(server),
        all.ca(),
        all.headers(),
        all.connectTimeout(),
        all.timeout(),
        all.patience(),
        all.fetches(),
        all.bypasses(),
        all.queue(),
        all.queueTimeout(),
        all.healthPath(),
        all.healthEvery());
  }
}
