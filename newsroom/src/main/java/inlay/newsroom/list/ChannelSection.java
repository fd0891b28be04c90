package inlay.newsroom.list;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.StoryIndexes;
import inlay.newsroom.story.StoryTags;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A channel's latest stories, or those that its editors put in a section such as featured. */
public final class ChannelSection implements Source {
  private static final String LATEST = "latest";

  private final Layout layout;
  private final Catalogue catalogue;

  public ChannelSection(Layout layout, Catalogue catalogue) {
    this.layout = layout;
    this.catalogue = catalogue;
  }

  @Override
  public List<String> params() {
    return List.of("channel", "list");
  }

  @Override
  public Duration slot(Map<String, String> params) {
    return layout.slot();
  }

  @Override
  public CompletableFuture<Rendered> render(RenderRequest order, String mode) {
    String channel = order.params().getOrDefault("channel", "").strip();
    String asked = order.params().getOrDefault("list", "").strip().toLowerCase(Locale.ROOT);
    String list = asked.isEmpty() ? LATEST : asked;
    String pool = pool(channel, list);
    Phrases words = layout.look().words();
    String heading =
        words.say(
            channel.isEmpty() ? "section" : "section-channel",
            Map.of("list", words.name(list), "name", words.name(channel)));
    Map<String, String> values = Map.of("heading", heading, "channel", channel, "list", list);
    return catalogue
        .first(pool, layout.size())
        .thenApply(
            stories -> layout.look().list(values, stories, 1, List.of(StoryTags.table(pool))));
  }

  private static String pool(String channel, String list) {
    if (!list.equals(LATEST)) {
      return StoryIndexes.section(channel, list);
    }
    return channel.isEmpty() ? StoryIndexes.EDITED : StoryIndexes.latest("channel", channel);
  }
}
