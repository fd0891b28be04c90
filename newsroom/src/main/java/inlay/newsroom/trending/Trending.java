package inlay.newsroom.trending;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.blocks.store.Tables.Scored;
import inlay.newsroom.markup.BlockTemplate;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryTags;
import inlay.newsroom.view.Buckets;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A page of one region's trending stories, or of those that trend in the most regions. */
public final class Trending implements Source {
  private final BlockTemplate look;
  private final int size;
  private final String link;
  private final TrendingLists charts;
  private final Catalogue catalogue;

  /** In {@code link}, the region and page stand in braces; if it is empty, pages are not linked. */
  public Trending(
      BlockTemplate look, int size, String link, TrendingLists charts, Catalogue catalogue) {
    this.look = look;
    this.size = size;
    this.link = link;
    this.charts = charts;
    this.catalogue = catalogue;
  }

  @Override
  public List<String> params() {
    return List.of("region", "page");
  }

  /** The list across regions has a new slot whenever any region's period may end. */
  @Override
  public Duration slot(Map<String, String> params) {
    Duration period = charts.periods().get(region(params));
    if (period != null) {
      return period;
    }
    return Duration.ofMillis(
        charts.periods().values().stream()
            .map(each -> BigInteger.valueOf(each.toMillis()))
            .reduce(BigInteger::gcd)
            .orElseThrow()
            .longValue());
  }

  @Override
  public CompletableFuture<Rendered> render(RenderRequest order, String mode) {
    String region = region(order.params());
    int page = page(order.params());
    Collection<String> regions =
        region.equals(Buckets.SITE) ? charts.periods().keySet() : List.of(region);
    CompletableFuture<Map<String, Long>> points = completedFuture(new HashMap<>());
    for (String each : regions) {
      points = points.thenCombine(charts.list(catalogue, each, order.slotStart()), Trending::award);
    }
    return points
        .thenApply(Trending::bestFirst)
        .thenCompose(
            ids -> {
              // A story that leaves or joins an earlier page moves those on this one.
              List<String> tags =
                  Stream.concat(
                          regions.stream().map(TrendingLists::tag),
                          ids.stream().map(StoryTags::story))
                      .toList();
              return catalogue.shown(ids).thenApply(stories -> write(region, page, stories, tags));
            });
  }

  /** One more region outweighs any number of places, which only break ties. */
  private static Map<String, Long> award(Map<String, Long> points, List<String> list) {
    for (int place = 0; place < list.size(); place++) {
      points.merge(list.get(place), (1L << 32) - place, Long::sum);
    }
    return points;
  }

  private static List<String> bestFirst(Map<String, Long> points) {
    return points.entrySet().stream()
        .map(story -> new Scored(story.getKey(), story.getValue()))
        .sorted(Scored.BEST_FIRST)
        .limit(TrendingLists.LONGEST)
        .map(Scored::member)
        .toList();
  }

  private Rendered write(String region, int page, List<Story> all, List<String> tags) {
    Phrases words = look.words();
    int pages = Math.max(1, (all.size() + size - 1) / size);
    int from = Math.min(all.size(), (page - 1) * size);
    Map<String, Object> values =
        Map.of(
            "heading",
            words.say(
                region.equals(Buckets.SITE) ? "trending" : "trending-region",
                Map.of("name", words.name(region))),
            "region",
            region,
            "page",
            page,
            "pages",
            pages,
            "paged",
            pages > 1 && !link.isEmpty(),
            "position",
            words.say("page", Map.of("page", page, "pages", pages)),
            "previous",
            page > 1 ? link(region, Math.min(pages, page - 1)) : "",
            "next",
            page < pages ? link(region, page + 1) : "");
    return look.list(values, all.subList(from, Math.min(all.size(), from + size)), from + 1, tags);
  }

  private String link(String region, int page) {
    return Phrases.fill(link, Map.of("region", region, "page", page));
  }

  private static String region(Map<String, String> params) {
    String region = params.getOrDefault("region", "").strip().toLowerCase(Locale.ROOT);
    return region.isEmpty() ? Buckets.SITE : region;
  }

  private static int page(Map<String, String> params) {
    String page = params.getOrDefault("page", "").strip();
    if (!page.matches("([1-9][0-9]{0,2})?")) {
      throw new IllegalArgumentException("page must be a number from 1 to 999");
    }
    return page.isEmpty() ? 1 : Integer.parseInt(page);
  }
}
