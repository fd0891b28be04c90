package inlay.cli.install;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.cli.install.Shell.Job;
import inlay.proxy.site.Settings;
import inlay.proxy.testing.RawOrigin;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The launcher, with a stand-in Java that prints the arguments that a node would get. */
class LauncherTest {
  private static final String ORIGIN = "origin: http://127.0.0.1:8080\n";
  private static Path jar;

  @TempDir Path home;
  private Shell shell;

  @BeforeAll
  static void build(@TempDir Path scratch) throws IOException {
    jar = Shell.jar(scratch);
  }

  @BeforeEach
  void install() throws IOException {
    shell = new Shell(home).with("JAR", jar).with("SIZE", "300MB");
    shell.output(
        """
        mkdir -p ~/'an inlay'/{bin,lib} ~/links && cp bin/inlay ~/'an inlay/bin' && ln -s "$JAR" ~/'an inlay/lib'
        ln -s '../an inlay/bin/inlay' ~/links/relative && ln -s ~/links/relative ~/inlay""");
    useJava("17.0.2");
  }

  private void useJava(String version) throws IOException {
    Shell.writeScript(
        home.resolve("jdk/bin/java"),
        """
        if [[ $* == *inlay.cli.command.JvmOptions* ]]; then exec '%s/bin/java' "${@/--sun-misc*/-Dold}"; fi
        if [[ $1 == -Xinternalversion ]]; then echo 'OpenJDK 64-Bit Server VM for linux-amd64 JRE (%s-b08), built'; exit; fi
        printf '%%s\\n' "$@"
        """
            .formatted(System.getProperty("java.home"), version));
    shell.with("JAVA_HOME", home.resolve("jdk"));
  }

  private List<String> flags(String arguments) throws IOException {
    return shell.output("~/inlay " + arguments).lines().toList();
  }

  private String heap(String arguments) throws IOException {
    return flags(arguments).stream().filter(flag -> flag.startsWith("-Xmx")).findAny().get();
  }

  static Stream<Arguments> spellings() {
    return Stream.of(
        Arguments.of(ORIGIN, UTF_8),
        Arguments.of("\uFEFF" + ORIGIN + "Pages:\r\n  MEMORY: 64 MiB\r\n\r\n", UTF_8),
        Arguments.of(ORIGIN + "pages:\n  memory: ${SIZE}\n", UTF_8),
        Arguments.of(ORIGIN + "pages:\r\n  memory: 400MB\r\n", UTF_16));
  }

