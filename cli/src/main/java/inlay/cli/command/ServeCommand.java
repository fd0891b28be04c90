package inlay.cli.command;

import inlay.cli.client.AdminClient;
import inlay.proxy.node.Node;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.site.Settings;
import inlay.proxy.site.Site;
import inlay.proxy.site.StateDirectory;
import inlay.proxy.site.Version;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "serve", description = "Serve readers until stopped. SIGHUP reloads the settings.")
final class ServeCommand implements Callable<Integer> {
  private static final int SITES_SHOWN = 10;

  @Mixin private final SettingsOptions options;

  ServeCommand() {
    this(new SettingsOptions());
  }

  ServeCommand(SettingsOptions options) {
    this.options = options;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (var node =
        new Node(() -> JvmOptions.requireRoom(options.read()), InstantSource.system())) {
      runUntilStopped(node, greeting(node));
    }
    return 0;
  }

  /**
   * Installs the signal handlers before it prints, since a script may signal as soon as it sees the
   * message.
   */
  static void runUntilStopped(Node node, String message) throws InterruptedException {
    var stop = new CountDownLatch(1);
    Signals.on("TERM", stop::countDown);
    Signals.on("INT", stop::countDown);
    System.out.print(message);
    ReloadSignal.deliverTo(node);
    stop.await();
  }

  static String greeting(Node node) {
    List<InetSocketAddress> addresses = node.addresses();
    String readers =
        "http://"
            + NetUtil.toSocketAddressString(addresses.get(0))
            + (addresses.size() > 1
                ? " and https://" + NetUtil.toSocketAddressString(addresses.get(1))
                : "");
    String store = node.stores().redis().map(RedisLink::describe).orElse("embedded, for one node");
    return """
        Inlay %s is serving %s from %s
          admin   %s
          token   %s
          store   %s
        """
            .formatted(
                Version.current(),
                readers,
                origins(node.site()),
                AdminClient.url(node.adminAddress()),
                tokenPlace(node.site()),
                store)
        + describe(node.sites().subList(1, node.sites().size()));
  }

  private static String describe(List<Site> further) {
    var lines = new StringBuilder();
    for (Site site : further.subList(0, Math.min(further.size(), SITES_SHOWN))) {
      Settings settings = site.config().settings();
      lines.append(
          "  site    %s: %s from %s; its token: %s\n"
              .formatted(
                  settings.name(),
                  settings.server().hosts().get(0),
                  origins(site),
                  tokenPlace(site)));
    }
    if (further.size() > SITES_SHOWN) {
      lines.append("  site    and ").append(further.size() - SITES_SHOWN).append(" more\n");
    }
    return lines.toString();
  }

  private static String origins(Site site) {
    return site.config().settings().origin().urls().stream()
        .map(URI::toString)
        .collect(Collectors.joining(", "));
  }

  private static String tokenPlace(Site site) {
    return site.config().settings().admin().token().isPresent()
        ? "from the settings"
        : site.state().directory().resolve(StateDirectory.TOKEN).toString();
  }
}
