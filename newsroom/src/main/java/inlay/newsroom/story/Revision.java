package inlay.newsroom.story;

import inlay.blocks.store.Changes;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One atomic write to the catalogue and its indexes, and the tags that it must purge. */
final class Revision {
  private final Changes changes = new Changes();
  private final Set<String> tags = new HashSet<>();
  private final Weights weights;
  private int changed;

  Revision(Weights weights) {
    this.weights = weights;
    changes.claim(IndexRebuilder.LAYOUT, IndexRebuilder.WEIGHTS, weights.signature());
  }

  /** Replaces the stored story by {@code next}. Null stands for no story. */
  void revise(String id, @Nullable String stored, @Nullable Story old, @Nullable Story next) {
    if (next == null) {
      // Also when it is gone already: this may be a retry of a takedown whose purge was lost.
      tags.add(StoryTags.story(id));
    }
    if (next == null ? old == null : next.equals(old)) {
      return;
    }
    changed++;
    changes.expect(Catalogue.STORIES, id, stored);
    Map<String, Long> before = old == null ? Map.of() : StoryIndexes.of(old, weights);
    Map<String, Long> after = next == null ? Map.of() : StoryIndexes.of(next, weights);
    if (next == null) {
      changes.remove(Catalogue.STORIES, id);
    } else {
      changes.put(Catalogue.STORIES, id, StoryJson.encode(next));
    }
    tags.add(StoryTags.story(id));
    if (old != null && next != null && HostIndex.number(old) != HostIndex.number(next)) {
      // It joins the other host's lists, though its score in their indexes stays the same.
      tags.add(StoryTags.ALL);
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

  /** Puts a story into its indexes again. */
  void reindex(String stored, Story story) {
    changed++;
    changes.expect(Catalogue.STORIES, story.id(), stored);
    StoryIndexes.of(story, weights)
        .forEach((index, score) -> changes.score(index, story.id(), score));
  }

  Changes changes() {
    return changes;
  }

  Set<String> tags() {
    return tags;
  }

  int changed() {
    return changed;
  }
}
