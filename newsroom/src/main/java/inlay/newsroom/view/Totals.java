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
final class Totals {
  static final Duration RECEIPTS_KEPT = Duration.ofMinutes(70);

  /** So many new views of a story; the region may be one that is not ranked, or empty. */
  record Count(String story, String region, long views) {}

  private final Tables tables;

  /** The buckets that this node has added to, each with the last slot that it covers. */
  private final Map<String, Long> untrimmed = new HashMap<>();

  Totals(Tables tables) {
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
          // A region's views serve only its next list.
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
   * walks the whole archive would otherwise leave a copy of it in each. They go one at a time,
   * since a large one holds the store up.
   */
  CompletableFuture<Void> trimBefore(long slot) {
    for (Map.Entry<String, Long> bucket : untrimmed.entrySet()) {
      if (bucket.getValue() < slot) {
        String key = bucket.getKey();
        return tables
            .apply(new Changes().trim(key, Ranking.DEEPEST))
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
    long sum = 0;
    for (Map.Entry<String, Long> story : views.entrySet()) {
      changes.add(bucket, story.getKey(), story.getValue());
      sum += story.getValue();
    }
    changes.add(Buckets.total(bucket), Buckets.SUM, sum);
    changes.expire(bucket, kept).expire(Buckets.total(bucket), kept);
  }
}
