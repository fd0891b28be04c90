package inlay.cli.install;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Runs command lines as an operator would type them, in the checkout, with a home of their own. */
final class Shell {
  static final Path ROOT = Path.of(System.getProperty("inlay.root"));

  private final Path home;
  private final Map<String, String> variables = new HashMap<>();

  /** A command that has started. Its output goes to files, since daemons would hold a pipe. */
  record Job(Process process, Path outFile, Path errFile) implements AutoCloseable {
    String out() throws IOException {
      return Files.readString(outFile);
    }

    String err() throws IOException {
      return Files.readString(errFile);
    }

    int status() {
      return process.onExit().join().exitValue();
    }

    /** Waits for a node's start-up message. */
    Job serving() throws IOException {
      eventually().until(() -> out().contains("  store ") || !process.isAlive());
      assertThat(out()).as(err()).contains("is serving");
      return this;
    }

    @Override
    public void close() {
      process.destroy();
      status();
    }
  }

  Shell(Path home) {
    this.home = home;
    variables.put("HOME", home.toString());
  }

  /** The checkout's jar, built if need be. */
  static Path jar(Path scratch) throws IOException {
    new Shell(scratch).with("HOME", System.getProperty("user.home")).output("packaging/build-jar");
    return ROOT.resolve("cli/target/inlay.jar");
  }

  static void writeScript(Path file, String body) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, "#!/bin/bash\n" + body);
    assertThat(file.toFile().setExecutable(true)).isTrue();
  }

  Shell with(String name, Object value) {
    variables.put(name, value.toString());
    return this;
  }

  Job start(String line) throws IOException {
    Path out = Files.createTempFile(home, "out", "");
    Path err = Files.createTempFile(home, "err", "");
    var builder = new ProcessBuilder("bash", "-o", "pipefail", "-c", line).directory(ROOT.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("(INLAY|XDG)_.*|.*JAVA.*OPTIONS"));
    builder.environment().putAll(variables);
    return new Job(
        builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start(), out, err);
  }

  Job run(String line) throws IOException {
    Job job = start(line);
    job.status();
    return job;
  }

  /** Expects success. */
  String output(String line) throws IOException {
    Job job = run(line);
    assertThat(job.status()).as("%s%n%s%s", line, job.out(), job.err()).isZero();
    return job.out();
  }
}
