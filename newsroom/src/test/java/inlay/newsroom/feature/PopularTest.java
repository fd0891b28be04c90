package inlay.newsroom.feature;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.fragment.Source;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PopularTest extends OnBothStores {
  private static final String LAST_DAY = "overnight:24h";

  @BeforeEach
  void london() {
    in("Europe/London", "07:00");
  }

  @Test
  void followsTheNewsroomThroughAWholeDay() {
    at("2026-06-09T09:00");
    publish("morning");
    read("morning", 40);
    at("2026-06-09T23:20");
    publish("late");
    read("late", 25);

    at("2026-06-09T23:59");
    expect("day:1h", "Most read in the last hour", "late", "morning");
    at("2026-06-10T00:00");
    expect(LAST_DAY, "Most read in the last 24 hours", "morning", "late");

    at("2026-06-10T07:00");
    assertThat(mode()).as("the day has started, but has no story").isEqualTo(LAST_DAY);
    at("2026-06-10T07:10");
    publish("first");
    read("first", 30);
    expect(LAST_DAY, "Most read in the last 24 hours", "morning", "first", "late");
    at("2026-06-10T07:39");
    assertThat(mode()).isEqualTo(LAST_DAY);
    at("2026-06-10T07:40");
    expect("day:1h", "Most read in the last hour", "first", "late", "morning");

    at("2026-06-10T08:10");
    assertThat(mode()).isEqualTo("day:1h");
    at("2026-06-10T08:20");
    read("morning", 2);
    expect("day:3h", "Most read in the last three hours", "first", "morning", "late");
    at("2026-06-10T10:10");
    assertThat(mode()).isEqualTo("day:3h");
    at("2026-06-10T10:20");
    expect("day:today", "Most read today", "first", "morning", "late");

    publish("breaking");
    read("breaking", 19);
    expect("day:3h", "Most read in the last three hours", "breaking", "morning", "first");
    read("breaking", 1);
    expect("day:1h", "Most read in the last hour", "breaking", "first", "late");
  }

  @Test
  void aStoryPublishedOvernightHasSettledWhenTheDayStarts() {
    at("2026-06-10T02:00");
    publish("a");
    at("2026-06-10T06:59");
    assertThat(mode()).isEqualTo(LAST_DAY);
    at("2026-06-10T07:00");
    assertThat(mode()).isEqualTo("day:today");
  }

  @Test
  void aDayWithNoStoryStaysOvernight() {
    at("2026-06-09T23:59");
    publish("a");
    for (at("2026-06-10T00:00");
        clock.instant().isBefore(Instant.parse("2026-06-11T00:00:00Z"));
        clock.advance(ofMinutes(50))) {
      read("a", 20);
      assertThat(mode()).isEqualTo(LAST_DAY);
    }
  }

  @Test
  void theDayThatClocksGoForwardHas23Hours() {
    acrossClockChange("2026-03-29T00:00:00Z", "2026-03-29T06:00:00Z", "2026-03-29T23:00:00Z");
  }

  @Test
  void theDayThatClocksGoBackHas25Hours() {
    acrossClockChange("2026-10-24T23:00:00Z", "2026-10-25T07:00:00Z", "2026-10-26T00:00:00Z");
  }

  @Test
  void aDayMayStartInTheHourThatIsSkipped() {
    in("Europe/London", "01:30");
    at("2026-03-29T00:00");
    publish("a");
    clock.set(Instant.parse("2026-03-29T01:20:00Z"));
    assertThat(mode()).isEqualTo(LAST_DAY);
    clock.set(Instant.parse("2026-03-29T01:30:00Z"));
    assertThat(mode()).as("the day so far is under three hours").isEqualTo("day:3h");
  }

  @Test
  void todayStartsAtMidnightEvenWithinASlot() {
    in("Asia/Kathmandu", "07:00");
    at("2026-06-09T23:59");
    publish("before");
    read("before", 5);
    at("2026-06-10T00:01");
    publish("after");
    read("after", 1);
    at("2026-06-10T12:00");
    expect("day:today", "Most read today", "after", "before");
  }

  @Test
  void storiesThatAreGoneMakeRoomForTheNextMostRead() {
    List<String> ids = IntStream.range(10, 30).mapToObj(Integer::toString).toList();
    for (String id : ids) {
      publish(id);
      read(id, 30 - Integer.parseInt(id));
    }
    takeDown(ids.subList(0, 15).toArray(String[]::new));
    assertThat(ids("popular")).containsExactly("25", "26", "27");
  }

  @Test
  void aStoryThatLeadsNoSlotCanStillLeadTheDay() {
    var random = new Random(7);
    at("2026-06-09T01:00");
    newsroom
        .writer()
        .change(IntStream.range(0, 400).mapToObj(i -> story("s" + i)).toList(), List.of())
        .join();
    Map<String, Integer> views = new HashMap<>();
    for (int hour = 0; hour < 12; hour++) {
      clock.advance(ofMinutes(110));
      List<String> read = new ArrayList<>(List.of("s0", "s0", "s0"));
      random
          .ints(45, 1, 400)
          .forEach(
              story -> read.addAll(List.of("s" + story, "s" + story, "s" + story, "s" + story)));
      for (int i = 0; i < read.size(); i++) {
        views.merge(read.get(i), 1, Integer::sum);
        visits.add(
            clock.millis(), "10.0.0." + i, "news.test", "/" + read.get(i) + "/", BROWSER, "");
      }
      counter.flush().join();
    }
    at("2026-06-10T00:00");
    Comparator<String> byViews = Comparator.comparing(views::get);
    List<String> best =
        views.keySet().stream()
            .sorted(byViews.thenComparing(id -> id).reversed())
            .limit(3)
            .toList();
    assertThat(ids("popular")).startsWith("s0").isEqualTo(best);
  }

  private void acrossClockChange(String midnight, String seven, String nextMidnight) {
    clock.set(Instant.parse(midnight).minusSeconds(1));
    publish("eve");
    read("eve", 9);
    clock.set(Instant.parse(midnight));
    publish("early");
    read("early", 5);

    clock.set(Instant.parse(seven).minusSeconds(1));
    assertThat(mode()).isEqualTo(LAST_DAY);
    clock.set(Instant.parse(seven));
    publish("unread");
    expect("day:today", "Most read today", "early", "unread", "eve");
    clock.set(Instant.parse(nextMidnight).minusSeconds(1));
    expect("day:today", "Most read today", "early", "unread", "eve");
    clock.set(Instant.parse(nextMidnight));
    assertThat(mode()).isEqualTo(LAST_DAY);

    // Whatever the clocks did, the window is 24 real hours.
    clock.set(Instant.parse(midnight).plus(ofMinutes(24 * 60 - 10)));
    Source popular = source(newsroom, "popular");
    assertThat(popular.render(request(popular), LAST_DAY).join().html())
        .containsSubsequence("/eve/", "/early/", "/unread/");
    clock.advance(ofMinutes(10));
    assertThat(popular.render(request(popular), LAST_DAY).join().html())
        .containsSubsequence("/early/", "/unread/", "/eve/");
  }

  private void in(String zone, String dayStarts) {
    configure(
        """
        newsroom: { timezone: %s, day-starts: "%s", settle: 30m, min-views: 20 }
        blocks: { popular: { source: popular, size: 3 } }
        """
            .formatted(zone, dayStarts));
  }

  private String mode() {
    Source popular = source(newsroom, "popular");
    return popular.mode(request(popular)).join();
  }

  private void expect(String mode, String heading, String... ids) {
    assertThat(mode()).isEqualTo(mode);
    assertThat(heading("popular")).isEqualTo(heading);
    assertThat(ids("popular")).containsExactly(ids);
  }
}
