package inlay.cli.crawl;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RequestPacerTest {
  @Test
  void turnsAreEvenAndAPauseEarnsNoBurst() {
    var pace = new RequestPacer(4);
    long start = -7_000_000_000L;
    assertThat(pace.reserve(start)).isZero();
    assertThat(pace.reserve(start)).isEqualTo(250_000_000);
    assertThat(pace.reserve(start + 100_000_000)).isEqualTo(400_000_000);
    assertThat(pace.reserve(start + 60_000_000_000L)).isZero();
    assertThat(pace.reserve(start + 60_000_000_000L)).isEqualTo(250_000_000);
  }
}
