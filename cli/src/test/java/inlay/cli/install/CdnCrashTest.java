package inlay.cli.install;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** bin/inlay, with a site behind each vendor, is killed while their APIs leave it unanswered. */
class CdnCrashTest {
  @Test
  void noPurgeOrPushIsLostAcrossAKill(@TempDir Path home) throws IOException {
    Shell.jar(home);
    int port = RedisServer.freePort();
    int adminPort = RedisServer.freePort();
    try (var origin = new RawOrigin()) {
      origin.otherwise(
          request ->
              RawOrigin.page(
                  request.target().equals("/pushed")
                      ? "<live-block name=\"odds\"></live-block>"
                      : "",
                  "Inlay-Cache-Control: any-device",
                  "Surrogate-Key: " + request.target()));
      Map<String, FakeCdn> cdns = new TreeMap<>();
      var yaml = new StringBuilder();
      yaml.append(
          "origin: %s\nlisten: 127.0.0.1:%d\nadmin: { listen: '127.0.0.1:%d' }\nsites:\n"
              .formatted(origin.url(), port, adminPort));
      for (FakeCdn.Vendor vendor : FakeCdn.Vendor.values()) {
        String site = vendor.name().toLowerCase(Locale.ROOT);
        cdns.put(site, new FakeCdn(vendor, InstantSource.system()));
        yaml.append(
            "  %s: { hosts: [%1$s], token: token-of-%1$s, origin: '%s', blocks: { odds: { source: pushed } }, %s }\n"
                .formatted(site, origin.url(), cdns.get(site).yaml()));
      }
      Files.writeString(home.resolve("inlay.yaml"), yaml);
      Shell shell = new Shell(home).with("INLAY_CACHE_DIR", "/dev/null/none");
      String serve = "exec bin/inlay serve --config ~/inlay.yaml";
      List<FakeCdn.Copy> changed = new ArrayList<>();

      try (Shell.Job node = shell.start(serve).serving()) {
        eventually().until(() -> cdns.values().stream().noneMatch(cdn -> cdn.purged().isEmpty()));
        cdns.forEach(
            (site, cdn) -> {
              Stream.of("/in-flight", "/waiting", "/pushed")
                  .forEach(path -> changed.add(cdn.store(send(port, site, "GET", path, ""))));
              int calls = cdn.calls();
              cdn.hang();
              send(adminPort, site, "POST", "/purge", "{\"tags\":[\"/in-flight\"]}");
              eventually().until(() -> cdn.calls() > calls);
              send(adminPort, site, "POST", "/purge", "{\"urls\":[\"/waiting\"]}");
              send(adminPort, site, "PUT", "/blocks/odds", "5/2");
            });
        node.process().destroyForcibly();
        assertThat(node.status()).isEqualTo(128 + 9);
      }
      assertThat(changed).noneMatch(FakeCdn.Copy::isPurgedNarrowly);
      cdns.values().forEach(FakeCdn::recover);

      try (Shell.Job node = shell.start(serve).serving()) {
        eventually().until(() -> changed.stream().allMatch(FakeCdn.Copy::isPurgedNarrowly));
        assertThat(node.out() + node.err()).doesNotContain(FakeCdn.TOKEN);
      }
      cdns.values().forEach(cdn -> assertThat(cdn.violations()).isEmpty());
    }
  }

  private static Answer send(int port, String site, String method, String target, String body) {
    String[] headers =
        target.matches("/(purge|blocks/.*)")
            ? new String[] {"Host: 127.0.0.1", "Authorization: Bearer token-of-" + site}
            : new String[] {"Host: " + site};
    try (Wire wire =
        new Wire(port)
            .request(method, target, body.isEmpty() ? null : body.getBytes(UTF_8), headers)) {
      Answer answer = wire.read();
      assertThat(answer.status()).as(answer.text()).isEqualTo(200);
      return answer;
    }
  }
}
