package inlay.proxy.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HttpDatesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "Sun, 06 Sep 2026 08:49:37 GMT",
        "SUN, 06 SEP 2026 08:49:37 gmt",
        "Mon, 06 Sep 2026 08:49:37 GMT",
        "Sunday, 06-Sep-26 08:49:37 GMT",
        "Sun Sep  6 08:49:37 2026",
        "Sun Sep 06 08:49:37 2026"
      })
  void theThreeFormsAreReadInAnyCaseAndWithAnyWeekday(String text) {
    assertThat(HttpDates.parse(text))
        .hasValue(Instant.parse("2026-09-06T08:49:37Z").toEpochMilli());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "0",
        "-1",
        "Sun, 06 Sep 2026 08:49:37 UTC",
        "Sun 06 Sep 2026 08:49:37 GMT",
        "Sun, 6 Sep 2026 08:49:37 GMT",
        "Sun, 06 Sep 26 08:49:37 GMT",
        "Sun, 06-Sep-2026 08:49:37 GMT",
        "Sun, 31 Sep 2026 08:49:37 GMT",
        "Sun, 06 Sep 2026 8:49:37 GMT",
        "Sun, 06 Sep 2026 24:00:00 GMT",
        "Sun, 06 Sep +999999999 08:49:37 GMT",
        "Sun, 06 Sep -999999999 08:49:37 GMT",
        "Sun, 06 Sep 2026 08:49:37 GMT, Sun, 06 Sep 2026 08:49:37 GMT"
      })
  void anyOtherTextIsNotADate(String text) {
    assertThat(HttpDates.parse(text)).isEmpty();
  }
}
