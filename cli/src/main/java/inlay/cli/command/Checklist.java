package inlay.cli.command;

import inlay.cli.crawl.ReportText;
import java.util.function.Consumer;

/**
 * What {@code check} has found, printed as it goes. Each complaint comes with what to do about it.
 */
final class Checklist {
  private final Consumer<String> out;
  private int warnings;
  private int failures;

  Checklist(Consumer<String> out) {
    this.out = out;
  }

  void ok(String finding) {
    line("ok", finding);
  }

  /** The site works, but less well than it might. */
  void warn(String finding, String fix) {
    warnings++;
    line("warn", finding);
    line("", fix);
  }

  void fail(String finding, String fix) {
    failures++;
    line("FAIL", finding);
    line("", fix);
  }

  private void line(String mark, String text) {
    out.accept("%-6s%s\n".formatted(mark, ReportText.quote(text, 600)));
  }

  /** Prints the last line, and gives the exit status. */
  int finish() {
    out.accept(
        failures + warnings == 0
            ? "All is well.\n"
            : ReportText.count(failures, "failure")
                + ", "
                + ReportText.count(warnings, "warning")
                + ".\n");
    return failures == 0 ? 0 : 1;
  }
}
