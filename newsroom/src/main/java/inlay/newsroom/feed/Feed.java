package inlay.newsroom.feed;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.newsroom.list.Layout;
import inlay.newsroom.list.StoryList;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryIndexes;
import inlay.newsroom.story.StoryTags;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A topic's stories by recency and engagement. With no topic it is the whole site's feed, which
 * feed.js replaces with the reader's own.
 */
public record Feed(Layout layout) implements StoryList {
  public static final int MAX_ENTRIES = 500;

  @Override
  public List<String> params() {
    return List.of("topic");
  }

  @Override
  public CompletableFuture<Rendered> render(
      Catalogue catalogue, RenderRequest request, String mode) {
    String topic = request.param("topic");
    String index = topic.isEmpty() ? StoryIndexes.FEED : StoryIndexes.topicFeed(topic);
    return catalogue
        .first(index, layout.size())
        .thenApply(stories -> write(topic, stories, 1, List.of(StoryTags.table(index))));
  }

  Rendered write(String topic, List<Story> stories, int firstRank, List<String> tags) {
    Phrases words = layout.template().words();
    Map<String, String> name = Map.of("name", words.name(topic));
    Map<String, Object> values =
        Map.of(
            "heading", words.get(topic.isEmpty() ? "feed" : "feed-topic", name),
            "follow", words.get("follow", name),
            "topic", topic);
    return layout.template().list(values, stories, firstRank, tags);
  }
}
