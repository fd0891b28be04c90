package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.Scrape;
import inlay.proxy.testing.Wire;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Slow readers cannot keep much alive that the cache has dropped. */
class SlowReadersTest extends Scenario {
  /** More than socket buffers hold. */
  private static final int LARGE = 8_000_000;

  @Test
  void onlyTheOldestReadersOfPagesThatTheCacheHasDroppedAreCutOff() {
    String image = response(200, new byte[LARGE], "Content-Type: image/png");
    origin.otherwise(seen -> image);
    String validated =
        response(
            200,
            new byte[LARGE],
            "Content-Type: application/pdf",
            "Cache-Control: no-cache",
            "ETag: \"1\"");
    origin.on(
        "/renewed.pdf",
        seen -> seen.headers().has("If-None-Match") ? response(304, "") : validated);
    start();
    // Each 304 puts a new page in place of the last, around the same body.
    Wire ofARenewedPage = closing(inlay.connect()).get("/renewed.pdf");
    assertThat(ofARenewedPage.readHead().cacheStatus()).endsWith("stored");
    assertThat(inlay.get("/renewed.pdf").cacheStatus()).isEqualTo("inlay; fwd=stale; stored");
    Wire ofACachedPage = slowReaderOf("/kept.png");
    List<Wire> slow = new ArrayList<>();
    // Six fit the budget for dropped pages.
    for (int i = 0; i < 7; i++) {
      slow.add(slowReaderOf("/" + i + ".png"));
      inlay.purge("{'urls': ['/" + i + ".png']}");
      assertThat(inlay.get("/" + i + ".png").cacheStatus()).endsWith("stored");
    }

    eventually().until(() -> Scrape.of(inlay).text().contains("inlay_stragglers_cut_total 1"));
    assertThat(ofARenewedPage.exactly(LARGE)).hasSize(LARGE);
    assertThat(slow.remove(0).rest()).hasSizeLessThan(LARGE);
    slow.add(ofACachedPage);
    assertThat(slow).allSatisfy(wire -> assertThat(wire.exactly(LARGE)).hasSize(LARGE));
  }

  private Wire slowReaderOf(String path) {
    eventually().until(() -> inlay.get(path).isHit());
    Wire wire = closing(inlay.connect()).get(path);
    assertThat(wire.readHead().isHit()).isTrue();
    return wire;
  }
}
