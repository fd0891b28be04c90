package inlay.proxy.http;

import io.netty.handler.codec.DateFormatter;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * HTTP dates. Only the three forms of RFC 9110 are read, so that an invalid Expires has expired.
 */
public final class HttpDates {
  private static final String MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec";
  private static final String TIME = "(?<hour>\\d\\d):(?<minute>\\d\\d):(?<second>\\d\\d)";
  private static final List<Pattern> FORMS =
      Stream.of(
              "[a-z]{3}, (?<day>\\d\\d) (?<month>[a-z]{3}) (?<year>\\d{4}) " + TIME + " gmt",
              "[a-z]{6,9}, (?<day>\\d\\d)-(?<month>[a-z]{3})-(?<year>\\d\\d) " + TIME + " gmt",
              "[a-z]{3} (?<month>[a-z]{3}) (?<day>[ \\d]\\d) " + TIME + " (?<year>\\d{4})")
          .map(Pattern::compile)
          .toList();

  private HttpDates() {}

  public static String format(long millis) {
    return DateFormatter.format(Date.from(Instant.ofEpochMilli(millis)));
  }

  /** Epoch milliseconds. */
  public static OptionalLong parse(@Nullable String text) {
    if (text != null) {
      for (Pattern form : FORMS) {
        Matcher date = form.matcher(text.toLowerCase(Locale.ROOT));
        if (date.matches()) {
          return millis(date);
        }
      }
    }
    return OptionalLong.empty();
  }

  private static OptionalLong millis(Matcher date) {
    int month = MONTHS.indexOf(date.group("month"));
    int year = number(date, "year");
    if (date.group("year").length() == 2) {
      int latest = Year.now(ZoneOffset.UTC).getValue() + 50;
      year = latest - Math.floorMod(latest - year, 100);
    }
    try {
      var time =
          LocalDateTime.of(
              year,
              month % 3 == 0 ? month / 3 + 1 : 0,
              number(date, "day"),
              number(date, "hour"),
              number(date, "minute"),
              number(date, "second"));
      return OptionalLong.of(time.toInstant(ZoneOffset.UTC).toEpochMilli());
    } catch (DateTimeException impossible) {
      return OptionalLong.empty();
    }
  }

  private static int number(Matcher date, String group) {
    return Integer.parseInt(date.group(group).strip());
  }
}
