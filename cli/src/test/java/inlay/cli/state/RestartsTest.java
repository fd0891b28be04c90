package inlay.cli.state;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What survives a restart or a reload, and what must not. */
class RestartsTest extends StoredStateScenario {
  /** Reads a page, then restarts until the node has it without asking the origin. */
  private void storeOnDisk(String path, String... headers) {
    origin.on(path, page("old", headers));
    eventually()
        .until(
            () -> {
              inlay.get(path);
              inlay.restart();
              return inlay.get(path).isHit();
            });
    origin.on(path, page("new"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'tags':['post-1']}",
        "{'urls':['http://news.example/news/a']}",
        "{'prefixes':['/news/']}"
      })
  void aNodeWithoutRedisRestartsWarmWithItsPurges(String purge) {
    start();
    storeOnDisk("/news/a", "Surrogate-Key: post-1");
    storeOnDisk("/b");
    inlay.purge(purge);
    inlay.restart();
    inlay.restart();
    assertThat(inlay.get("/news/a").text()).isEqualTo(html("new"));
    assertThat(inlay.get("/b").text()).isEqualTo(html("old"));
  }

  @Test
  void pagesOnDiskAreNotTrustedOnceTheirPurgesHaveLeftTheLog() {
    start("pages: { ttl: 3d }");
    storeOnDisk("/a", "Surrogate-Key: post-1");
    inlay.purge("{'tags':['post-1']}");
    floodThePurgeLog();
    inlay.restart();
    assertThat(inlay.get("/a").text()).isEqualTo(html("new"));
  }

  @Test
  void pagesOnDiskDoNotReturnAfterASpellWithRedis() {
    start();
    storeOnDisk("/a");
    restartWith("redis: " + closing(RedisServer.start()).url());
    inlay.purge("{'all':true}");
    restartWith();
    assertThat(inlay.get("/a").text()).isEqualTo(html("new"));
  }

  @Test
  void aDamagedDiskTierCostsOnlyItsPages() throws IOException {
    start(BLOCKS);
    putStory(inlay, 1, "Kept", "news");
    storeOnDisk("/a");
    inlay.node().close();
    Files.writeString(stateFile("pages.db"), "nonsense".repeat(1_000));
    inlay.restart();
    assertThat(inlay.get("/a").text()).isEqualTo(html("new"));
    assertThat(story(1)).contains("Kept");
    storeOnDisk("/b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "0MB"})
  void aSizeOfZeroRemovesTheDiskTier(String zero) {
    start();
    storeOnDisk("/a");
    restartWith("pages: { disk: " + zero + " }");
    assertThat(inlay.get("/a").text()).isEqualTo(html("new"));
    assertThat(stateFile("pages.db")).doesNotExist();
  }

  @Test
  void aPurgedPushThatNobodyReadStaysGoneWhenItsPurgeLeavesTheLog() {
    start(BLOCKS).purge("{'tags':['match-2']}");
    push(inlay, 1, "purged", "Surrogate-Key: match-1", "Inlay-Version: 5");
    push(inlay, 2, "kept", "Surrogate-Key: match-2");
    inlay.restart();
    inlay.purge("{'tags':['match-1']}");
    inlay.restart();
    clock.advance(Duration.ofDays(5));
    inlay.purge("{'tags':['other']}");
    inlay.restart();
    assertThat(List.of(odds(1), odds(2))).containsExactly("none", "kept");
    assertThat(push(inlay, 1, "late", "Inlay-Version: 5")).isEqualTo(409);
  }

  @Test
  void aRestartAfterABlocksPathChangedShowsTheNewFragment() {
    String redis = "redis: " + closing(RedisServer.start()).url();
    origin.on("/old", response(200, "old"));
    origin.on("/new", response(200, "new"));
    start(redis, "blocks: { weather: { source: origin, path: /old } }");
    assertThat(shown(inlay, "name=weather")).isEqualTo("old");
    restartWith(redis, "blocks: { weather: { source: origin, path: /new } }");
    assertThat(shown(inlay, "name=weather")).isEqualTo("new");
  }

  @Test
  void withoutLiveBlocksAReloadRefreshesPagesThatHoldAChangedBlock() {
    String settings = "pages: { live-blocks: false }\nblocks: { latest: { source: latest } }";
    start(settings);
    putStory(inlay, 1, "Title", "news");
    assertThat(shown(inlay, "name=latest")).startsWith("Latest");
    inlay.write(
        "origin: " + origin.url() + "\n" + settings + "\nnewsroom: { words: { latest: Neues } }");
    assertThat(inlay.node().reload()).isEmpty();
    eventually().untilAsserted(() -> assertThat(shown(inlay, "name=latest")).startsWith("Neues"));
  }

  @Test
  void pushedFragmentsOutliveAReloadWhileRedisIsAway() {
    RedisServer redis = closing(RedisServer.start());
    start(BLOCKS, "redis: " + redis.url());
    assertThat(push(inlay, 1, "stored")).isEqualTo(200);
    redis.kill();
    assertThat(push(inlay, 2, "here only")).isEqualTo(503);
    inlay.write(
        "origin: "
            + origin.url()
            + "\nredis: "
            + redis.url()
            + "\n"
            + BLOCKS.replace("30d", "20d"));
    assertThat(inlay.node().reload()).isEmpty();
    assertThat(List.of(odds(1), odds(2))).containsExactly("stored", "here only");
  }

  private void floodThePurgeLog() {
    for (int i = 0; i < 500; i++) {
      inlay.purge("{'urls':['http://news.example/" + "x".repeat(18_000) + "']}");
    }
  }
}
