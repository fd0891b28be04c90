package inlay.cli.command;

import inlay.cli.crawl.ReportText;
import inlay.proxy.config.BadSettings;
import inlay.proxy.site.Version;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Optional;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/**
 * The {@code inlay} command. It exits with 2 for bad settings or usage, and 1 for other trouble.
 */
@Command(
    name = "inlay",
    description = "A full-page cache with live blocks.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.class,
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      DemoCommand.class,
      ServeCommand.class,
      CheckCommand.class,
      PurgeCommand.class,
      WarmCommand.class,
      AuditCommand.class,
      ExplainCommand.class,
      ReloadCommand.class,
      StoriesCommand.class
    })
public final class Main implements CommandLine.IVersionProvider {
  public static void main(String[] arguments) throws InterruptedException {
    if (arguments.length > 0 && (arguments[0].equals("serve") || arguments[0].equals("demo"))) {
      ReloadSignal.listen();
    }
    if (arguments.length > 0 && arguments[0].matches("check|warm|audit")) {
      // These report a server that is down themselves, with what to do about it.
      System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
    }
    Optional<SettingsOptions> toServe =
        arguments.length > 0 && arguments[0].equals("serve")
            ? SettingsOptions.usual(List.of(arguments).subList(1, arguments.length))
            : Optional.empty();
    System.exit(toServe.isPresent() ? serve(toServe.get()) : commandLine().execute(arguments));
  }

  private static int serve(SettingsOptions options) throws InterruptedException {
    try {
      return new ServeCommand(options).call();
    } catch (BadSettings | IOException | UncheckedIOException problem) {
      return report(problem, new PrintWriter(System.err, true, Charset.defaultCharset()));
    }
  }

  private static int report(Exception problem, PrintWriter errors) {
    errors.println("inlay: " + problem.getMessage());
    return problem instanceof BadSettings ? 2 : 1;
  }

  static CommandLine commandLine() {
    var completion = new CommandLine(new AutoComplete.GenerateCompletion());
    completion
        .setCommandName("completion")
        .getCommandSpec()
        .usageMessage()
        .description(
            "Print a completion script for bash and zsh.",
            "To use it in this shell: source <(inlay completion)");
    var inlay = new CommandLine(new Main()).addSubcommand(completion);
    // Set last, or every command would inherit it.
    inlay
        .getCommandSpec()
        .usageMessage()
        .footer(
            "%nRun 'inlay prepare' once after installing to make starts quicker; serve otherwise does it itself.");
    return inlay
        .setExpandAtFiles(false)
        .setExecutionStrategy(Main::run)
        .setExecutionExceptionHandler(
            (problem, command, parsed) -> {
              if (!(problem instanceof BadSettings
                  || problem instanceof IOException
                  || problem instanceof UncheckedIOException)) {
                throw problem;
              }
              return report(problem, command.getErr());
            });
  }

  /**
   * Java puts U+FFFD for what the locale cannot decode, so a purge would miss its page and succeed.
   */
  private static int run(ParseResult parsed) {
    for (String argument : parsed.originalArgs()) {
      if (argument.indexOf('\uFFFD') >= 0) {
        CommandLine command = parsed.commandSpec().commandLine();
        command
            .getErr()
            .println(
                "inlay: \""
                    + ReportText.quote(argument, 200)
                    + "\" is not text in this locale; run with LC_ALL=C.UTF-8, or percent-encode a URL");
        return 2;
      }
    }
    return new CommandLine.RunLast().execute(parsed);
  }

  @Override
  public String[] getVersion() {
    return new String[] {"inlay " + Version.current()};
  }
}
