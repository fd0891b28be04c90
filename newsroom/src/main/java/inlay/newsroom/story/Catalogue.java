package inlay.newsroom.story;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Futures;
import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import inlay.blocks.store.replica.Versioned;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reads what is published. {@link StoryWriter} writes it. The lists of a catalogue that is narrowed
 * to one host hold only that host's stories; lookups by ID or URL are never narrowed.
 */
public final class Catalogue {
  static final String STORIES = "stories";
  private static final int STORIES_PER_SCAN = 1_000;

  /** How far a list looks past stories dated in the future, and how much of a day it sorts. */
  private static final int MAX_DEPTH = 20_000;

  private static final int MAX_PER_PATH = 100;

  private static final long ALL_HOSTS = -1;

  private final Tables tables;
  private final HostIndex index;
  private final long host;
  private final List<String> scopeTags;
  private final InstantSource clock;

  public Catalogue(Tables tables, InstantSource clock) {
    this(tables, clock, ALL_HOSTS, List.of());
  }

  private Catalogue(Tables tables, InstantSource clock, long host, List<String> scopeTags) {
    this.tables = tables;
    this.clock = clock;
    this.index = new HostIndex(tables, MAX_DEPTH);
    this.host = host;
    this.scopeTags = scopeTags;
  }

  /** The stories on one host. */
  public Catalogue on(String name) {
    return new Catalogue(tables, clock, HostIndex.number(name), List.of());
  }

  /**
   * The stories for a page on one host. While all stories are on a single host, any other name is
   * taken for an alias of it, such as localhost.
   */
  public CompletableFuture<Catalogue> forPageOn(String name) {
    long number = HostIndex.number(name);
    return index
        .hosts(2)
        .thenCombine(
            index.hasStories(number),
            (hosts, hasStories) ->
                new Catalogue(
                    tables,
                    clock,
                    hosts.size() < 2 ? ALL_HOSTS : number,
                    hasStories ? List.of() : List.of(StoryTags.table(HostIndex.KEY))));
  }

  /** The stories of each of up to {@code limit} hosts; nothing if there is only one host. */
  public CompletableFuture<List<Catalogue>> byHost(int limit) {
    return index
        .hosts(limit)
        .thenApply(
            hosts ->
                hosts.size() < 2
                    ? List.of()
                    : hosts.stream()
                        .map(it -> new Catalogue(tables, clock, it, List.of()))
                        .toList());
  }

  /** The suffix for keys of anything computed from these stories. Empty for all hosts. */
  public String keySuffix() {
    return host == ALL_HOSTS ? "" : "@" + host;
  }

  /** Tags that are purged when {@link #forPageOn} may choose other stories. */
  public List<String> scopeTags() {
    return scopeTags;
  }

  public CompletableFuture<Long> size() {
    return tables.length(STORIES);
  }

  /** Those of the stories that exist, visible or not. */
  public CompletableFuture<Map<String, Story>> find(List<String> ids) {
    return tables.get(STORIES, ids).thenApply(Catalogue::decode);
  }

  /** Those of the stories that readers may see, in the order given. */
  public CompletableFuture<List<Story>> shown(List<String> ids) {
    Instant now = clock.instant();
    return find(ids)
        .thenApply(
            found ->
                ids.stream()
                    .map(found::get)
                    .filter(Objects::nonNull)
                    .filter(story -> story.isVisible(now))
                    .filter(it -> host == ALL_HOSTS || HostIndex.isOn(host, HostIndex.number(it)))
                    .toList());
  }

  /** The first stories of an index. */
  public CompletableFuture<List<Story>> first(String index, int count) {
    return first(depth -> ids(Range.all(index), depth), count);
  }

  /** The first visible stories among these IDs. */
  public CompletableFuture<List<Story>> firstOf(List<String> ids, int count) {
    return first(depth -> completedFuture(ids.subList(0, Math.min(depth, ids.size()))), count);
  }

  /**
   * The first visible stories of a ranking that may name deleted or future ones.
   *
   * @param ranking gives as many IDs as it is asked for, or all that it has
   */
  public CompletableFuture<List<Story>> first(
      Function<Integer, CompletableFuture<List<String>>> ranking, int count) {
    return first(ranking, count, count + 5);
  }

  private CompletableFuture<List<Story>> first(
      Function<Integer, CompletableFuture<List<String>>> ranking, int count, int depth) {
    return ranking
        .apply(depth)
        .thenCompose(
            ids ->
                shown(ids)
                    .thenCompose(
                        stories ->
                            stories.size() >= count || ids.size() < depth || depth >= MAX_DEPTH
                                ? completedFuture(stories.stream().limit(count).toList())
                                : first(ranking, count, Math.min(MAX_DEPTH, depth * 8))));
  }

  /** The last edited of the stories published from {@code start} until before {@code end}. */
  public CompletableFuture<List<Story>> publishedIn(Instant start, Instant end, int count) {
    return ids(published(start, end), MAX_DEPTH)
        .thenCompose(ids -> tables.scores(StoryIndexes.EDITED, ids))
        .thenCompose(edits -> firstOf(Scored.bestFirst(edits).map(Scored::member).toList(), count));
  }

