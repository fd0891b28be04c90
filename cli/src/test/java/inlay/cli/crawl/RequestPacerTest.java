package inlay.cli.crawl;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RequestPacerTest {
  @Test
  void requestsAreEvenlySpacedAndAPauseAllowsNoBurst() {
    var pacer = new RequestPacer(4);
    long start = -7_000_000_000L;
    assertThat(pacer.reserve(start)).isZero();
    assertThat(pacer.reserve(start)).isEqualTo(250_000_000);
    assertThat(pacer.reserve(start + 100_000_000)).isEqualTo(400_000_000);
    assertThat(pacer.reserve(start + 60_000_000_000L)).isZero();
    assertThat(pacer.reserve(start + 60_000_000_000L)).isEqualTo(250_000_000);
  }
}
