package inlay.cli.command;

import inlay.cli.client.AdminClient;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "reload", description = "Make the running node read its settings again.")
final class ReloadCommand implements Callable<Integer> {
  @Mixin private final SettingsOptions options = new SettingsOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    new AdminClient(options.readForClient()).call("POST", "/reload", null);
    System.out.println("Reloaded");
    return 0;
  }
}
