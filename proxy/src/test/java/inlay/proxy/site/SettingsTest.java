package inlay.proxy.site;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import inlay.proxy.config.BadSettings;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SettingsTest {
  private static final String ORIGIN = "origin: http://127.0.0.1:8080\n";
  private static final String CLEAN =
      ORIGIN
          + "hosts: [news.example]\npages:\n  ttl: 90m\n  memory: 1GB\nblocks:\n  odds: { source: pushed, params: [match] }\n";

  @TempDir private Path directory;

  private Settings read(byte[] bytes) throws IOException {
    return Settings.read(
        Files.write(directory.resolve("inlay.yaml"), bytes), Map.of("SECRET", "a$1\\b"), Map.of());
  }

  private Settings read(String yaml) throws IOException {
    return read(yaml.getBytes(UTF_8));
  }

  static Stream<byte[]> asPeopleSaveIt() {
    return Stream.of(
        CLEAN.getBytes(UTF_8),
        ("\uFEFF" + CLEAN.replace("\n", "\r\n")).getBytes(UTF_8),
        ("\uFEFF" + CLEAN).getBytes(StandardCharsets.UTF_16LE),
        ("---\n\n" + CLEAN.replace("\n", "  # note\n\n") + "redis:\ncookies:\n").getBytes(UTF_8),
        CLEAN.replace("\n", "\r").getBytes(UTF_8),
        "Origin: HTTP://127.0.0.1:8080/\nHOSTS: News.Example\npages: { TTL: 1h 30 minutes, memory: 1024 mb }\nblocks: { Odds: { source: Pushed, params: match } }"
            .getBytes(UTF_8));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("asPeopleSaveIt")
  void aFileReadsAsACleanOneDoes(byte[] file) throws IOException {
    Settings settings = read(file);
    assertThat(settings.origin().urls().get(0).getScheme()).isEqualTo("http");
    assertThat(settings.server().hosts()).containsExactly("news.example");
    assertThat(settings.policy().ttl()).isEqualTo(ofMinutes(90));
    assertThat(settings.store().memory()).isEqualTo(1 << 30);
    assertThat(settings.blocks())
        .extracting(BlockSettings::name, BlockSettings::source)
        .containsExactly(tuple("odds", "pushed"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      value = {
        "orign: x => :2: orign: unknown key; expected one of origin, hosts",
        "pages:\\n  tll: 5m => :3: pages.tll: unknown key; expected one of ttl",
        "pages: { ttl: 30 } => :2: pages.ttl: expected a duration with its unit, such as 500ms, 30s, 10m, 2h or 3d; found \"30\"",
        "pages: { ttl: 4d } => :2: pages.ttl: expected from 0s to 3d",
        "pages: { memory: lots } => :2: pages.memory: expected a size",
        "pages.ttl: 5m => :2: pages.ttl: write it nested, as pages: { ttl: ... }",
        "hosts: [*.news.example] => :2: not valid YAML: put a value that starts with * in quotes",
        "pages: { tracking: [*_id] } => :2: not valid YAML: put a value that starts with * in quotes",
        "listen: 6082 => :2: listen: has port 6082, as admin.listen does",
        "listen: 81\\nadmin: { listen: ':81' } => :2: listen: has port 81, as admin.listen does",
        "state-dir: ~/state => :2: state-dir: expected the environment variable HOME to be set",
        "pages: 5 => :2: pages: expected keys with values",
        "origin: http://b => :2: origin: given twice",
        "listen: 127.0.0.1:99999 => :2: listen: expected HOST:PORT",
        "listen: 127.0.0.1:8080 => :1: origin: expected the site's own server",
        "hosts:\\n- a.example\\n- https://b.example/ => :4: hosts: expected a host name",
        "trusted-proxies: [10.0.0.0/40] => :2: trusted-proxies: expected an IP address or a range",
        "site: a\u00a0b => found \"a<U+00A0>b\"",
        "site:\u00a0a => :2: a non-breaking space",
        "pages:\\n\u00a0\u00a0ttl: 5m => :3: a non-breaking space",
        "site: ${MISSING} => :2: site: expected the environment variable MISSING to be set",
        "pages:\\n\tttl: 5m => :3: not valid YAML",
        "blocks: { a: { source: magic } } => :2: blocks.a.source: expected one of origin, pushed",
        "blocks: { a: { source: origin } } => :2: blocks.a.path: missing",
        "blocks: { a: { source: origin, path: 'http://elsewhere/' } } => blocks.a.path: expected a path on the origin",
        "blocks: { a: { source: pushed, selector: 'a[' } } => blocks.a.selector: expected a CSS selector",
        "blocks:\\n  a:\\n    source: pushed\\n    selector: #most-read => :5: blocks.a.selector: has no value; put a value that starts with # in quotes",
        "pages: { rules: [{ path: '^/a.*', ttl: 1s }] } => pages.rules.path: expected a path such as",
        "pages: { rules: [{ path: /a }] } => either ttl or",
        "tls: { listen: ':0', cert: none.pem } => tls.cert: expected a file that this user can read",
        "proxy-protocol: true => expected trusted-proxies too"
      })
  void aMistakeGetsOneMessageWithItsFileAndLine(String line, String expected) {
    assertThatThrownBy(() -> read(ORIGIN + line.replace("\\n", "\n")))
        .isInstanceOf(BadSettings.class)
        .hasMessageStartingWith(directory.resolve("inlay.yaml") + ":")
        .hasMessageContaining(expected)
        .hasMessageNotContaining("\n");
  }

  @Test
  void aTildeStartsFromTheHomeDirectory() throws IOException {
    Path file = Files.writeString(directory.resolve("inlay.yaml"), ORIGIN + "state-dir: ~/state");

    assertThat(Settings.read(file, Map.of("HOME", "/home/a"), Map.of()).store().stateDirectory())
        .contains(Path.of("/home/a/state"));
  }

  @Test
  void troubleWithTheFileItselfIsNamed() {
    assertThatThrownBy(() -> read("")).hasMessageContaining("origin: missing");
    assertThatThrownBy(() -> read("origin: 127.0.0.1:8080"))
        .hasMessageContaining("expected an http:// or https:// URL");
    assertThatThrownBy(() -> read((ORIGIN + "# café").getBytes(ISO_8859_1)))
        .hasMessageContaining("save it as UTF-8");
    assertThatThrownBy(() -> read("a: " + "[".repeat(100_000))).isInstanceOf(BadSettings.class);
    assertThatThrownBy(() -> Settings.read(directory.resolve("none"), Map.of(), Map.of()))
        .hasMessageEndingWith("none: no such file");
    assertThatThrownBy(() -> Settings.read(directory, Map.of(), Map.of()))
        .isInstanceOf(BadSettings.class)
        .hasMessageContaining("directory");
  }

  @Test
  void secretsComeFromTheEnvironmentAndAreNeverRepeated() throws IOException {
    Settings settings =
        read(ORIGIN + "admin: { token: '${SECRET}' }\nsite: ${SITE:-daily}\nredis: ${REDIS:-}");
    assertThat(settings.admin().token()).contains("a$1\\b");
    assertThat(settings.store().site()).isEqualTo("daily");
    assertThat(settings.store().redis()).isEmpty();
    assertThatThrownBy(() -> read(ORIGIN + "admin: { token: hunter 2 }"))
        .hasMessageNotContaining("hunter");
    assertThatThrownBy(() -> read(ORIGIN + "redis: rediz://:hunter2@host"))
        .hasMessageNotContaining("hunter");
  }

  @Test
  void theCommandLineBeatsTheFile() throws IOException {
    Path file = Files.writeString(directory.resolve("inlay.yaml"), CLEAN);
    assertThat(Settings.read(file, Map.of(), Map.of("origin", "http://other")).origin().urls())
        .containsExactly(URI.create("http://other"));
    assertThatThrownBy(() -> Settings.read(file, Map.of(), Map.of("admin.listen", "x")))
        .hasMessageStartingWith("--admin-listen: expected HOST:PORT");
  }
}
