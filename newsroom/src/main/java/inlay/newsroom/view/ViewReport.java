package inlay.newsroom.view;

import inlay.blocks.store.Futures;
import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.Story;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What editors see of the views: the most read stories, and the counts of given ones. */
public record ViewReport(Tables tables, ZoneId zone) {
  private static final int STORIES_LISTED = 5;
  private static final int SLOTS_CHARTED = 12;
  private static final Duration SLOT = Duration.ofMillis(Buckets.SLOT_MILLIS);
  private static final Duration HOUR = Duration.ofHours(1);

  /** {@code chart} has the views in each of some equal periods, of which the last is not over. */
  public record TopStory(String id, String url, String title, long views, List<Long> chart) {}

  /** {@code week} is today and the six days before it. */
  public record Counts(long today, long week) {}

  /**
   * The most read of the last ten minutes, each charted by slot. Views are kept by slot, so those
   * of the slot before count by the share of it that lies within the ten minutes.
   *
   * @param prefix what the stories' IDs start with
   */
  public CompletableFuture<List<TopStory>> lastTenMinutes(
      Catalogue catalogue, String prefix, Instant now) {
    double share = 1 - (double) (now.toEpochMilli() % Buckets.SLOT_MILLIS) / Buckets.SLOT_MILLIS;
    List<List<String>> slots = periods(now.minus(SLOT.multipliedBy(SLOTS_CHARTED - 1)), SLOT, now);
    List<Range> lastTwo =
        slots.subList(SLOTS_CHARTED - 2, SLOTS_CHARTED).stream()
            .map(slot -> Range.all(slot.get(0)))
            .toList();
    return tables
        .top(lastTwo, Ranking.MAX_DEPTH)
        .thenCompose(
            heads -> {
              Map<String, Long> views = new HashMap<>();
              heads.get(0).forEach(it -> views.put(it.member(), Math.round(share * it.score())));
              heads.get(1).forEach(it -> views.merge(it.member(), it.score(), Long::sum));
              return top(catalogue, prefix, views, slots);
            });
  }

  /** The most read since midnight, each charted by hour. */
  public CompletableFuture<List<TopStory>> today(Catalogue catalogue, String prefix, Instant now) {
    LocalDate today = LocalDate.ofInstant(now, zone);
    return tables
        .top(List.of(Range.all(Buckets.day(today))), Ranking.MAX_DEPTH)
        .thenCompose(
            heads ->
                top(
                    catalogue,
                    prefix,
                    heads.get(0).stream().collect(Collectors.toMap(Scored::member, Scored::score)),
                    periods(today.atStartOfDay(zone).toInstant(), HOUR, now)));
  }

  /** The views of each story that had any in the days that are kept. */
  public CompletableFuture<Map<String, Counts>> counts(List<String> ids, Instant now) {
    LocalDate today = LocalDate.ofInstant(now, zone);
    List<String> days =
        LongStream.range(0, Buckets.DAYS_KEPT.toDays())
            .mapToObj(back -> Buckets.day(today.minusDays(back)))
            .toList();
    return sum(days.subList(0, 1), ids)
        .thenCombine(
            sum(days.subList(1, days.size()), ids),
            (ofToday, earlier) -> {
              Map<String, Counts> counts = new HashMap<>();
              earlier.forEach((id, views) -> counts.put(id, new Counts(0, views)));
              ofToday.forEach(
                  (id, views) ->
                      counts.put(id, new Counts(views, views + earlier.getOrDefault(id, 0L))));
              return counts;
            });
  }

  private CompletableFuture<List<TopStory>> top(
      Catalogue catalogue, String prefix, Map<String, Long> views, List<List<String>> periods) {
    List<String> ranked =
        Scored.bestFirst(views)
            .filter(story -> story.score() > 0 && story.member().startsWith(prefix))
            .map(Scored::member)
            .toList();
    return catalogue
        .firstOf(ranked, STORIES_LISTED)
        .thenCompose(
            stories -> {
              List<String> ids = stories.stream().map(Story::id).toList();
              return Futures.all(periods.stream().map(buckets -> sum(buckets, ids)).toList())
                  .thenApply(
                      sums -> stories.stream().map(story -> entry(story, views, sums)).toList());
            });
  }

  private static TopStory entry(
      Story story, Map<String, Long> views, List<Map<String, Long>> byPeriod) {
    String id = story.id();
    List<Long> chart = byPeriod.stream().map(period -> period.getOrDefault(id, 0L)).toList();
    return new TopStory(id, story.url(), story.title(), views.getOrDefault(id, 0L), chart);
  }

  /** The buckets of each period from {@code start} until the one that holds {@code now}. */
  private static List<List<String>> periods(Instant start, Duration length, Instant now) {
    return Stream.iterate(start, from -> !from.isAfter(now), from -> from.plus(length))
        .map(from -> Buckets.covering(Buckets.SITE, from, from.plus(length).minus(SLOT)))
        .toList();
  }

  private CompletableFuture<Map<String, Long>> sum(List<String> buckets, List<String> ids) {
    return Futures.all(buckets.stream().map(bucket -> tables.scores(bucket, ids)).toList())
        .thenApply(
            each ->
                each.stream()
                    .flatMap(scores -> scores.entrySet().stream())
                    .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Long::sum)));
  }
}
