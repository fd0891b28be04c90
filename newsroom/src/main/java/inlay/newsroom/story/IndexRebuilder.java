package inlay.newsroom.story;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Changes;
import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Rebuilds the pools from the catalogue, in place, while both are in use. */
public final class IndexRebuilder {
  static final String LAYOUT = "layout";
  static final String WEIGHTS = "weights";

  private final Tables tables;
  private final Catalogue catalogue;
  private final StoryWriter desk;
  private final Weights weights;
  private final StoryTags.Purger purger;

  public IndexRebuilder(
      Tables tables,
      Catalogue catalogue,
      StoryWriter desk,
      Weights weights,
      StoryTags.Purger purger) {
    this.tables = tables;
    this.catalogue = catalogue;
    this.desk = desk;
    this.weights = weights;
    this.purger = purger;
  }

  /**
   * Rebuilds if a pool lacks stories or was scored by other weights, and answers whether it did.
   */
  public CompletableFuture<Boolean> ifNeeded() {
    return tables
        .get(LAYOUT, List.of(WEIGHTS))
        .thenCompose(
            layout ->
                weights.signature().equals(layout.get(WEIGHTS)) ? whole() : completedFuture(false))
        .thenCompose(whole -> whole ? completedFuture(false) : rebuild().thenApply(size -> true));
  }

  /** Answers how many stories there are. */
  public CompletableFuture<Long> rebuild() {
    return catalogue
        .walk(stories -> desk.refile(stories.stream().map(Story::id).toList()))
        .thenCompose(done -> tables.apply(new Changes().put(LAYOUT, WEIGHTS, weights.signature())))
        .thenCompose(done -> catalogue.size())
        .thenCompose(
            size ->
                size == 0
                    ? completedFuture(size)
                    : purger.purge(List.of(StoryTags.ALL)).thenApply(heard -> size));
  }

  /** A deletion during the walk can make a pool look short, which costs only a rebuild. */
  private CompletableFuture<Boolean> whole() {
    Set<String> seen = new HashSet<>();
    Map<String, Integer> sizes = new HashMap<>();
    return catalogue
        .walk(
            stories -> {
              for (Story story : stories) {
                if (seen.add(story.id())) {
                  StoryIndexes.of(story, weights)
                      .keySet()
                      .forEach(at -> sizes.merge(at, 1, Integer::sum));
                }
              }
              return completedFuture(null);
            })
        .thenCompose(
            done -> {
              List<Map.Entry<String, Integer>> expected = List.copyOf(sizes.entrySet());
              return tables
                  .count(expected.stream().map(pool -> Range.all(pool.getKey())).toList())
                  .thenApply(
                      actual ->
                          IntStream.range(0, expected.size())
                              .allMatch(i -> actual.get(i) >= expected.get(i).getValue()));
            });
  }
}
