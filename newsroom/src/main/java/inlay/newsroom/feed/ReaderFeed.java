package inlay.newsroom.feed;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryIndexes;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;

/**
 * Merges the feeds that one reader follows. Nothing about the reader is kept. The order of each
 * pool is shared among readers for a few seconds, but stories are read afresh for each page, so one
 * that is taken down leaves at once.
 */
public final class ReaderFeed {
  private static final int MOST_FOLLOWED = 100;
  private static final int MOST_SEEN = 500;
  private static final int MOST_AT_ONCE = 256;
  private static final int DISCOVERY_EVERY = 5;
  private static final Duration ORDER_KEPT = Duration.ofSeconds(5);

  /**
   * What a reader asks for.
   *
   * @param seen IDs of stories to leave out
   * @param cursor from the page before, or empty
   */
  public record Wish(List<String> topics, List<String> authors, Set<String> seen, String cursor) {
    public Wish {
      if (topics.size() + authors.size() > MOST_FOLLOWED) {
        throw new IllegalArgumentException(
            "a feed follows at most " + MOST_FOLLOWED + " topics and authors");
      }
      if (seen.size() > MOST_SEEN) {
        throw new IllegalArgumentException("a feed leaves out at most " + MOST_SEEN + " stories");
      }
    }
  }

  /**
   * A page of a reader's feed.
   *
   * @param html the whole block, written with these stories
   * @param cursor empty after the last page
   */
  public record Page(List<Story> stories, String html, String cursor) {}

  private record Pick(String id, Cursor after) {}

  private final Cache<String, List<Scored>> orders;
  private final Semaphore room = new Semaphore(MOST_AT_ONCE);

  public ReaderFeed(InstantSource clock) {
    this.orders =
        Caffeine.newBuilder()
            .ticker(() -> Duration.ofMillis(clock.millis()).toNanos())
            .expireAfterWrite(ORDER_KEPT)
            .maximumWeight(200_000)
            .weigher((String pool, List<Scored> order) -> 5 + order.size())
            .executor(Runnable::run)
            .build();
  }

  /** {@code site} is the scheme and host that the reader asked. */
  public CompletableFuture<Page> page(Feed feed, String site, Wish wish) {
    Cursor cursor = Cursor.parse(wish.cursor());
    Set<String> pools = new HashSet<>(Set.of(StoryIndexes.FEED));
    wish.topics().forEach(topic -> pools.add(StoryIndexes.topicFeed(topic)));
    wish.authors().forEach(author -> pools.add(StoryIndexes.authorFeed(author)));
    if (!room.tryAcquire()) {
      throw new RejectedExecutionException(MOST_AT_ONCE + " feeds are being merged already");
    }
    return feed.stories(site)
        .thenCompose(
            stories ->
                load(stories, pools)
                    .thenApply(found -> interleave(found, wish.seen(), cursor))
                    .thenCompose(picks -> write(feed, stories, cursor, picks)))
        .whenComplete((page, failure) -> room.release());
  }

  /** Lets a change made on this node show at once. */
  public void forget() {
    orders.invalidateAll();
  }

  private CompletableFuture<Map<String, List<Scored>>> load(
      Catalogue catalogue, Set<String> pools) {
    Map<String, List<Scored>> byPool = new HashMap<>();
    for (String pool : pools) {
      List<Scored> order = orders.getIfPresent(pool + catalogue.keySuffix());
      if (order != null) {
        byPool.put(pool, order);
      }
    }
    List<String> missing = pools.stream().filter(pool -> !byPool.containsKey(pool)).toList();
    return catalogue
        .top(missing.stream().map(Range::all).toList(), Feed.MOST_ENTRIES)
        .thenApply(
            found -> {
              for (int i = 0; i < missing.size(); i++) {
                byPool.put(missing.get(i), found.get(i));
                orders.put(missing.get(i) + catalogue.keySuffix(), found.get(i));
              }
              return byPool;
            });
  }

  /** The rest of the feed. Every fifth entry is one that the reader does not follow. */
  private static List<Pick> interleave(
      Map<String, List<Scored>> pools, Set<String> seen, Cursor from) {
    List<Scored> everything = pools.getOrDefault(StoryIndexes.FEED, List.of());
    List<List<Scored>> followed =
        pools.entrySet().stream()
            .filter(pool -> !pool.getKey().equals(StoryIndexes.FEED))
            .map(Map.Entry::getValue)
            .toList();
    Set<String> unfollowed =
        everything.stream().map(Scored::member).collect(Collectors.toCollection(HashSet::new));
    followed.forEach(order -> order.forEach(entry -> unfollowed.remove(entry.member())));
    Iterator<Scored> own = after(from.followed(), followed, seen);
    Iterator<Scored> other =
        after(
            from.discovered(),
            List.of(
                everything.stream().filter(entry -> unfollowed.contains(entry.member())).toList()),
            seen);
    List<Pick> picks = new ArrayList<>();
    Cursor at = from;
    while (at.served() < Feed.MOST_ENTRIES && (own.hasNext() || other.hasNext())) {
      int served = at.served() + 1;
      boolean discover = other.hasNext() && (served % DISCOVERY_EVERY == 0 || !own.hasNext());
      Scored next = discover ? other.next() : own.next();
      at = new Cursor(served, discover ? at.followed() : next, discover ? next : at.discovered());
      picks.add(new Pick(next.member(), at));
    }
    return picks;
  }

  /** Merges orders from just after {@code last}, as far as a feed can reach. */
  private static Iterator<Scored> after(Scored last, List<List<Scored>> orders, Set<String> seen) {
    var heads =
        new PriorityQueue<List<Scored>>(
            Comparator.comparing(rest -> rest.get(0), Scored.BEST_FIRST));
    for (List<Scored> order : orders) {
      int found = Collections.binarySearch(order, last, Scored.BEST_FIRST);
      int next = found < 0 ? -found - 1 : found + 1;
      if (next < order.size()) {
        heads.add(order.subList(next, order.size()));
      }
    }
    Set<String> taken = new HashSet<>(seen);
    List<Scored> merged = new ArrayList<>();
    while (!heads.isEmpty() && merged.size() < Feed.MOST_ENTRIES) {
      List<Scored> rest = heads.remove();
      if (taken.add(rest.get(0).member())) {
        merged.add(rest.get(0));
      }
      if (rest.size() > 1) {
        heads.add(rest.subList(1, rest.size()));
      }
    }
    return merged.iterator();
  }

  private CompletableFuture<Page> write(
      Feed feed, Catalogue catalogue, Cursor from, List<Pick> picks) {
    int size = feed.size();
    List<String> ids = picks.stream().map(Pick::id).toList();
    return catalogue
        .first(depth -> completedFuture(ids.subList(0, Math.min(depth, ids.size()))), size + 1)
        .thenApply(
            found -> {
              boolean more = found.size() > size;
              List<Story> stories = more ? found.subList(0, size) : found;
              String cursor =
                  more ? picks.get(ids.indexOf(found.get(size - 1).id())).after().text() : "";
              return new Page(
                  stories, feed.write("", stories, from.served() + 1, List.of()).html(), cursor);
            });
  }
}
