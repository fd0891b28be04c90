package inlay.newsroom.view;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Changes;
import inlay.blocks.store.Tables;
import java.time.Duration;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Adds views to their {@link Buckets}, together with a receipt that it expects to be missing, so
 * that a batch can be added again after a lost response. One call at a time.
 */
final class ViewTotals {
  static final Duration RECEIPTS_KEPT = Duration.ofMinutes(70);

  /** New views of one story. The region may be empty, or one that is not ranked. */
  record Count(String story, String region, long views) {}

  private final Tables tables;

  /** The buckets that this node has added to, each with the last slot that it covers. */
  private final Map<String, Long> untrimmed = new HashMap<>();

  ViewTotals(Tables tables) {
    this.tables = tables;
  }

  CompletableFuture<?> add(
      long batch, long slot, LocalDate day, List<Count> counts, Map<String, Duration> periods) {
    if (counts.isEmpty()) {
      return completedFuture(true);
    }
    Map<String, Map<String, Long>> byScope = new HashMap<>();
    Map<String, Long> site = byScope.computeIfAbsent(Buckets.SITE, unused -> new HashMap<>());
    for (Count count : counts) {
      site.merge(count.story(), count.views(), Long::sum);
      if (periods.containsKey(count.region())) {
        byScope
            .computeIfAbsent(count.region(), unused -> new HashMap<>())
            .merge(count.story(), count.views(), Long::sum);
      }
    }
    String receipts = Tables.TRANSIENT + "receipts:" + slot;
    Changes changes = new Changes().expect(receipts, Long.toString(batch), null);
    changes.put(receipts, Long.toString(batch), "1").expire(receipts, RECEIPTS_KEPT);
    byScope.forEach(
        (scope, views) -> {
          // A region's buckets are read only to rank its next trending list, so they expire sooner.
          Optional<Duration> brief =
              Optional.ofNullable(periods.get(scope)).map(period -> period.plusHours(2));
          add(changes, Buckets.slot(scope, slot), views, brief.orElse(Buckets.SLOTS_KEPT));
          add(changes, Buckets.hour(scope, slot), views, brief.orElse(Buckets.HOURS_KEPT));
          untrimmed.put(Buckets.slot(scope, slot), slot);
          untrimmed.put(Buckets.hour(scope, slot), Buckets.lastOfHour(slot));
        });
    add(changes, Buckets.day(day), site, Buckets.DAYS_KEPT);
    return tables.apply(changes);
  }

  /**
   * Cuts the buckets that ended before {@code slot} to the depth that a ranking reads. A reader who
   * walks the whole archive would otherwise leave a copy of it in each. They are trimmed one at a
   * time, since trimming a large one blocks the store.
   */
  CompletableFuture<Void> trimBefore(long slot) {
    for (Map.Entry<String, Long> bucket : untrimmed.entrySet()) {
      if (bucket.getValue() < slot) {
        String key = bucket.getKey();
        return tables
            .apply(new Changes().trim(key, Ranking.MAX_DEPTH))
            .thenCompose(
                done -> {
                  untrimmed.remove(key);
                  return trimBefore(slot);
                });
      }
    }
    return completedFuture(null);
  }

  private static void add(Changes changes, String bucket, Map<String, Long> views, Duration kept) {
    views.forEach((story, count) -> changes.add(bucket, story, count));
    changes.add(
        Buckets.total(bucket), Buckets.SUM, views.values().stream().mapToLong(n -> n).sum());
    changes.expire(bucket, kept).expire(Buckets.total(bucket), kept);
  }
}
