package inlay.newsroom.list;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.newsroom.markup.BlockTemplate;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.StoryIndexes;
import inlay.newsroom.story.StoryTags;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.format.FormatStyle;
import java.time.format.TextStyle;
import java.time.temporal.TemporalAdjusters;
import java.time.temporal.WeekFields;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A month, in which the days that have stories are links. */
public final class MonthCalendar implements Source {
  private static final int WEEK = 7;

  private final BlockTemplate look;
  private final Duration slot;
  private final String link;
  private final Catalogue catalogue;

  /** In {@code link}, the year, month and day stand in braces. */
  public MonthCalendar(BlockTemplate look, Duration slot, String link, Catalogue catalogue) {
    this.look = look;
    this.slot = slot;
    this.link = link;
    this.catalogue = catalogue;
  }

  @Override
  public List<String> params() {
    return List.of("month");
  }

  @Override
  public Duration slot(Map<String, String> params) {
    return slot;
  }

  @Override
  public CompletableFuture<Rendered> render(RenderRequest order, String mode) {
    LocalDate today = LocalDate.ofInstant(order.slotStart(), look.zone());
    YearMonth month = month(order.params().getOrDefault("month", "").strip(), today);
    List<Instant> midnights =
        IntStream.rangeClosed(0, month.lengthOfMonth())
            .mapToObj(day -> month.atDay(1).plusDays(day).atStartOfDay(look.zone()).toInstant())
            .toList();
    return catalogue
        .countBetween(midnights)
        .thenApply(counts -> look.render(model(month, today, counts)))
        .thenApply(
            html ->
                Rendered.tagged(
                    html, List.of(StoryTags.ALL, StoryTags.table(StoryIndexes.PUBLISHED))));
  }

  private Map<String, Object> model(YearMonth month, LocalDate today, List<Long> counts) {
    DayOfWeek first = WeekFields.of(look.locale()).getFirstDayOfWeek();
    List<Map<String, Object>> weeks = new ArrayList<>();
    for (LocalDate start = month.atDay(1).with(TemporalAdjusters.previousOrSame(first));
        !start.isAfter(month.atEndOfMonth());
        start = start.plusWeeks(1)) {
      List<Map<String, Object>> days =
          start
              .datesUntil(start.plusWeeks(1))
              .map(
                  day ->
                      YearMonth.from(day).equals(month)
                          ? day(day, today, counts.get(day.getDayOfMonth() - 1))
                          : Map.<String, Object>of())
              .toList();
      weeks.add(Map.of("days", days));
    }
    String name = month.getMonth().getDisplayName(TextStyle.FULL_STANDALONE, look.locale());
    return Map.of(
        "heading", look.words().say("calendar", Map.of("month", name, "year", month.getYear())),
        "month", month.toString(),
        "weekdays", IntStream.range(0, WEEK).mapToObj(i -> weekday(first.plus(i))).toList(),
        "weeks", weeks);
  }

  private Map<String, String> weekday(DayOfWeek day) {
    return Map.of(
        "name", day.getDisplayName(TextStyle.FULL_STANDALONE, look.locale()),
        "short", day.getDisplayName(TextStyle.SHORT_STANDALONE, look.locale()));
  }

  private Map<String, Object> day(LocalDate day, LocalDate today, long count) {
    String date =
        DateTimeFormatter.ofLocalizedDate(FormatStyle.LONG).withLocale(look.locale()).format(day);
    Map<String, String> parts =
        Map.of(
            "year", Integer.toString(day.getYear()),
            "month", DateTimeFormatter.ofPattern("MM").format(day),
            "day", DateTimeFormatter.ofPattern("dd").format(day));
    return Map.of(
        "day", day.getDayOfMonth(),
        "date", day.toString(),
        "today", day.equals(today),
        "count", count,
        "url", count == 0 ? "" : Phrases.fill(link, parts),
        "label", look.words().say("calendar-day", Map.of("date", date, "count", count)));
  }

  private static YearMonth month(String month, LocalDate today) {
    try {
      return month.isEmpty() ? YearMonth.from(today) : YearMonth.parse(month);
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException("month must be such as 2025-03", e);
    }
  }
}
