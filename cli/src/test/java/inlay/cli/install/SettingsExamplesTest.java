package inlay.cli.install;

import static inlay.cli.install.Shell.ROOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import inlay.proxy.config.BadSettings;
import inlay.proxy.site.Settings;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** Every settings file that ships, and every example in the manual, is one that Inlay accepts. */
class SettingsExamplesTest {
  private static final String ORIGIN = "origin: http://127.0.0.1:8080\n";
  private static final Pattern EXAMPLE = Pattern.compile("(?ms)^( *)```ya?ml\\n(.*?)^ *```");
  private static final Pattern NAMED_FILE =
      Pattern.compile("[\\w./-]+\\.(pem|crt|key|mustache)\\b");
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");
  private static final Pattern SWITCHED_OFF = Pattern.compile("(?m)^( *)#(?=[a-z])");

  @TempDir static Path directory;

  @BeforeAll
  static void writeStandIns() throws Exception {
    X509Bundle pair =
        new CertificateBuilder()
            .subject("CN=news.example")
            .addSanDnsName("news.example")
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    Files.writeString(directory.resolve("pem"), pair.getCertificatePEM() + pair.getPrivateKeyPEM());
    Files.writeString(directory.resolve("mustache"), "<p>{{heading}}</p>");
  }

  private static Settings load(String yaml) throws IOException {
    String text =
        NAMED_FILE
            .matcher(yaml)
            .replaceAll(file -> file.group(1).equals("mustache") ? "mustache" : "pem");
    if (text.lines().noneMatch(line -> line.startsWith("origin:"))) {
      text += "\n" + ORIGIN;
    }
    Map<String, String> environment = new HashMap<>();
    for (MatchResult variable : VARIABLE.matcher(text).results().toList()) {
      String name = variable.group(1);
      environment.put(name, name.endsWith("URL") ? "http://news.example" : "stand-in");
    }
    Path file = Files.writeString(directory.resolve("example.yaml"), text);
    return Settings.read(file, environment, Map.of());
  }

  private static Settings shipped(String file) {
    return Settings.read(ROOT.resolve(file), Map.of(), Map.of());
  }

  private static String withEverySetting() throws IOException {
    return SWITCHED_OFF.matcher(Files.readString(ROOT.resolve("conf/inlay.yaml"))).replaceAll("$1");
  }

  static List<Named<String>> examples() throws IOException {
    List<Named<String>> examples = new ArrayList<>();
    try (Stream<Path> pages = Stream.concat(Files.list(ROOT), Files.list(ROOT.resolve("docs")))) {
      for (Path page : pages.filter(file -> file.toString().endsWith(".md")).sorted().toList()) {
        String text = Files.readString(page);
        for (Matcher example = EXAMPLE.matcher(text); example.find(); ) {
          long line = text.substring(0, example.start()).lines().count() + 1;
          String yaml = example.group(2).indent(-example.group(1).length());
          examples.add(Named.of(ROOT.relativize(page) + ":" + line, yaml));
        }
      }
    }
    return examples;
  }

  @ParameterizedTest
  @MethodSource("examples")
  void theManualsExampleLoads(String yaml) throws IOException {
    if (yaml.contains("scrape_configs:")) {
      assertPrometheusAccepts(Files.writeString(directory.resolve("prometheus.yml"), yaml));
    } else {
      assertThat(load(yaml).origin().urls()).isNotEmpty();
    }
  }

  @Test
  void theComposeStacksPrometheusSettingsLoad() throws IOException {
    assertPrometheusAccepts(ROOT.resolve("docker/stack/prometheus.yml"));
  }

  private static void assertPrometheusAccepts(Path file) throws IOException {
    Shell shell = new Shell(directory).with("FILE", file);
    assertThat(shell.output("promtool check config --syntax-only \"$FILE\"")).contains("SUCCESS");
  }

  @Test
  void theAnnotatedFileShipsWithTheDefaults() throws IOException {
    Settings annotated = shipped("conf/inlay.yaml");
    Settings bare = load(ORIGIN);

    assertThat(
            List.of(annotated.server(), annotated.origin(), annotated.store(), annotated.admin()))
        .isEqualTo(List.of(bare.server(), bare.origin(), bare.store(), bare.admin()));
    assertThat(annotated.policy()).isEqualTo(bare.policy());
    assertThat(annotated.cron()).isEmpty();
  }

  @Test
  void everyLineOfTheAnnotatedFileCanBeSwitchedOn() throws IOException {
    Settings all = load(withEverySetting());
    Settings bare = load(ORIGIN);

    assertThat(all.server().tls()).isPresent();
    assertThat(all.server().limits()).isEqualTo(bare.server().limits());
    assertThat(all.store().memory()).isEqualTo(bare.store().memory());
    assertThat(all.policy().ttl()).isEqualTo(bare.policy().ttl());
    assertThat(all.origin())
        .usingRecursiveComparison()
        .ignoringFields("ca", "headers", "healthPath")
        .isEqualTo(bare.origin());
  }

  @Test
  void theAnnotatedFileHasEverySetting() throws IOException {
    Object all = new Load(LoadSettings.builder().build()).loadFromString(withEverySetting());

    assertThat(assertComplete((Map<?, ?>) all, "%s")).as("sections checked").isGreaterThan(10);
  }

  /** Learns a section's keys from the refusal of a wrong one. */
  private static int assertComplete(Map<?, ?> section, String around) {
    var refusal = catchThrowableOfType(BadSettings.class, () -> load(around.formatted("wrong: 1")));
    String[] known =
        refusal == null
            ? new String[0]
            : refusal.getMessage().split("unknown key; expected one of ");
    if (known.length < 2) {
      return 0;
    }
    assertThat(section.keySet().stream().map(Object::toString))
        .as(around)
        .containsExactlyInAnyOrder(known[1].split(", "));
    int checked = 1;
    for (var entry : section.entrySet()) {
      if (entry.getValue() instanceof Map<?, ?> inner) {
        checked += assertComplete(inner, around.formatted(entry.getKey() + ": { %s }"));
      }
    }
    return checked;
  }

  @ParameterizedTest
  @ValueSource(strings = {"conf/wordpress.yaml", "docker/stack/inlay.yaml"})
  void theWordPressSettingsHaveCronAndAPopularList(String file) throws IOException {
    Settings settings =
        file.startsWith("conf") ? shipped(file) : load(Files.readString(ROOT.resolve(file)));

    assertThat(settings.cron().orElseThrow().url().path()).isEqualTo("/wp-cron.php");
    assertThat(settings.blocks()).extracting("source").containsExactly("popular");
  }

  @Test
  void theImageNeedsOnlyItsOrigin() {
    Settings settings =
        Settings.read(
            ROOT.resolve("docker/inlay.yaml"), Map.of("INLAY_ORIGIN", "http://site"), Map.of());

    assertThat(settings.server().listen().getAddress().isAnyLocalAddress()).isTrue();
    assertThat(settings.store().redis()).isEmpty();
  }
}
