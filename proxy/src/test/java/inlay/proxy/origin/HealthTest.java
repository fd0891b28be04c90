package inlay.proxy.origin;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HealthTest {
  @ParameterizedTest
  @CsvSource({
    "passed, true",
    "failed, true",
    "failed failed, false",
    "failed passed failed, true",
    "failed failed passed, true",
    "refused, false",
    "refused failed, false",
    "refused passed, true"
  })
  void aRefusedConnectionOrTwoFailedChecksInARowMarkAServerDown(String events, boolean up) {
    var health = new Health(URI.create("http://origin.example"));
    for (String event : List.of(events.split(" "))) {
      switch (event) {
        case "passed" -> health.passed();
        case "failed" -> health.failedProbe("500");
        default -> health.down(event);
      }
    }
    assertThat(health.isUp()).isEqualTo(up);
  }
}
