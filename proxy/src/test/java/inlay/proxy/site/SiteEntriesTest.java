package inlay.proxy.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SiteEntriesTest {
  @TempDir private Path directory;

  private Settings read(String yaml) throws IOException {
    return Settings.read(
        Files.writeString(directory.resolve("inlay.yaml"), yaml), Map.of(), Map.of());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          b: { hosts: [A.example] }             | :6: sites.b.hosts: a.example is also a host of sites.a
          b: { hosts: [top.example] }           | :6: sites.b.hosts: top.example is also a host of the top level
          b: { hosts: [b], token: of-a }        | :6: sites.b.token: is the same as that of sites.a
          b: { hosts: [b], token: of-top }      | :6: sites.b.token: is the same as that of the top level
          b: { hosts: [b], redis: x }           | :6: sites.b.redis: is the node's
          b: { admin: { token: x } }            | :6: sites.b.admin: is the node's; give a site's token as "token"
          b: { hosts: [b], orign: x }           | :6: sites.b.orign: unknown key
          b: { hosts: [b] }                     | :6: sites.b.origin: missing
          b: { origin: "http://b" }             | :6: sites.b: expected hosts
          b: { hosts: [b], pages: { ttl: no } , origin: "http://b" } | :6: sites.b.pages.ttl: expected
          A: { hosts: [b] }                     | :6: sites.a: given twice
          INLAY: { hosts: [b] }                 | :6: sites.inlay: the top level's site has this name
          ../b: { hosts: [b] }                  | :6: sites.../b: not a site's name
          """)
  void aMistakeNamesItsLine(String entry, String message) {
    String yaml =
        """
        origin: http://top
        hosts: [top.example]
        admin: { token: of-top }
        sites:
          a: { hosts: [a.example], origin: "http://a", token: of-a }
        """;
    assertThatThrownBy(() -> read(yaml + "  " + entry))
        .hasMessageContaining(message)
        .hasMessageNotContaining("of-");
  }

  @Test
  void aSiteInheritsTimesAndSizesButNoSecretOrRule() throws IOException {
    Settings site =
        read("""
            origin: http://top
            state-dir: state
            pass-through: true
            admin: { token: secret }
            purge: { allow: [10.0.0.1] }
            blocks: { odds: { source: pushed } }
            pages: { max-size: 2MB, memory: 64MB }
            upstream: { timeout: 7s, patience: 2s, headers: { X-Secret: s } }
            sites:
              Sport: { hosts: [sport.example], origin: "http://sport", upstream: { patience: 1s } }
            """)
            .sites()
            .get(0);

    assertThat(site.origin().timeout()).isEqualTo(Duration.ofSeconds(7));
    assertThat(site.origin().patience()).isEqualTo(Duration.ofSeconds(1));
    assertThat(site.policy().maxSize()).isEqualTo(2 << 20);
    assertThat(site.store().memory()).isEqualTo(64 << 20);
    assertThat(site.store().stateDirectory()).contains(directory.resolve("state/sites/sport"));
    assertThat(site.admin().token()).isEmpty();
    assertThat(site.admin().purgers().ranges()).isEmpty();
    assertThat(site.origin().headers().toString()).doesNotContainIgnoringCase("X-Secret");
    assertThat(site.blocks()).isEmpty();
    assertThat(site.policy().passThrough()).isFalse();
  }

  @Test
  void asManySitesAsAllowedMayShareSectionsByAlias() throws IOException {
    String yaml =
        IntStream.range(0, SiteEntries.MAX_SITES)
            .mapToObj(
                "  s%d: { hosts: [s%1$d.example], origin: 'http://o', blocks: *blocks }\n"
                    ::formatted)
            .collect(
                Collectors.joining(
                    "",
                    "origin: http://o\nblocks: &blocks { odds: { source: pushed } }\nsites:\n",
                    ""));
    assertThat(read(yaml).sites()).hasSize(1_000).allMatch(site -> site.blocks().size() == 1);
    assertThatThrownBy(() -> read(yaml + "  more: {}"))
        .hasMessageContaining(":3: sites: expected at most 1000");
  }

  @Test
  void theManualNamesEveryKeyInItsRow() throws IOException {
    List<String> lines = Files.readAllLines(Path.of("../docs/sites.md"));
    Map.of(
            "| The node's",
            SettingsKeys.NODE,
            "| Inherited",
            SettingsKeys.INHERITED,
            "| Never inherited",
            SettingsKeys.SITE.stream()
                .filter(key -> !SettingsKeys.INHERITED.contains(key))
                .toList())
        .forEach(
            (start, keys) ->
                assertThat(
                        lines.stream()
                            .filter(line -> line.startsWith(start))
                            .findFirst()
                            .orElseThrow())
                    .contains(keys.stream().map(key -> "`" + key + "`").toList()));
  }
}
