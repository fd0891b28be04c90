package inlay.newsroom.story;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Changes;
import inlay.blocks.store.replica.Indexer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Changes the indexes together with their stories, and collects the tags that this must purge. */
final class StoryIndexer implements Indexer {
  /** Past this many tags, one that every list carries is purged in their place. */
  private static final int MAX_TAGS = 200;

  private final Set<String> tags = ConcurrentHashMap.newKeySet();
  private final Weights weights;
  private final StoryTags.Purger purger;

  StoryIndexer(Weights weights, StoryTags.Purger purger) {
    this.weights = weights;
    this.purger = purger;
  }

  @Override
  public void update(Changes changes, String id, String old, String next) {
    Map<String, Long> before = indexes(id, old);
    Map<String, Long> after = indexes(id, next);
    // Also when it is gone already: this may be a retry of a takedown whose purge was lost.
    if (next.isEmpty() || !next.equals(old)) {
      tags.add(StoryTags.story(id));
    }
    if (!old.isEmpty()
        && !next.isEmpty()
        && !Objects.equals(before.get(HostIndex.KEY), after.get(HostIndex.KEY))) {
      // It joins the other host's lists, though its score in their indexes stays the same.
      tags.add(StoryTags.ALL);
    }
    if (changes.steps().isEmpty()) {
      changes.claim(IndexRebuilder.LAYOUT, IndexRebuilder.WEIGHTS, weights.signature());
    }
    for (String index : before.keySet()) {
      if (!after.containsKey(index)) {
        changes.drop(index, id);
        tags.add(StoryTags.table(index));
      }
    }
    after.forEach(
        (index, score) -> {
          changes.score(index, id, score);
          if (!score.equals(before.get(index))) {
            tags.add(StoryTags.table(index));
          }
        });
  }

  /** After Redis has lost data, the newest stories are restored first, since lists show those. */
  @Override
  public long urgency(String id, String value) {
    return StoryJson.decode(id, value).editedAt().toEpochMilli();
  }

  @Override
  public CompletableFuture<Boolean> purge() {
    return tags.isEmpty()
        ? completedFuture(true)
        : purger.purge(tags.size() > MAX_TAGS ? List.of(StoryTags.ALL) : List.copyOf(tags));
  }

  private Map<String, Long> indexes(String id, String stored) {
    return stored.isEmpty() ? Map.of() : StoryIndexes.of(StoryJson.decode(id, stored), weights);
  }
}
