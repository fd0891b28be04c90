package inlay.cli.command;

import inlay.cli.client.AdminClient;
import inlay.proxy.node.Node;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.site.Settings;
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

  private static String greeting(Node node) {
    Settings settings = node.settings();
    List<InetSocketAddress> addresses = node.addresses();
    String readers =
        "http://"
            + NetUtil.toSocketAddressString(addresses.get(0))
            + (addresses.size() > 1
                ? " and https://" + NetUtil.toSocketAddressString(addresses.get(1))
                : "");
    String origins =
        settings.origin().urls().stream().map(URI::toString).collect(Collectors.joining(", "));
    Object token =
        settings.admin().token().isPresent()
            ? "from the settings"
            : node.site().state().directory().resolve(StateDirectory.TOKEN);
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
            origins,
            AdminClient.url(node.adminAddress()),
            token,
            store);
  }
}
