package inlay.newsroom.story;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.page.Digest;
import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Which host each story is on. It is one sorted set, in which a story's score is its host's number,
 * so a site pays one entry for each story, not a second copy of every pool.
 */
final class HostIndex {
  static final String POOL = "pool:host";

  /** The number of stories whose URL is a bare path. They are on every host. */
  static final long NO_HOST = 0;

  private final Tables tables;
  private final int deepest;

  /** No read takes more than {@code deepest} members of one range. */
  HostIndex(Tables tables, int deepest) {
    this.tables = tables;
    this.deepest = deepest;
  }

  /** A 52-bit hash, which Redis keeps exactly. A host and its www form are one host. */
  static long number(String host) {
    String name = host.startsWith("www.") ? host.substring("www.".length()) : host;
    return name.isEmpty() ? NO_HOST : 1 + Long.parseLong(Digest.hex(name).substring(0, 13), 16);
  }

  static long number(Story story) {
    return number(StoryUrl.parse(story.url()).host());
  }

  /** The numbers of up to {@code limit} hosts that have stories. */
  CompletableFuture<List<Long>> hosts(int limit) {
    return hosts(new ArrayList<>(), Range.MOST, limit);
  }

  private CompletableFuture<List<Long>> hosts(List<Long> found, long highest, int limit) {
    if (found.size() == limit) {
      return completedFuture(found);
    }
    return read(new Range(POOL, NO_HOST + 1, highest), 1)
        .thenCompose(
            next -> {
              if (next.isEmpty()) {
                return completedFuture(found);
              }
              found.add(next.get(0).score());
              return hosts(found, next.get(0).score() - 1, limit);
            });
  }

  CompletableFuture<Boolean> hasStories(long host) {
    return read(new Range(POOL, host, host), 1).thenApply(found -> !found.isEmpty());
  }

  /** The first members of a range that are on a host. */
  CompletableFuture<List<Scored>> top(long host, Range range, int limit) {
    int depth = Math.min(deepest, 4 * limit);
    return read(range, depth)
        .thenCompose(
            head ->
                retain(host, head)
                    .thenCompose(
                        own ->
                            own.size() >= limit || head.size() < depth
                                ? completedFuture(own)
                                : search(host, range)))
        .thenApply(own -> own.stream().limit(limit).toList());
  }

  /** Other hosts fill the head of the range, so start from this host's stories if they are few. */
  private CompletableFuture<List<Scored>> search(long host, Range range) {
    List<Range> own = List.of(new Range(POOL, host, host), new Range(POOL, NO_HOST, NO_HOST));
    return tables
        .count(own)
        .thenCompose(
            sizes ->
                sizes.get(0) + sizes.get(1) > deepest
                    ? read(range, deepest).thenCompose(head -> retain(host, head))
                    : tables.top(own, deepest).thenCompose(found -> lookUp(found, range)));
  }

  private CompletableFuture<List<Scored>> lookUp(List<List<Scored>> stories, Range range) {
    return tables
        .scores(range.set(), stories.stream().flatMap(List::stream).map(Scored::member).toList())
        .thenApply(
            scores ->
                scores.entrySet().stream()
                    .map(story -> new Scored(story.getKey(), story.getValue()))
                    .filter(story -> story.score() >= range.min() && story.score() <= range.max())
                    .sorted(Scored.BEST_FIRST)
                    .toList());
  }

  private CompletableFuture<List<Scored>> retain(long host, List<Scored> stories) {
    return tables
        .scores(POOL, stories.stream().map(Scored::member).toList())
        .thenApply(
            hosts ->
                stories.stream()
                    .filter(story -> isOn(host, hosts.getOrDefault(story.member(), NO_HOST)))
                    .toList());
  }

  static boolean isOn(long host, long storysHost) {
    return storysHost == host || storysHost == NO_HOST;
  }

  private CompletableFuture<List<Scored>> read(Range range, int limit) {
    return tables.top(List.of(range), limit).thenApply(found -> found.get(0));
  }
}
