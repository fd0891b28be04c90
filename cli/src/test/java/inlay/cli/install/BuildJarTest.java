package inlay.cli.install;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.cli.install.Shell.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** When a checkout builds its jar, with a stand-in Maven that writes it in two halves. */
class BuildJarTest {
  private static final String BUILD = "PATH=~/tools:$PATH ~/packaging/build-jar";

  @TempDir Path home;
  private Shell shell;

  @BeforeEach
  void checkOut() throws IOException {
    shell = new Shell(home);
    shell.output(
        """
        mkdir -p ~/packaging ~/cli/src/main && cp packaging/build-jar ~/packaging && cd
        touch -t 202001010000 pom.xml cli/pom.xml cli/src/main{/A.java,}""");
    Shell.writeScript(
        home.resolve("tools/mvn"),
        """
        echo half >cli/target/inlay.jar
        echo run >>builds
        while [[ -e hold ]]; do sleep 0.01; done
        [[ ! -e broken ]] || { echo 'A.java: no such symbol'; exit 1; }
        echo whole >cli/target/inlay.jar
        """);
  }

  private int builds() throws IOException {
    return Files.readAllLines(home.resolve("builds")).size();
  }

  @Test
  void aSecondStartWaitsForTheFirstsBuild() throws IOException {
    Files.createFile(home.resolve("hold"));
    Job first = shell.start(BUILD);
    eventually().until(() -> Files.exists(home.resolve("builds")));
    Job second = shell.start(BUILD + " && cat ~/cli/target/inlay.jar");
    eventually()
        .until(
            () ->
                second
                    .process()
                    .descendants()
                    .anyMatch(child -> child.info().commandLine().orElse("").contains("flock")));
    Files.delete(home.resolve("hold"));

    assertThat(first.status() + second.status()).isZero();
    assertThat(second.out()).isEqualTo("whole\n");
    assertThat(builds()).isOne();
  }

  @Test
  void onlyAChangeToTheSourceBuildsAgain() throws IOException {
    shell.output(BUILD + " && " + BUILD);
    assertThat(builds()).isOne();

    shell.output("touch -t 202101010000 ~/cli/target/inlay.jar && rm ~/cli/src/main/A.java");
    shell.output(BUILD);
    assertThat(builds()).isEqualTo(2);
  }

  @Test
  void whatAFailedBuildLeavesIsNeverRun() throws IOException {
    Files.createFile(home.resolve("broken"));
    Job failed = shell.run(BUILD);
    assertThat(failed.status()).isOne();
    assertThat(failed.err()).contains("A.java: no such symbol");

    Files.delete(home.resolve("broken"));
    assertThat(shell.output(BUILD + " && cat ~/cli/target/inlay.jar")).isEqualTo("whole\n");
  }
}
