package inlay.newsroom.story;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import inlay.blocks.store.Tables;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes the catalogue.
 *
 * <p>A story and its indexes change in one atomic write, which expects the story to be as it was
 * read. If another node changed it meanwhile, the write is computed again. A node's own calls are
 * queued, so they keep their order and never conflict. The purge follows the write, so that a
 * fragment rendered after it cannot show the old story, and is sent even if the write failed, since
 * it may still have taken effect.
 */
public final class StoryWriter {
  private static final int STORIES_PER_WRITE = 100;
  private static final int MAX_ATTEMPTS = 50;
  private static final int MAX_WAITING = 2000;
  private static final long MAX_ENGAGEMENT = 1_000_000_000_000L;

  /** Past this many tags, one that every list carries is purged in their place. */
  private static final int MAX_TAGS = 200;

  /**
   * The result of {@link #change}.
   *
   * @param changed how many stories are now different
   * @param refused how many new stories found the catalogue full
   * @param broadcast whether the purge log took the purge, so that every node will apply it
   */
  public record WriteResult(int changed, int refused, boolean broadcast) {}

  private interface Edit {
    void plan(Revision revision, String id, @Nullable String stored, @Nullable Story old);
  }

  private final Tables tables;
  private final Catalogue catalogue;
  private final Weights weights;
  private final int maxStories;
  private final StoryTags.Purger purger;
  private final InstantSource clock;
  private final Semaphore permits = new Semaphore(MAX_WAITING);
  private CompletableFuture<?> last = completedFuture(null);

  public StoryWriter(
      Tables tables,
      Weights weights,
      int maxStories,
      StoryTags.Purger purger,
      InstantSource clock) {
    this.tables = tables;
    this.catalogue = new Catalogue(tables, clock);
    this.weights = weights;
    this.maxStories = maxStories;
    this.purger = purger;
    this.clock = clock;
  }

  /** Puts and deletes stories. One that is in both lists is deleted. */
  public CompletableFuture<WriteResult> change(List<Story> puts, List<String> deletes) {
    Map<String, Story> byId = new HashMap<>();
    puts.forEach(story -> byId.put(story.id(), story));
    deletes.forEach(byId::remove);
    List<String> ids =
        Stream.concat(deletes.stream(), puts.stream().map(Story::id)).distinct().toList();
    Instant now = clock.instant().truncatedTo(ChronoUnit.MILLIS);
    Set<String> tags = ConcurrentHashMap.newKeySet();
    Set<String> refused = ConcurrentHashMap.newKeySet();
    Function<List<String>, CompletableFuture<Integer>> part =
        some ->
            catalogue
                .size()
                .thenCompose(
                    size -> attempt(some, putting(byId, now, maxStories - size, refused), tags, 1));
    CompletableFuture<Integer> written = enqueue(() -> write(ids, part));
    return written
        .handle((count, failure) -> tags.size() > MAX_TAGS ? Set.of(StoryTags.ALL) : tags)
        .thenCompose(all -> all.isEmpty() ? completedFuture(true) : purger.purge(List.copyOf(all)))
        .thenCombine(
            written, (broadcast, count) -> new WriteResult(count, refused.size(), broadcast));
  }

  /** Why new stories are refused, for the operator. */
  public String whyFull() {
    return "the catalogue has " + maxStories + " stories; raise newsroom.max-stories";
  }

  /** Deletes what is not in {@code stories}, and admits only {@code room} new ones. */
  private Edit putting(Map<String, Story> stories, Instant now, long room, Set<String> refused) {
    Set<String> admitted = new HashSet<>();
    return (revision, id, stored, old) -> {
      Story story = stories.get(id);
      if (story != null && old == null && admitted.size() < room) {
        admitted.add(id);
      }
      if (story == null || old != null || admitted.contains(id)) {
        revision.revise(id, stored, old, story == null ? null : story.replacing(old, now));
      } else {
        refused.add(id);
      }
    };
  }

  /**
   * Sets counters and then adds to them, by story and name, and returns how many stories changed.
   * Feeds follow at their next slot, so that a stream of likes purges nothing.
   */
  public CompletableFuture<Integer> engage(
      Map<String, Map<String, Long>> set, Map<String, Map<String, Long>> add) {
    Stream.concat(set.values().stream(), add.values().stream()).forEach(this::check);
    Edit edit =
        (revision, id, stored, old) -> {
          if (old != null) {
            Map<String, Long> counters = new HashMap<>(old.engagement());
            counters.putAll(set.getOrDefault(id, Map.of()));
            add.getOrDefault(id, Map.of()).forEach((name, n) -> counters.merge(name, n, Long::sum));
            counters.replaceAll((name, n) -> Math.max(0, Math.min(MAX_ENGAGEMENT, n)));
            revision.revise(id, stored, old, old.withEngagement(counters));
          }
        };
    List<String> ids =
        Stream.concat(set.keySet().stream(), add.keySet().stream()).distinct().toList();
    return enqueue(() -> write(ids, some -> attempt(some, edit, new HashSet<>(), 1)));
  }

  /** Puts stories into their indexes again. */
  CompletableFuture<Integer> reindex(List<String> ids) {
    Edit edit =
        (revision, id, stored, old) -> {
          if (stored != null && old != null) {
            revision.reindex(stored, old);
          }
        };
    return enqueue(() -> write(ids, some -> attempt(some, edit, new HashSet<>(), 1)));
  }

  private void check(Map<String, Long> counters) {
    counters.forEach(
        (name, count) -> {
          if (!weights.points().containsKey(name)) {
            throw new IllegalArgumentException(
                "\"" + name + "\" has no weight; the counters are " + weights.points().keySet());
          }
          if (count > MAX_ENGAGEMENT || count < -MAX_ENGAGEMENT) {
            throw new IllegalArgumentException("\"" + name + "\" is beyond " + MAX_ENGAGEMENT);
          }
        });
  }

  private static CompletableFuture<Integer> write(
      List<String> ids, Function<List<String>, CompletableFuture<Integer>> part) {
    CompletableFuture<Integer> total = completedFuture(0);
    for (List<String> some : Batches.of(ids, STORIES_PER_WRITE)) {
      total = total.thenCompose(sum -> part.apply(some).thenApply(n -> sum + n));
    }
    return total;
  }

  private CompletableFuture<Integer> attempt(
      List<String> ids, Edit edit, Set<String> tags, int attempt) {
    if (attempt > MAX_ATTEMPTS) {
      return failedFuture(
          new RejectedExecutionException("other nodes keep changing these stories"));
    }
    return tables
        .get(Catalogue.STORIES, ids)
        .thenCompose(
            found -> {
              Revision revision = new Revision(weights);
              for (String id : ids) {
                String stored = found.get(id);
                edit.plan(
                    revision, id, stored, stored == null ? null : StoryJson.decode(id, stored));
              }
              tags.addAll(revision.tags());
              if (revision.changed() == 0) {
                return completedFuture(0);
              }
              return tables
                  .apply(revision.changes())
                  .thenCompose(
                      applied ->
                          applied
                              ? completedFuture(revision.changed())
                              : attempt(ids, edit, tags, attempt + 1));
            });
  }

  private synchronized <T> CompletableFuture<T> enqueue(Supplier<CompletableFuture<T>> work) {
    if (!permits.tryAcquire()) {
      return failedFuture(
          new RejectedExecutionException(MAX_WAITING + " changes to stories are waiting already"));
    }

    CompletableFuture<T> result = last.thenCompose(before -> work.get());
    last =
        result.whenComplete((value, failure) -> permits.release()).exceptionally(failure -> null);
    return result;
  }
}
