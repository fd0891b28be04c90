package inlay.cli.command;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.cli.demo.Demo;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.TestClock;
import inlay.proxy.testing.Wire;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DemoTest {
  private static final String FREE = "127.0.0.1:0";

  @Test
  void blocksMoveOnWhileThePageStaysCached() throws Exception {
    var clock = new TestClock();
    try (var demo = new Demo(FREE, FREE, "", Duration.ZERO, clock.withZone(ZoneOffset.UTC))) {
      Document before = filled(demo, "/");
      clock.advance(Duration.ofSeconds(40));
      eventually()
          .untilAsserted(
              () -> {
                Answer later = get(demo, "/");
                Document after = Jsoup.parse(later.text());
                assertThat(later.isHit()).isTrue();
                assertThat(after.select(".bar").text()).isEqualTo(before.select(".bar").text());
                assertThat(after.select(".weather time").text())
                    .isNotEmpty()
                    .isNotEqualTo(before.select(".weather time").text());
                assertThat(after.select("#ferries").text())
                    .isNotEqualTo(before.select("#ferries").text());
              });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"2026-03-04T12:00:00Z", "2026-12-31T23:59:59Z", "2027-01-01T00:00:00Z"})
  void showsEveryKindOfBlockAndHasNoDeadLink(Instant now) throws Exception {
    try (var demo = new Demo(FREE, FREE, "", Duration.ZERO, Clock.fixed(now, ZoneOffset.UTC))) {
      Document front = filled(demo, "/");
      assertThat(filled(demo, "/for-you/").select("[data-inlay-feed] [data-story]")).hasSize(6);
      assertThat(filled(demo, "/sport/").select("[data-inlay-follow=topic:sport]")).hasSize(1);
      List<String> targets =
          front.select("[href^=/], [src^=/]").stream()
              .map(link -> link.attr("href") + link.attr("src"))
              .distinct()
              .toList();
      assertThat(targets)
          .hasSizeGreaterThan(25)
          .allSatisfy(target -> assertThat(get(demo, target).status()).as(target).isEqualTo(200));
      assertThat(get(demo, "/nowhere/").status()).isEqualTo(404);
    }
  }

  @Test
  void simulatedReadersCountAndPricesMoveAndNothingIsLeft() throws Exception {
    Path directory;
    try (var demo = new Demo(FREE, FREE, "site: shown", Duration.ZERO, Clock.systemUTC())) {
      directory = demo.settingsFile().getParent();
      assertThat(demo.node().site().state().directory()).startsWith(directory);
      assertThat(demo.node().settings().store().site()).isEqualTo("shown");
      String prices = filled(demo, "/").select(".odds").text();
      demo.simulate();
      eventually()
          .untilAsserted(
              () ->
                  assertThat(Jsoup.parse(get(demo, "/").text()).select(".odds").text())
                      .isNotEqualTo(prices));
      eventually()
          .untilAsserted(
              () -> {
                try (var admin = new Wire(demo.node().adminAddress().getPort())) {
                  String story =
                      admin
                          .get(
                              "/stories/tidal-barrier-passes-its",
                              "Authorization: Bearer " + demo.node().token())
                          .read()
                          .text();
                  assertThat(story).containsPattern("\"\\d{4}-\\d\\d-\\d\\d\":([2-9]|\\d\\d)");
                }
              });
    }
    assertThat(directory).doesNotExist();
  }

  @Test
  void aPortInUseOrABadAddressIsNamed() throws Exception {
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Run run =
          Run.inlay(
              "demo", "--listen", "127.0.0.1:" + taken.getLocalPort(), "--admin-listen", FREE);
      assertThat(run.status()).isEqualTo(1);
      assertThat(run.err()).contains("cannot listen on 127.0.0.1:" + taken.getLocalPort());
    }
    Run run = Run.inlay("demo", "--listen", "127.0.0.1:99999", "--admin-listen", FREE);
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).startsWith("inlay: --listen: expected");
  }

  /** A page once none of its blocks shows a fallback. */
  private static Document filled(Demo demo, String path) {
    List<String> kinds =
        path.equals("/")
            ? List.of(
                ".weather time",
                "#ferries td",
                "[data-odds]",
                ".inlay-popular li",
                ".inlay-trending li",
                ".inlay-latest li",
                ".inlay-section li",
                ".inlay-calendar td",
                "[data-inlay-pref]")
            : List.of(".inlay-feed li");
    return eventually()
        .until(
            () -> Jsoup.parse(get(demo, path).text()),
            page -> kinds.stream().noneMatch(kind -> page.select(kind).isEmpty()));
  }

  private static Answer get(Demo demo, String target) {
    try (var wire = new Wire(demo.node().addresses().get(0).getPort())) {
      return wire.get(target).read();
    }
  }
}