  /** How many stories were published between each of these instants and the next. */
  public CompletableFuture<List<Long>> countBetween(List<Instant> bounds) {
    List<Range> ranges = publishedBetween(bounds);
    return host == ALL_HOSTS
        ? tables.count(ranges)
        : top(ranges, MAX_DEPTH)
            .thenApply(all -> all.stream().map(it -> (long) it.size()).toList());
  }

  /**
   * When the last story between each of these instants and the next was published, where one was.
   */
  public CompletableFuture<List<Instant>> lastBetween(List<Instant> bounds) {
    return top(publishedBetween(bounds), 1)
        .thenApply(
            all ->
                all.stream()
                    .flatMap(List::stream)
                    .map(last -> Instant.ofEpochMilli(last.score()))
                    .toList());
  }

  /** The first members of each range of an index, visible or not. */
  public CompletableFuture<List<List<Scored>>> top(List<Range> ranges, int limit) {
    if (host == ALL_HOSTS) {
      return tables.top(ranges, limit);
    }
    return Futures.all(ranges.stream().map(range -> index.top(host, range, limit)).toList());
  }

  /**
   * The IDs of the stories at those URLs that have one. A query that no story has is ignored, and
   * the host only decides among stories that share a path, since a site has many names.
   */
  public CompletableFuture<Map<StoryUrl, String>> identify(Collection<StoryUrl> urls) {
    List<StoryUrl> asked =
        urls.stream().flatMap(url -> Stream.of(url, url.withoutQuery())).distinct().toList();
    return tables
        .top(asked.stream().map(url -> Range.all(StoryIndexes.at(url))).toList(), MAX_PER_PATH)
        .thenCompose(
            found -> {
              Map<StoryUrl, List<String>> candidates = new HashMap<>();
              for (int i = 0; i < asked.size(); i++) {
                if (!found.get(i).isEmpty()) {
                  candidates.put(asked.get(i), members(found.get(i)));
                }
              }
              List<String> sharingAPath =
                  candidates.values().stream()
                      .filter(ids -> ids.size() > 1)
                      .flatMap(List::stream)
                      .distinct()
                      .toList();
              return find(sharingAPath).thenApply(stories -> choose(urls, candidates, stories));
            });
  }

  /** Some of the stories, and the cursor of the next page, which is the start after the last. */
  public record StoryPage(Collection<Story> stories, String cursor) {}

  public CompletableFuture<StoryPage> page(String cursor) {
    return tables
        .scan(STORIES, cursor, STORIES_PER_SCAN)
        .thenApply(page -> new StoryPage(decode(page.fields()).values(), page.cursor()));
  }

  /** Gives every story to {@code reader}, a page at a time, some perhaps twice. */
  public CompletableFuture<Void> walk(Function<Collection<Story>, CompletableFuture<?>> reader) {
    return walk(Tables.START, reader);
  }

  private CompletableFuture<Void> walk(
      String cursor, Function<Collection<Story>, CompletableFuture<?>> reader) {
    return page(cursor)
        .thenCompose(
            page ->
                reader
                    .apply(page.stories())
                    .thenCompose(
                        done ->
                            page.cursor().equals(Tables.START)
                                ? completedFuture(null)
                                : walk(page.cursor(), reader)));
  }

  private CompletableFuture<List<String>> ids(Range range, int limit) {
    return top(List.of(range), limit).thenApply(found -> members(found.get(0)));
  }

  private List<Range> publishedBetween(List<Instant> bounds) {
    return IntStream.range(1, bounds.size())
        .mapToObj(i -> published(bounds.get(i - 1), bounds.get(i)))
        .toList();
  }

  private Range published(Instant start, Instant end) {
    long latest = clock.instant().plus(Story.SKEW).toEpochMilli();
    return new Range(
        StoryIndexes.PUBLISHED, start.toEpochMilli(), Math.min(latest, end.toEpochMilli() - 1));
  }

  private static Map<StoryUrl, String> choose(
      Collection<StoryUrl> urls,
      Map<StoryUrl, List<String>> candidates,
      Map<String, Story> sharingAPath) {
    Map<StoryUrl, String> chosen = new HashMap<>();
    for (StoryUrl url : urls) {
      List<String> ids = candidates.getOrDefault(url, candidates.get(url.withoutQuery()));
      if (ids != null) {
        Stream<Story> onThatHost =
            ids.stream()
                .map(sharingAPath::get)
                .filter(
                    story ->
                        story != null && StoryUrl.parse(story.url()).host().equals(url.host()));
        chosen.put(url, onThatHost.map(Story::id).findFirst().orElse(ids.get(0)));
      }
    }
    return chosen;
  }

  private static List<String> members(List<Scored> scored) {
    return scored.stream().map(Scored::member).toList();
  }

  private static Map<String, Story> decode(Map<String, String> stored) {
    Map<String, Story> stories = new HashMap<>();
    stored.forEach(
        (id, value) -> stories.put(id, StoryJson.decode(id, Versioned.decode(value).value())));
    return stories;
  }
}
