package inlay.newsroom.list;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.StoryIndexes;
import inlay.newsroom.story.StoryTags;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A channel's latest stories, or those that its editors put in a section such as featured. */
public record ChannelSection(Layout layout) implements StoryList {
  private static final String LATEST = "latest";

  @Override
  public List<String> params() {
    return List.of("channel", "list");
  }

  @Override
  public CompletableFuture<Rendered> render(
      Catalogue catalogue, RenderRequest request, String mode) {
    String channel = request.param("channel");
    String asked = request.param("list").toLowerCase(Locale.ROOT);
    String list = asked.isEmpty() ? LATEST : asked;
    String index = index(channel, list);
    Phrases words = layout.template().words();
    String heading =
        words.get(
            channel.isEmpty() ? "section" : "section-channel",
            Map.of("list", words.name(list), "name", words.name(channel)));
    Map<String, String> values = Map.of("heading", heading, "channel", channel, "list", list);
    return catalogue
        .first(index, layout.size())
        .thenApply(
            stories -> layout.template().list(values, stories, 1, List.of(StoryTags.table(index))));
  }

  private static String index(String channel, String list) {
    if (!list.equals(LATEST)) {
      return StoryIndexes.section(channel, list);
    }
    return channel.isEmpty() ? StoryIndexes.EDITED : StoryIndexes.latest("channel", channel);
  }
}
