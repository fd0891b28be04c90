package inlay.newsroom.view;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Ranks stories by their views in several buckets, without reading the buckets whole.
 *
 * <p>It reads the head of each bucket. A story that is not in a head has at most that head's last
 * count there, which bounds its sum; only stories whose bound reaches the list are looked up. If a
 * story in no head at all could still make the list, the heads are read deeper, up to a limit that
 * only matters when thousands of stories are read about equally.
 */
public record Ranking(Tables tables) {
  static final int MAX_DEPTH = 2000;
  private static final int MAX_LOOKED_UP = 1000;

  /** A story's known views, and the most that it can have in the buckets whose heads lack it. */
  private static final class Tally {
    long known;
    long unknown;
    final boolean[] seenIn;

    Tally(int buckets, long unknown) {
      this.seenIn = new boolean[buckets];
      this.unknown = unknown;
    }
  }

  /** All views in the buckets. */
  public CompletableFuture<Long> total(List<String> buckets) {
    return tables
        .top(buckets.stream().map(Buckets::total).map(Range::all).toList(), 1)
        .thenApply(sums -> sums.stream().flatMap(List::stream).mapToLong(Scored::score).sum());
  }

  /** A story's views on each day that is kept and had some. */
  public CompletableFuture<Map<LocalDate, Long>> byDay(String story, LocalDate today) {
    CompletableFuture<Map<LocalDate, Long>> days = completedFuture(new TreeMap<>());
    for (int back = 0; back < Buckets.DAYS_KEPT.toDays(); back++) {
      LocalDate day = today.minusDays(back);
      days =
          days.thenCombine(
              tables.scores(Buckets.day(day), List.of(story)),
              (all, found) -> {
                found.values().forEach(views -> all.put(day, views));
                return all;
              });
    }
    return days;
  }

  /** The IDs of the most read stories, best first. */
  public CompletableFuture<List<String>> top(List<String> buckets, int count) {
    return top(buckets, count, Math.max(count, Math.min(MAX_DEPTH, 2 * count + 20)));
  }

  private CompletableFuture<List<String>> top(List<String> buckets, int count, int depth) {
    return tables
        .top(buckets.stream().map(Range::all).toList(), depth)
        .thenCompose(
            heads -> {
              long[] floors =
                  heads.stream()
                      .mapToLong(head -> head.size() < depth ? 0 : head.get(depth - 1).score())
                      .toArray();
              long unseen = Arrays.stream(floors).sum();
              Map<String, Tally> tallies = tally(heads, floors, unseen);
              List<Scored> best = best(tallies, count);
              long cutoff = best.size() < count ? 0 : best.get(count - 1).score();
              if (unseen > cutoff && depth < MAX_DEPTH) {
                return top(buckets, count, Math.min(MAX_DEPTH, depth * 6));
              }
              tallies.values().removeIf(tally -> tally.known + tally.unknown < cutoff);
              return lookUp(buckets, floors, tallies)
                  .thenApply(
                      exact -> Scored.bestFirst(exact).limit(count).map(Scored::member).toList());
            });
  }

  private static Map<String, Tally> tally(List<List<Scored>> heads, long[] floors, long unseen) {
    Map<String, Tally> tallies = new HashMap<>();
    for (int i = 0; i < floors.length; i++) {
      for (Scored story : heads.get(i)) {
        Tally tally =
            tallies.computeIfAbsent(story.member(), id -> new Tally(floors.length, unseen));
        tally.known += story.score();
        tally.unknown -= floors[i];
        tally.seenIn[i] = true;
      }
    }
    return tallies;
  }

  /** The contenders' views, with those added that the heads did not show. */
  private CompletableFuture<Map<String, Long>> lookUp(
      List<String> buckets, long[] floors, Map<String, Tally> contenders) {
    List<String> likeliest = best(contenders, MAX_LOOKED_UP).stream().map(Scored::member).toList();
    Map<String, Long> views = new ConcurrentHashMap<>();
    contenders.forEach((story, tally) -> views.put(story, tally.known));
    List<CompletableFuture<?>> reads = new ArrayList<>();
    for (int i = 0; i < floors.length; i++) {
      int bucket = i;
      List<String> missing =
          likeliest.stream()
              .filter(
                  story ->
                      floors[bucket] > 0 && !requireNonNull(contenders.get(story)).seenIn[bucket])
              .toList();
      reads.add(
          tables
              .scores(buckets.get(i), missing)
              .thenAccept(found -> found.forEach((story, n) -> views.merge(story, n, Long::sum))));
    }
    return CompletableFuture.allOf(reads.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> views);
  }

  private static List<Scored> best(Map<String, Tally> tallies, int count) {
    return tallies.entrySet().stream()
        .map(story -> new Scored(story.getKey(), story.getValue().known))
        .sorted(Scored.BEST_FIRST)
        .limit(count)
        .toList();
  }
}
