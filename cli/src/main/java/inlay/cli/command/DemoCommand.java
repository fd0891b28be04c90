package inlay.cli.command;

import inlay.cli.demo.Demo;
import java.io.IOException;
import java.time.Clock;
import java.time.ZoneId;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description =
        "Run a small news site behind Inlay. Needs nothing else, and leaves nothing behind.")
final class DemoCommand implements Callable<Integer> {
  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Where readers connect. Default: ${DEFAULT-VALUE}.")
  private String listen = "127.0.0.1:6081";

  @Option(
      names = "--admin-listen",
      paramLabel = "HOST:PORT",
      description = "The admin port. Default: ${DEFAULT-VALUE}.")
  private String adminListen = "127.0.0.1:6082";

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (var demo =
        new Demo(listen, adminListen, "", Demo.DELAY, Clock.system(ZoneId.systemDefault()))) {
      demo.simulate();
      ServeCommand.runUntilStopped(demo.node(), greeting(demo));
    }
    return 0;
  }

  private static String greeting(Demo demo) {
    return """
        The Inlay demo is serving %s/
          status page  %s/#token=%s
          token        %s

        The origin takes %d ms over a page. Open one and watch: it stays cached while its blocks move on.
        Ctrl-C stops the demo.
        """
        .formatted(
            demo.url(),
            demo.adminUrl(),
            demo.node().token(),
            demo.node().token(),
            Demo.DELAY.toMillis());
  }
}
