package inlay.proxy.policy;

import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code pages.rules}. In a pattern, {@code *} is any part of one segment or, at the
 * end, all the rest; {@code {year}}, {@code {month}} and {@code {day}} are a date.
 *
 * @param past if set, the rule holds only when the path's date is over (true) or is not (false)
 * @param ttl takes the place of {@code pages.ttl}; null for a rule that bypasses
 */
public record PathRule(
    String path, Pattern pattern, @Nullable Boolean past, @Nullable Duration ttl) {
  private static final Pattern DOT_SEGMENT = Pattern.compile("/\\.\\.?(/|$)");
  private static final Pattern SPECIAL = Pattern.compile("\\*|\\{(year|month|day)}");

  static PathRule read(Section rule) {
    rule.only("path", "past", "ttl", "bypass");
    Pattern pattern = rule.required("path", PathRule::compile, "/live/*");
    String path = rule.text("path", "");
    if (rule.flag("bypass", false) == rule.has("ttl")) {
      throw rule.problem("path", "expected the rule to have either ttl or \"bypass: true\"");
    }
    if (rule.has("past") && !path.contains("{year}")) {
      throw rule.problem("past", "expected a date in the path, as in /{year}/{month}/*");
    }
    return new PathRule(
        path,
        pattern,
        rule.optional("past", Units::flag).orElse(null),
        rule.has("ttl") ? rule.duration("ttl", "0s", "0s", "3d") : null);
  }

  private static Pattern compile(String path) {
    boolean dayAlone = path.contains("{day}") && !path.contains("{month}");
    boolean monthAlone = path.contains("{month}") && !path.contains("{year}");
    boolean stray = SPECIAL.matcher(path).replaceAll("").matches(".*[{}?^$].*");
    if (!path.startsWith("/")
        || path.matches(".*\\*[^/]*\\*.*")
        || dayAlone
        || monthAlone
        || stray) {
      throw new IllegalArgumentException(
          "expected a path such as /live/* or /{year}/{month}/{day}/*, with no query and at most one * in a segment");
    }
    String keyed = Targets.fold(path);
    var regex = new StringBuilder();
    int done = 0;
    for (Matcher special = SPECIAL.matcher(keyed); special.find(); done = special.end()) {
      regex.append(literal(keyed.substring(done, special.start())));
      if (special.group(1) == null) {
        regex.append(special.end() == keyed.length() ? ".*" : "[^/]*");
      } else {
        regex
            .append("(?<")
            .append(special.group(1))
            .append(special.group(1).equals("year") ? ">\\d{4})" : ">\\d{1,2})");
      }
    }
    return Pattern.compile(
        regex.append(literal(keyed.substring(done))).toString(),
        Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
  }

  private static String literal(String text) {
    return Pattern.quote(Targets.routed(text));
  }

  /** Whether this rule has a {@code ttl} and spells out the segment, which is in lower case. */
  boolean givesLifetimeTo(String segment) {
    return ttl != null
        && List.of(path.toLowerCase(Locale.ROOT).split("[/*]", -1)).contains(segment);
  }

  boolean matches(String routedPath, long now, ZoneId zone) {
    // Servers resolve . and .. differently, so such a path may reach a page that must bypass.
    if (ttl == null && DOT_SEGMENT.matcher(routedPath).find()) {
      return true;
    }
    Matcher match = pattern.matcher(routedPath);
    if (!match.matches()) {
      return false;
    }
    try {
      return past == null
          || past
              == !Instant.ofEpochMilli(now).atZone(zone).toLocalDate().isBefore(dayAfter(match));
    } catch (DateTimeException noSuchDate) {
      return false;
    }
  }

  private LocalDate dayAfter(Matcher match) {
    var year = Year.of(Integer.parseInt(match.group("year")));
    if (!path.contains("{month}")) {
      return year.plusYears(1).atDay(1);
    }
    YearMonth month = year.atMonth(Integer.parseInt(match.group("month")));
    return path.contains("{day}")
        ? month.atDay(Integer.parseInt(match.group("day"))).plusDays(1)
        : month.plusMonths(1).atDay(1);
  }
}
