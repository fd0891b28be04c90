package inlay.cli.command;

import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What all commands share: help, exit statuses and finding the node. */
class MainTest extends Scenario {
  @TempDir Path directory;

  @Test
  void eachCommandsHelpIsAboutThatCommand() {
    assertThat(Run.inlay("--help").out()).contains("inlay prepare");
    for (String name : Main.commandLine().getSubcommands().keySet()) {
      assertThat(Run.inlay(name, "--help").out())
          .startsWith("Usage: inlay " + name + " ")
          .doesNotContain("inlay prepare", "generate-completion");
    }
  }

  @Test
  void inputThatTheNodeRefusesExitsWithTwo() {
    start();
    for (List<String> command :
        List.of(
            List.of("purge", "story"),
            List.of("purge", "--host", "https://news.example/"),
            List.of("explain", "ftp://news.example/"))) {
      Run run = call(inlay.file(), command.toArray());
      assertThat(run.status()).as(run.toString()).isEqualTo(2);
    }
    assertThat(call(inlay.file(), "stories", "show", "12").status()).isEqualTo(1);
  }

  @Test
  void purgeSendsItsOptionsToTheNode() {
    origin.on("/a", page("a", "Surrogate-Key: post-1"));
    start();
    for (List<String> command :
        List.of(
            List.of("purge", "/a"),
            List.of("purge", "--tag", "post-1"),
            List.of("purge", "--prefix", "/a"),
            List.of("purge", "--all"))) {
      inlay.get("/a");
      assertThat(inlay.get("/a").isHit()).isTrue();
      assertThat(call(inlay.file(), command.toArray()).status()).isZero();
      assertThat(inlay.get("/a").isHit()).as(command.toString()).isFalse();
    }
  }

  @Test
  void anArgumentThatTheLocaleGarbledPurgesNothing() {
    start();
    Run run = call(inlay.file(), "purge", "/caf\uFFFD\uFFFD/");

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("LC_ALL=C.UTF-8");
  }

  @Test
  void aBadTokenIsNamedByItsPlaceAndNeverShown() throws IOException {
    start();
    Path file = directory.resolve("inlay.yaml");
    String settings = "origin: " + origin.url() + "\nstate-dir: .\n";
    Files.writeString(file, settings + "admin: { token: hunter2 }");
    assertThat(call(file, "reload").err())
        .contains("admin.token", "SIGHUP")
        .doesNotContain("hunter2");

    Files.writeString(file, settings);
    Path token = Files.writeString(directory.resolve("token"), "hunter2\n");
    assertThat(call(file, "reload").err()).contains("does not take the token in " + token);

    Files.writeString(token, "“hunter2”");
    assertThat(call(file, "reload").err())
        .startsWith("inlay: " + token + ": expected")
        .doesNotContain("hunter2");
  }

  @Test
  void anEmptyNameForTheSettingsIsCalledThat() {
    assertThat(Run.inlay("check", "--offline", "-c", "").err()).contains("--config", "empty");
  }

  @Test
  void aBrokenEscapeOnTheAdminPortIsNamed() {
    start("blocks: { odds: { source: pushed, params: [race] } }");

    assertThat(inlay.admin("GET", "/stories/5%", "").text()).contains("write it as %25");
    assertThat(inlay.admin("PUT", "/blocks/odds?race=5%", "a").text()).contains("write it as %25");
  }

  private Run call(Path settings, Object... command) {
    return Run.inlay(
        Stream.concat(
                Stream.of(command), Stream.of("-c", settings, "--admin-listen", inlay.adminPort()))
            .toArray());
  }
}
