package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.FakeCdn;
import org.junit.jupiter.api.Test;

class DictionaryBehindCdnTest extends DictionaryScenario {
  @Test
  void aSiteWithACdnOffersNoDictionaryAndSendsNoDcz() {
    start();
    readStories(inlay);
    Held held = download(inlay);
    eventually()
        .until(() -> "dcz".equals(inlay.get("/1", held.headers()).header("Content-Encoding")));

    inlay.write(
        "origin: " + origin.url() + "\n" + new FakeCdn(FakeCdn.Vendor.FASTLY, clock).yaml());
    assertThat(inlay.node().reload()).isEmpty();

    assertThat(offer(inlay.get("/1"))).isEmpty();
    assertThat(inlay.get("/1", held.headers()).header("Content-Encoding")).isNotEqualTo("dcz");
  }
}
