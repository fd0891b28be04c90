package inlay.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CheckCdnTest extends Scenario {
  private static final String TRUSTING = "trusted-proxies: [10.0.0.1]";

  @TempDir Path directory;

  private String check(int status, String... lines) {
    origin.on("/", RawOrigin.page("home"));
    Run run =
        Run.inlay(
            "check",
            "-c",
            Run.settings(directory, "origin: " + origin.url(), String.join("\n", lines)));
    assertThat(run.status()).as(run.toString()).isEqualTo(status);
    return run.out();
  }

  @ParameterizedTest
  @EnumSource
  void theCredentialsAreTriedWithATagThatNoPageHas(FakeCdn.Vendor vendor) {
    var cdn = new FakeCdn(vendor, clock);
    origin.on("/a", RawOrigin.page("a", "Inlay-Cache-Control: any-device"));
    FakeCdn.Copy copy = cdn.store(start(new FakeCdn(vendor, clock).yaml()).get("/a"));

    assertThat(check(0, TRUSTING, cdn.yaml())).contains("takes purges").endsWith("All is well.\n");
    assertThat(cdn.purged()).hasSize(1);
    assertThat(copy.isPurged()).isFalse();
    assertThat(check(1, cdn.yaml().replace(FakeCdn.TOKEN, "wrong-secret")))
        .contains("did not take a purge (status 401", "no trusted-proxies")
        .doesNotContain("wrong-secret");
  }

  @Test
  void settingsThatWouldGiveWrongPagesOrNoHitsAreNamed() {
    var cdn = new FakeCdn(FakeCdn.Vendor.BUNNY, clock);
    cdn.settings("{\"IgnoreQueryStrings\": true, \"CacheControlMaxAgeOverride\": 3600}");

    assertThat(check(1, TRUSTING, cdn.yaml(), "cookies: { key: [lang] }"))
        .contains(
            "URL Query String", "respect the origin", "session cookies", "pages vary by cookie");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "EnableRequestCoalescing": true           | Request Coalescing
          "CacheControlPublicMaxAgeOverride": 3600  | browser cache
          "QueryStringVaryParameters": ["ver"]      | URL Query String
          "UseStaleWhileUpdating": true             | stale
          "EnableCookieVary": false                 | session cookies
          """)
  void eachOfBunnysWrongSettingsIsNamed(String setting, String advice) {
    var cdn = new FakeCdn(FakeCdn.Vendor.BUNNY, clock);
    cdn.settings(FakeCdn.BUNNY_SETTINGS.replace("}", ", " + setting + "}"));

    assertThat(check(1, TRUSTING, cdn.yaml()))
        .containsOnlyOnce("has a wrong setting")
        .contains(advice);
  }

  @Test
  void bunnysSettingsDoNotPassUnread() {
    var cdn = new FakeCdn(FakeCdn.Vendor.BUNNY, clock);
    cdn.settings("<html>");

    assertThat(check(1, TRUSTING, cdn.yaml())).contains("could not be read");
  }
}
