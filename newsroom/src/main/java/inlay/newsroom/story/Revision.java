package inlay.newsroom.story;

import inlay.blocks.store.Changes;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One atomic write to the catalogue and its pools, and the fragments that it touches. */
final class Revision {
  private final Changes changes = new Changes();
  private final Set<String> tags = new HashSet<>();
  private final Weights weights;
  private int changed;

  Revision(Weights weights) {
    this.weights = weights;
    changes.claim(IndexRebuilder.LAYOUT, IndexRebuilder.WEIGHTS, weights.signature());
  }

  /** Takes a story from what is stored to {@code next}, where null means that there is none. */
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
      // It joins the other host's lists, though its score in their pools stays the same.
      tags.add(StoryTags.ALL);
    }
    for (String pool : before.keySet()) {
      if (!after.containsKey(pool)) {
        changes.drop(pool, id);
        tags.add(StoryTags.table(pool));
      }
    }
    after.forEach(
        (pool, score) -> {
          changes.score(pool, id, score);
          if (!score.equals(before.get(pool))) {
            tags.add(StoryTags.table(pool));
          }
        });
  }

  /** Puts a story into its pools again. */
  void refile(String stored, Story story) {
    changed++;
    changes.expect(Catalogue.STORIES, story.id(), stored);
    StoryIndexes.of(story, weights)
        .forEach((pool, score) -> changes.score(pool, story.id(), score));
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
