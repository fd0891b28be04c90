package inlay.proxy.cdn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.store.Failures;
import inlay.proxy.config.Units;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Purges by running the operator's program, with no shell. The tags go to its standard input, one a
 * line. Its arguments and output may hold secrets, so neither is shown.
 */
final class CommandApi implements PurgeApi {
  static final CallLimits LIMITS = new CallLimits(100, 10, 60, false, 5_000);

  private final List<String> command;
  private final Duration timeout;

  CommandApi(List<String> command, Duration timeout) {
    this.command = command;
    this.timeout = timeout;
  }

  @Override
  public String name() {
    return "command " + new File(command.get(0)).getName();
  }

  @Override
  public CompletableFuture<CallResult> purge(List<String> tags) {
    var threads = new DefaultThreadFactory("inlay-cdn-command", true);
    return CompletableFuture.supplyAsync(() -> run(tags), task -> threads.newThread(task).start());
  }

  private CallResult run(List<String> tags) {
    Process process;
    try {
      process =
          new ProcessBuilder(command)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      return CallResult.failed(Failures.reason(e));
    }
    try {
      // One call's tags fit a pipe's buffer, so this does not wait for the program.
      try (OutputStream input = process.getOutputStream()) {
        input.write((String.join("\n", tags) + "\n").getBytes(UTF_8));
      } catch (IOException endedEarly) {
        // Its exit status says whether it has purged.
      }
      if (!process.waitFor(timeout.toMillis(), MILLISECONDS)) {
        return CallResult.failed("stopped after " + Units.show(timeout));
      }
      return process.exitValue() == 0
          ? CallResult.ACCEPTED
          : CallResult.failed("exit status " + process.exitValue());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return CallResult.failed("interrupted");
    } finally {
      if (process.isAlive()) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
    }
  }
}
