package inlay.newsroom.feed;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.newsroom.list.Layout;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryIndexes;
import inlay.newsroom.story.StoryTags;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A topic's stories by recency and engagement. With no topic it is the whole site's, and is the
 * neutral placeholder that the script replaces with the reader's own feed.
 */
public final class Feed implements Source {
  public static final int MOST_ENTRIES = 500;

  private final Layout layout;
  private final Catalogue catalogue;

  public Feed(Layout layout, Catalogue catalogue) {
    this.layout = layout;
    this.catalogue = catalogue;
  }

  @Override
  public List<String> params() {
    return List.of("topic");
  }

  @Override
  public Duration slot(Map<String, String> params) {
    return layout.slot();
  }

  @Override
  public CompletableFuture<Rendered> render(RenderRequest order, String mode) {
    String topic = order.params().getOrDefault("topic", "").strip();
    String pool = topic.isEmpty() ? StoryIndexes.FEED : StoryIndexes.topicFeed(topic);
    return catalogue
        .first(pool, layout.size())
        .thenApply(stories -> write(topic, stories, 1, List.of(StoryTags.table(pool))));
  }

  CompletableFuture<Catalogue> stories(String site) {
    return layout.scope().select(catalogue, site);
  }

  int size() {
    return layout.size();
  }

  Rendered write(String topic, List<Story> stories, int firstRank, List<String> tags) {
    Phrases words = layout.look().words();
    Map<String, String> name = Map.of("name", words.name(topic));
    Map<String, Object> values =
        Map.of(
            "heading", words.say(topic.isEmpty() ? "feed" : "feed-topic", name),
            "follow", words.say("follow", name),
            "topic", topic);
    return layout.look().list(values, stories, firstRank, tags);
  }
}
