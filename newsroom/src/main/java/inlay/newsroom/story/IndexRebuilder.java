package inlay.newsroom.story;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Changes;
import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Rebuilds the indexes from the catalogue, in place, while both are in use. */
public record IndexRebuilder(
    Tables tables,
    Catalogue catalogue,
    StoryWriter writer,
    Weights weights,
    StoryTags.Purger purger) {
  static final String LAYOUT = "layout";
  static final String WEIGHTS = "weights";

  /**
   * Rebuilds if an index lacks stories or was scored by other weights, and returns whether it did.
   */
  public CompletableFuture<Boolean> ifNeeded() {
    return tables
        .get(LAYOUT, List.of(WEIGHTS))
        .thenCompose(
            layout ->
                weights.signature().equals(layout.get(WEIGHTS))
                    ? isComplete()
                    : completedFuture(false))
        .thenCompose(
            complete -> complete ? completedFuture(false) : rebuild().thenApply(size -> true));
  }

  /** Returns the number of stories. */
  public CompletableFuture<Long> rebuild() {
    return catalogue
        .walk(stories -> writer.reindex(stories.stream().map(Story::id).toList()))
        .thenCompose(done -> tables.apply(new Changes().put(LAYOUT, WEIGHTS, weights.signature())))
        .thenCompose(done -> catalogue.size())
        .thenCompose(
            size ->
                size == 0
                    ? completedFuture(size)
                    : purger.purge(List.of(StoryTags.ALL)).thenApply(broadcast -> size));
  }

  /** A deletion during the walk can make an index look short, which costs only a rebuild. */
  private CompletableFuture<Boolean> isComplete() {
    Set<String> seen = new HashSet<>();
    Map<String, Integer> sizes = new LinkedHashMap<>();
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
        .thenCompose(done -> tables.count(sizes.keySet().stream().map(Range::all).toList()))
        .thenApply(
            actual -> {
              Iterator<Long> counts = actual.iterator();
              return sizes.values().stream().allMatch(expected -> counts.next() >= expected);
            });
  }
}
