package inlay.newsroom.feature;

import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Scenario;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeZoneTest extends Scenario {
  @ParameterizedTest
  @CsvSource({"UTC,1800", "Europe/Berlin,259200"})
  void aRulesDateEndsInTheNewsroomsTimeZone(String zone, int ttl) {
    clock.set(Instant.parse("2027-03-10T23:30:00Z"));
    origin.otherwise(seen -> page("x"));
    start(
        "newsroom: { timezone: " + zone + " }",
        "pages: { rules: [{ path: \"/{year}/{month}/{day}/*\", past: true, ttl: 3d }] }");
    inlay.get("/2027/03/10/");
    assertThat(inlay.get("/2027/03/10/").cacheStatus()).isEqualTo("inlay; hit; ttl=" + ttl);
  }
}
