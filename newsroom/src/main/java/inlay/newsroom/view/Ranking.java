package inlay.newsroom.view;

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

/**
 * Ranks stories by their views in several buckets, without reading the buckets whole.
 *
 * <p>It reads the head of each bucket. A story that is not in a head has at most that head's last
 * count there, which bounds its sum; only stories whose bound reaches the list are looked up. If a
 * story in no head at all could still make the list, the heads are read deeper, up to a limit that
 * only matters when thousands of stories are read about equally.
 */
public final class Ranking {
  static final int DEEPEST = 2000;
  private static final int MOST_LOOKED_UP = 1000;

  /** What the heads say of a story: its views in them, and the most that they leave unsaid. */
  private static final class Tally {
    long known;
    long unknown;
    final boolean[] seenIn;

    Tally(int buckets, long unknown) {
      this.seenIn = new boolean[buckets];
      this.unknown = unknown;
    }
  }

  private final Tables tables;

  public Ranking(Tables tables) {
    this.tables = tables;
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
    return top(buckets, count, Math.max(count, Math.min(DEEPEST, 2 * count + 20)));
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
              long bar = best.size() < count ? 0 : best.get(count - 1).score();
              if (unseen > bar && depth < DEEPEST) {
                return top(buckets, count, Math.min(DEEPEST, depth * 6));
              }
              return lookUp(buckets, floors, contenders(tallies, bar))
                  .thenApply(exact -> best(exact, count).stream().map(Scored::member).toList());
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

  private static Map<String, Tally> contenders(Map<String, Tally> tallies, long bar) {
    Map<String, Tally> contenders = new HashMap<>(tallies);
    contenders.values().removeIf(tally -> tally.known + tally.unknown < bar);
    return contenders;
  }

  private CompletableFuture<Map<String, Tally>> lookUp(
      List<String> buckets, long[] floors, Map<String, Tally> contenders) {
    List<Scored> likeliest = best(contenders, MOST_LOOKED_UP);
    CompletableFuture<Map<String, Tally>> exact = completedFuture(contenders);
    for (int i = 0; i < floors.length; i++) {
      List<String> missing = new ArrayList<>();
      for (Scored story : likeliest) {
        Tally tally = contenders.get(story.member());
        if (floors[i] > 0 && tally != null && !tally.seenIn[i]) {
          missing.add(story.member());
        }
      }
      exact = exact.thenCombine(tables.scores(buckets.get(i), missing), Ranking::plus);
    }
    return exact;
  }

  private static Map<String, Tally> plus(Map<String, Tally> tallies, Map<String, Long> views) {
    views.forEach(
        (story, count) -> {
          Tally tally = tallies.get(story);
          if (tally != null) {
            tally.known += count;
          }
        });
    return tallies;
  }

  private static List<Scored> best(Map<String, Tally> tallies, int count) {
    return tallies.entrySet().stream()
        .map(story -> new Scored(story.getKey(), story.getValue().known))
        .sorted(Scored.BEST_FIRST)
        .limit(count)
        .toList();
  }
}
