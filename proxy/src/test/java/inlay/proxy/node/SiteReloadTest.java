package inlay.proxy.node;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reloads that add, remove and change sites. */
class SiteReloadTest extends SitesScenario {
  @Test
  void aRemovedSiteFinishesItsRequestsAndReturnsWithItsData() {
    startAlone();
    assertThat(reload(sport()).status()).isEqualTo(200);
    pushToSport(inlay, "5/2");
    var release = sportOrigin.hold("/slow");
    CompletableFuture<Answer> underWay = inlay.getLater("/slow", SPORT);
    sportOrigin.awaitFetches("/slow", 1);

    reload();
    assertThat(inlay.get("/", SPORT).text()).contains("news");
    assertThat(call(inlay, "GET", "/check", "", SPORT_TOKEN).status()).isEqualTo(401);
    release.countDown();
    assertThat(underWay.join().text()).contains("sport", "5/2");

    // SQLite removes its write-ahead log when the database is closed.
    eventually().until(() -> Files.notExists(inSport("state.db-wal")));
    reload(sport());
    assertThat(inlay.get("/", SPORT).text()).contains("sport", "5/2");
  }

  @Test
  void aSiteMayReturnBeforeItIsClosed() {
    String slowly = "limits: { drain-timeout: 1m }";
    startAlone(slowly, sport());
    pushToSport(inlay, "5/2");
    inlay.get("/", SPORT);
    reload(slowly);
    assertThat(reload(slowly, sport("pages: { memory: 9MB }")).text()).contains("still closing");
    assertThat(reload(slowly, sport()).status()).isEqualTo(200);
    Answer back = inlay.get("/", SPORT);
    assertThat(back.text()).contains("sport", "5/2");
    assertThat(back.isHit()).as("its purges went to the top level meanwhile").isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHostThatMovesAndReturnsHasNoneOfItsOldPages(boolean byRestart) {
    Consumer<String> change =
        sites -> {
          if (byRestart) {
            inlay.restart(() -> inlay.write("origin: " + origin.url() + "\n" + sites));
          } else {
            reload(sites);
          }
        };
    String cup = "Host: cup.example";
    startAlone(sport());
    inlay.get("/");
    inlay.get("/", SPORT);
    assertThat(inlay.get("/", cup).text()).contains("news");
    change.accept(sport().replace("[sport.example]", "[sport.example, cup.example]"));
    assertThat(inlay.get("/", cup).text()).contains("sport");

    origin.on("/", page("taken down"));
    call(inlay, "POST", "/purge", "{'urls':['http://cup.example/']}", SPORT_TOKEN);
    change.accept(sport());
    assertThat(inlay.get("/", cup).text()).contains("taken down");
    assertThat(inlay.get("/").isHit()).isTrue();
    assertThat(inlay.get("/", SPORT).isHit()).isTrue();
  }

  @Test
  void aReloadThatFailsForOneSiteChangesNone() throws Exception {
    startAlone(sport());
    String added = "\n  extra: { hosts: [extra.example], origin: '" + sportOrigin.url() + "'";
    Answer failed =
        reload("pass-through: true", sport() + added + ", access-log: { path: no/such.log } }");
    assertThat(failed.text()).contains("access-log.path");
    assertThat(inlay.get("/", "Host: extra.example").text()).contains("news");
    assertThat(inlay.get("/", "Host: extra.example").isHit()).isTrue();
    assertThat(reload(sport("pages: { memory: 9MB }")).text())
        .contains("only a restart can change sites.sport.pages.memory");

    Files.writeString(inSport("../extra/token").normalize(), "sport-token");
    assertThat(reload(sport() + added + " }").text()).contains("extra has the same token as sport");
    assertThat(reload(sport() + added + ", token: own }").status()).isEqualTo(200);
    assertThat(inlay.get("/", "Host: extra.example").text()).contains("sport");
  }

  private Path inSport(String file) {
    return inlay.file().resolveSibling("state/sites/sport/" + file);
  }
}
