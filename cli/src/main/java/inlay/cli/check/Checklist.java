package inlay.cli.check;

import inlay.cli.crawl.ReportText;
import java.io.PrintWriter;

/** What {@code check} has found, printed as it goes. Each problem comes with its fix. */
public final class Checklist {
  private final PrintWriter out;
  private int warnings;
  private int failures;

  public Checklist(PrintWriter out) {
    this.out = out;
  }

  public void ok(String finding) {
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
    out.printf("%-6s%s\n", mark, ReportText.quote(text, 600));
  }

  /** Prints the last line, and gives the exit status. */
  public int finish() {
    String counts =
        ReportText.count(failures, "failure") + ", " + ReportText.count(warnings, "warning");
    out.println(failures + warnings == 0 ? "All is well." : counts + ".");
    return failures == 0 ? 0 : 1;
  }
}
