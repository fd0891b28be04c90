package inlay.cli.command;

import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which site each command acts on. Sport's token is the one that the node made for it. */
class SiteOptionsTest extends Scenario {
  private static final String SPORT = "Host: sport.example";

  private final RawOrigin sport = closing(new RawOrigin());

  @BeforeEach
  void startTwoSites() {
    origin.otherwise(seen -> page("news"));
    sport.otherwise(seen -> page("sport"));
    start(
        "hosts: [news.example]",
        "sites: { sport: { hosts: [sport.example], origin: '" + sport.url() + "' } }");
  }

  private Run run(String... arguments) {
    Stream<Object> node =
        Stream.of(
            "-c",
            inlay.file(),
            "--listen",
            "127.0.0.1:" + inlay.port(),
            "--admin-listen",
            "127.0.0.1:" + inlay.adminPort());
    return Run.inlay(Stream.concat(Stream.of(arguments), node).toArray());
  }

  @Test
  void aPurgeGoesToTheSiteThatIsNamedOrHasTheUrl() {
    inlay.get("/a");
    for (String what :
        List.of("--site Sport --all", "https://sport.example/a", "--host sport.example")) {
      inlay.get("/a", SPORT);
      assertThat(run(("purge " + what).split(" ")).status()).isZero();
      assertThat(inlay.get("/a", SPORT).isHit()).isFalse();
    }
    assertThat(run("purge", "--site", "sport", "http://news.example/a").err())
        .contains("news.example is on the site inlay, not sport");
    assertThat(run("purge", "--site", "sprot", "--all").err()).contains("one of inlay, sport");
    assertThat(inlay.get("/a").isHit()).isTrue();
  }

  @Test
  void theGreetingSaysWhereEachSitesTokenIs() {
    assertThat(ServeCommand.greeting(inlay.node()))
        .contains("sport: sport.example from " + sport.url(), "state/sites/sport/token");
  }

  @Test
  void theOtherCommandsTakeASiteToo() {
    assertThat(run("warm", "http://sport.example/warm").status()).isZero();
    assertThat(run("explain", "--site", "sport", "/warm").out())
        .contains("sport.example/warm", "hit");
    assertThat(run("audit", "--rate", "1000", "http://sport.example/audited").status()).isZero();
    assertThat(sport.fetches("/audited")).isPositive();
    inlay.admin("PUT", "/stories/7", "{\"url\":\"/a\",\"title\":\"News\"}");
    assertThat(run("stories", "list").out()).contains("Stories: 1");
    assertThat(run("stories", "list", "--site", "sport").out()).contains("Stories: 0");
    assertThat(run("check", "--offline").out()).contains("site inlay", "site sport");
    assertThat(run("check", "--site", "sport").out())
        .contains(sport.url())
        .doesNotContain(origin.url());
  }
}
