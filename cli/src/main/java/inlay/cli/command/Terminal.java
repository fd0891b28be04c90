package inlay.cli.command;

import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command's output, by way of picocli, so that a caller can redirect it. */
@Command
final class Terminal {
  @Spec(Spec.Target.MIXEE)
  private CommandSpec command = CommandSpec.create();

  /** Whether a person is at both ends, and so would like a progress bar. */
  static boolean isInteractive() {
    return Ansi.AUTO.enabled();
  }

  void print(String text) {
    PrintWriter out = command.commandLine().getOut();
    out.print(text);
    out.flush();
  }

  PrintWriter err() {
    return command.commandLine().getErr();
  }
}