  @ParameterizedTest
  @MethodSource("spellings")
  void theHeapFollowsWhatTheNodeWillRead(String yaml, Charset charset) throws IOException {
    Path file = Files.writeString(home.resolve("inlay.yaml"), yaml, charset);
    long memory = Settings.read(file, Map.of("SIZE", "300MB"), Map.of()).store().memory();

    assertThat(heap("serve --config ~/inlay.yaml"))
        .isEqualTo("-Xmx" + ((memory >> 20) + 1280) + "m");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-c$FILE",
        "-c=$FILE",
        "--config=$FILE",
        "--origin http://a -c $FILE",
        "--listen :0"
      })
  void theSettingsAreFoundHoweverTheyAreNamed(String arguments) throws IOException {
    shell.with("FILE", Files.writeString(home.resolve("a.yaml"), "pages: { memory: 900MB }"));
    shell.with("INLAY_CONFIG", home.resolve(arguments.contains("FILE") ? "none" : "a.yaml"));

    assertThat(heap("serve " + arguments)).isEqualTo("-Xmx1712m");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"-c", "-c ~/missing", "-c ~/bad.yaml", "-c <(echo 'pages: {memory: 1GB}')"})
  void badSettingsAndPipesAreLeftForTheServer(String arguments) throws IOException {
    Files.writeString(home.resolve("bad.yaml"), "pages: { memory: plenty }");

    assertThat(heap("serve " + arguments)).isEqualTo("-Xmx1536m");
  }

  /** JUnit warns of a link that leaves its directory. */
  @AfterEach
  void unlink() throws IOException {
    Files.delete(home.resolve("an inlay/lib/inlay.jar"));
  }

  @Test
  void argumentsArriveUnchangedThroughTwoLinks() throws IOException {
    assertThat(flags("purge 'a b' '' '*'"))
        .endsWith("-jar", home.toRealPath() + "/an inlay/lib/inlay.jar", "purge", "a b", "", "*");
  }

  @Test
  void theOperatorsOptionsComeLastAndMayNameACollector() throws IOException {
    shell.with("INLAY_JAVA_OPTS", " -Xmx3g\n-XX:+UseZGC  -Dall=* ");

    List<String> flags = flags("serve");

    assertThat(flags).containsSequence("-Xmx3g", "-XX:+UseZGC", "-Dall=*", "-jar");
    assertThat(flags).filteredOn(flag -> flag.matches("-XX:\\+Use\\w+GC")).hasSize(1);
    assertThat(flags("status")).filteredOn(flag -> flag.matches("-XX:\\+Use\\w+GC")).hasSize(1);
  }

  @Test
  void onlyAJavaThatKnowsAFlagGetsIt() throws IOException {
    String unsafe = "--sun-misc-unsafe-memory-access=allow";
    assertThat(flags("serve")).doesNotContain(unsafe);
    useJava("25");
    assertThat(flags("serve")).contains(unsafe);
  }

  @Test
  void anOldJavaOnThePathIsNamed() throws IOException {
    useJava("1.8.0_392");

    Job job = shell.run("JAVA_HOME= PATH=~/jdk/bin:$PATH ~/inlay serve");

    assertThat(job.status()).isOne();
    assertThat(job.err()).contains("needs Java 17 or later", "jdk/bin/java is Java 8");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"LC_ALL=C", "LC_ALL= LC_CTYPE= LANG=", "LC_ALL= LC_CTYPE= LANG=xx_XX.UTF-8"})
  void lettersBeyondAsciiSurviveALocaleThatLacksThem(String locale) throws IOException {
    shell.with("JAVA_HOME", System.getProperty("java.home"));
    assertThat(shell.output("env " + locale + " ~/inlay $'caf\\xc3\\xa9' 2>&1 || true"))
        .contains("café");
  }

  @Test
  void aWrongJavaHomeIsNamed() throws IOException {
    Job job = shell.with("JAVA_HOME", home).run("~/inlay serve");

    assertThat(job.status()).isOne();
    assertThat(job.err()).contains("JAVA_HOME is " + home + ", which has no bin/java");
  }

  @Test
  void aSighupToTheLauncherIsSurvived() throws IOException {
    Path java = home.resolve("jdk/bin/java");
    Files.writeString(
        java, Files.readString(java).replace("then echo", "then kill -HUP $LAUNCHER; echo"));

    assertThat(shell.output("LAUNCHER=$$ exec ~/inlay serve")).contains("-jar");
  }

  /**
   * The settings come through a pipe, which holds the node in its start until the signal is sent.
   */
  @Test
  void aSighupWhileTheNodeStartsReloadsItAfterwards() throws IOException {
    shell
        .with("JAVA_HOME", System.getProperty("java.home"))
        .with("INLAY_CACHE_DIR", "/dev/null/none");
    shell.output("mkfifo ~/pipe");
    try (var origin = new RawOrigin();
        Shell.Job node = shell.start("exec ~/inlay serve --config ~/pipe")) {
      shell.with(
          "SETTINGS",
          "{ origin: '%s', listen: '127.0.0.1:0', admin: { listen: '127.0.0.1:0' } }"
              .formatted(origin.url()));
      shell.output("{ kill -HUP %d; echo \"$SETTINGS\"; } >~/pipe".formatted(node.process().pid()));
      node.serving();
      shell.output("echo \"$SETTINGS\" >~/pipe");

      eventually().until(() -> node.err().contains("Reloaded"));
    }
  }
}
