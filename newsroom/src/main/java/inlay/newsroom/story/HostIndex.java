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
 * so a site pays one entry for each story, not a second copy of every index.
 *
 * @param maxDepth the most members that a read takes from one range
 */
record HostIndex(Tables tables, int maxDepth) {
  static final String KEY = "pool:host";

  /** The number of stories whose URL is a bare path. They are on every host. */
  static final long NO_HOST = 0;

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
    return read(new Range(KEY, NO_HOST + 1, highest), 1)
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
    return read(new Range(KEY, host, host), 1).thenApply(found -> !found.isEmpty());
  }

  /** The first members of a range that are on a host. */
  CompletableFuture<List<Scored>> top(long host, Range range, int limit) {
    int depth = Math.min(maxDepth, 4 * limit);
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

  /**
   * For when other hosts' stories lead the range: starts from this host's stories, if they are few.
   */
  private CompletableFuture<List<Scored>> search(long host, Range range) {
    List<Range> own = List.of(new Range(KEY, host, host), new Range(KEY, NO_HOST, NO_HOST));
    return tables
        .count(own)
        .thenCompose(
            sizes ->
                sizes.get(0) + sizes.get(1) > maxDepth
                    ? read(range, maxDepth).thenCompose(head -> retain(host, head))
                    : tables.top(own, maxDepth).thenCompose(found -> lookUp(found, range)));
  }

  private CompletableFuture<List<Scored>> lookUp(List<List<Scored>> stories, Range range) {
    return tables
        .scores(range.set(), stories.stream().flatMap(List::stream).map(Scored::member).toList())
        .thenApply(
            scores ->
                Scored.bestFirst(scores)
                    .filter(story -> story.score() >= range.min() && story.score() <= range.max())
                    .toList());
  }

  private CompletableFuture<List<Scored>> retain(long host, List<Scored> stories) {
    return tables
        .scores(KEY, stories.stream().map(Scored::member).toList())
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
