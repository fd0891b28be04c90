package inlay.newsroom.feed;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.FairShares;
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
 * index is shared among readers for a few seconds, but stories are read again for each page, so one
 * that is taken down leaves at once.
 */
public final class ReaderFeed {
  private static final int MAX_FOLLOWED = 100;
  private static final int MAX_SEEN = 500;
  private static final int MAX_AT_ONCE = 256;
  private static final int DISCOVERY_EVERY = 5;
  private static final Duration ORDER_KEPT = Duration.ofSeconds(5);

  /**
   * What a reader asks for.
   *
   * @param seen IDs of stories to leave out
   * @param cursor from the page before, or empty
   */
  public record Query(List<String> topics, List<String> authors, Set<String> seen, String cursor) {
    public Query {
      if (topics.size() + authors.size() > MAX_FOLLOWED) {
        throw new IllegalArgumentException(
            "a feed follows at most " + MAX_FOLLOWED + " topics and authors");
      }
      if (seen.size() > MAX_SEEN) {
        throw new IllegalArgumentException("a feed leaves out at most " + MAX_SEEN + " stories");
      }
    }
  }

  /**
   * A page of a reader's feed.
   *
   * @param html the whole block, written with these stories
   * @param cursor empty after the last page
   */
  public record FeedPage(List<Story> stories, String html, String cursor) {}

  private record Pick(String id, Cursor after) {}

  private final Catalogue all;
  private final InstantSource clock;
  private final Cache<String, List<Scored>> orders;
  private final Semaphore permits = new Semaphore(MAX_AT_ONCE);

  public ReaderFeed(Catalogue all, InstantSource clock) {
    this.all = all;
    this.clock = clock;
    this.orders =
        Caffeine.newBuilder()
            .ticker(() -> Duration.ofMillis(clock.millis()).toNanos())
            .expireAfterWrite(ORDER_KEPT)
            .maximumWeight(200_000)
            .weigher((String index, List<Scored> order) -> 5 + order.size())
            .executor(Runnable::run)
            .build();
  }

  /** {@code site} is the scheme and host of the request. */
  public CompletableFuture<FeedPage> page(Feed feed, String site, Query query) {
    Cursor cursor = Cursor.parse(query.cursor());
    Set<String> indexes = new HashSet<>(Set.of(StoryIndexes.FEED));
    query.topics().forEach(topic -> indexes.add(StoryIndexes.topicFeed(topic)));
    query.authors().forEach(author -> indexes.add(StoryIndexes.authorFeed(author)));
    if (!permits.tryAcquire()) {
      throw new RejectedExecutionException(MAX_AT_ONCE + " feeds are being merged already");
    }
    return feed.layout()
        .scope()
        .select(all, site)
        .thenCompose(
            stories ->
                load(stories, indexes)
                    .thenApply(found -> interleave(found, query.seen(), cursor))
                    .thenCompose(picks -> write(feed, stories, cursor, picks)))
        .whenComplete((page, failure) -> permits.release());
  }

  public void share(FairShares.Member shares) {
    shares.share("orders of feeds", List.of(orders));
  }

  /** Lets a change made on this node show at once. */
  public void invalidate() {
    orders.invalidateAll();
  }

  private CompletableFuture<Map<String, List<Scored>>> load(
      Catalogue catalogue, Set<String> indexes) {
    // The period is in the key, so that no order lasts longer when the clock is set back.
    String suffix = catalogue.keySuffix() + "#" + clock.millis() / ORDER_KEPT.toMillis();
    Map<String, List<Scored>> byIndex = new HashMap<>();
    for (String index : indexes) {
      List<Scored> order = orders.getIfPresent(index + suffix);
      if (order != null) {
        byIndex.put(index, order);
      }
    }
    List<String> missing = indexes.stream().filter(index -> !byIndex.containsKey(index)).toList();
    return catalogue
        .top(missing.stream().map(Range::all).toList(), Feed.MAX_ENTRIES)
        .thenApply(
            found -> {
              for (int i = 0; i < missing.size(); i++) {
                byIndex.put(missing.get(i), found.get(i));
                orders.put(missing.get(i) + suffix, found.get(i));
              }
              return byIndex;
            });
  }

  /** The rest of the feed. Every fifth entry is one that the reader does not follow. */
  private static List<Pick> interleave(
      Map<String, List<Scored>> indexes, Set<String> seen, Cursor from) {
    List<Scored> everything = indexes.getOrDefault(StoryIndexes.FEED, List.of());
    List<List<Scored>> followed =
        indexes.entrySet().stream()
            .filter(index -> !index.getKey().equals(StoryIndexes.FEED))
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
    while (at.served() < Feed.MAX_ENTRIES && (own.hasNext() || other.hasNext())) {
      int served = at.served() + 1;
      boolean discover = other.hasNext() && (served % DISCOVERY_EVERY == 0 || !own.hasNext());
      Scored next = discover ? other.next() : own.next();
      at = new Cursor(served, discover ? at.followed() : next, discover ? next : at.discovered());
      picks.add(new Pick(next.member(), at));
    }
    return picks;
  }

  /** Merges sorted lists from just after {@code last}, up to the length of a whole feed. */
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
    while (!heads.isEmpty() && merged.size() < Feed.MAX_ENTRIES) {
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

  private CompletableFuture<FeedPage> write(
      Feed feed, Catalogue catalogue, Cursor from, List<Pick> picks) {
    int size = feed.layout().size();
    List<String> ids = picks.stream().map(Pick::id).toList();
    return catalogue
        .firstOf(ids, size + 1)
        .thenApply(
            found -> {
              boolean more = found.size() > size;
              List<Story> stories = more ? found.subList(0, size) : found;
              String cursor =
                  more ? picks.get(ids.indexOf(found.get(size - 1).id())).after().text() : "";
              return new FeedPage(
                  stories, feed.write("", stories, from.served() + 1, List.of()).html(), cursor);
            });
  }
}
