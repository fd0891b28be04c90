package inlay.newsroom.list;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryIndexes;
import inlay.newsroom.story.StoryTags;
import inlay.newsroom.view.Buckets;
import inlay.newsroom.view.Ranking;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The most read stories, over a window that follows the newsroom's day. */
public record Popular(Layout layout, NewsDay day, Ranking ranking) implements StoryList {
  private enum Window {
    OVERNIGHT("overnight", "24h"),
    HOUR("day", "1h"),
    THREE_HOURS("day", "3h"),
    TODAY("day", "today");

    final String mode;
    final String span;

    Window(String mode, String span) {
      this.mode = mode;
      this.span = span;
    }

    String key() {
      return mode + ":" + span;
    }
  }

  @Override
  public CompletableFuture<String> mode(Catalogue catalogue, RenderRequest request) {
    Instant now = request.slotStart();
    if (now.isBefore(ZonedDateTime.of(date(now), day.starts(), day.zone()).toInstant())) {
      return completedFuture(Window.OVERNIGHT.key());
    }
    return catalogue
        .countBetween(List.of(midnight(now), now.minus(day.settle()).plusMillis(1)))
        .thenCompose(
            settled -> settled.get(0) == 0 ? completedFuture(Window.OVERNIGHT) : daytimeWindow(now))
        .thenApply(Window::key);
  }

  @Override
  public CompletableFuture<Rendered> render(
      Catalogue catalogue, RenderRequest request, String mode) {
    Window window =
        Arrays.stream(Window.values()).filter(it -> it.key().equals(mode)).findAny().orElseThrow();
    List<String> buckets = buckets(window, request.slotStart());
    return catalogue
        .first(depth -> ranking.top(buckets, depth), layout.size())
        .thenCompose(
            read ->
                read.size() == layout.size()
                    ? completedFuture(read)
                    : catalogue
                        .first(StoryIndexes.PUBLISHED, layout.size())
                        .thenApply(newest -> filled(read, newest)))
        .thenApply(stories -> write(window, stories));
  }

  private CompletableFuture<Window> daytimeWindow(Instant now) {
    // Until 03:00, "today" is shorter than three hours, so it would not widen the window.
    boolean dayIsWider = midnight(now).isBefore(now.minus(Duration.ofHours(3)));
    return ranking
        .total(buckets(Window.HOUR, now))
        .thenCombine(
            ranking.total(buckets(Window.THREE_HOURS, now)),
            (hour, threeHours) -> {
              if (hour >= day.minViews()) {
                return Window.HOUR;
              }
              return threeHours >= day.minViews() || !dayIsWider
                  ? Window.THREE_HOURS
                  : Window.TODAY;
            });
  }

  private List<String> buckets(Window window, Instant now) {
    return switch (window) {
      case OVERNIGHT -> lastHours(24, now);
      case HOUR -> lastHours(1, now);
      case THREE_HOURS -> lastHours(3, now);
      case TODAY -> List.of(Buckets.day(date(now)));
    };
  }

  private static List<String> lastHours(int hours, Instant now) {
    return Buckets.covering(Buckets.SITE, now.minus(Duration.ofHours(hours)), now);
  }

  private List<Story> filled(List<Story> read, List<Story> newest) {
    List<String> ids = read.stream().map(Story::id).toList();
    return Stream.concat(read.stream(), newest.stream().filter(story -> !ids.contains(story.id())))
        .limit(layout.size())
        .toList();
  }

  /**
   * Tagged so that any new story purges the list: it may fill a free place, or be a much-read story
   * that is published again.
   */
  private Rendered write(Window window, List<Story> stories) {
    String heading = layout.template().words().get("popular-" + window.span);
    Map<String, String> values =
        Map.of("heading", heading, "mode", window.mode, "window", window.span);
    return layout
        .template()
        .list(values, stories, 1, List.of(StoryTags.table(StoryIndexes.PUBLISHED)));
  }

  private LocalDate date(Instant now) {
    return LocalDate.ofInstant(now, day.zone());
  }

  private Instant midnight(Instant now) {
    return date(now).atStartOfDay(day.zone()).toInstant();
  }
}
