package inlay.newsroom.feature;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.newsroom.feed.ReaderFeed.FeedPage;
import inlay.newsroom.feed.ReaderFeed.Query;
import inlay.newsroom.story.Story;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FeedTest extends OnBothStores {
  @BeforeEach
  void blocks() {
    configure("blocks: { feed: { source: feed, size: 6 } }");
  }

  @Test
  void engagementMakesAStoryCountAsNewer() {
    publish("old", "'topics':['golf']");
    clock.advance(ofMinutes(45));
    publish("new", "'categories':['golf']");
    publish("other", "'topics':['tennis'],'categories':['golf']");
    newsroom.writer().engage(Map.of("old", Map.of("like", 2L, "share", 1L)), Map.of()).join();
    assertThat(ids("feed", "topic", "golf")).containsExactly("new", "old");
    newsroom
        .writer()
        .engage(Map.of(), Map.of("old", Map.of("like", 1L), "gone", Map.of("like", 1L)))
        .join();
    assertThat(ids("feed", "topic", "golf")).containsExactly("old", "new");

    clock.advance(ofMinutes(-45));
    publish("old", "'topics':['golf'],'title':'Corrected'");
    clock.advance(ofMinutes(45));
    assertThat(ids("feed", "topic", "golf"))
        .as("an edit keeps the counters")
        .containsExactly("old", "new");

    configure("{newsroom: {feed: {weights: {like: 1}}}, blocks: {feed: {source: feed}}}");
    newsroom.rebuilder().ifNeeded().join();
    assertThat(ids("feed", "topic", "golf")).containsExactly("new", "old");
    assertThatThrownBy(() -> newsroom.writer().engage(Map.of(), Map.of("old", Map.of("lik", 1L))))
        .hasMessage("\"lik\" has no weight; the counters are [like, share]");
  }

  @Test
  void twoNodesLoseNoLike() {
    publish("a");
    Map<String, Map<String, Long>> like = Map.of("a", Map.of("like", 1L));
    CompletableFuture.allOf(
            IntStream.range(0, 80)
                .mapToObj(
                    i -> (i % 2 == 0 ? newsroom : otherNewsroom).writer().engage(Map.of(), like))
                .toArray(CompletableFuture[]::new))
        .join();
    assertThat(newsroom.catalogue().find(List.of("a")).join().get("a").engagement())
        .isEqualTo(Map.of("like", 80L));
  }

  @Test
  void aReadersFeedMergesWhatTheyFollowWithSomeDiscovery() {
    for (int i = 1; i <= 4; i++) {
      publish("golf" + i, "'topics':['golf'],'author':'" + (i == 4 ? "sam" : "kim") + "'");
      clock.advance(ofMinutes(1));
      publish("sam" + i, "'topics':['tennis'],'author':'sam'");
      clock.advance(ofMinutes(1));
      publish("else" + i, "'topics':['tennis']");
    }
    FeedPage first = ask(newsroom, Set.of("golf3"), "");
    assertThat(ids(first)).containsExactly("sam4", "golf4", "sam3", "sam2", "else4", "golf2");

    publish("golf5", "'topics':['golf']");
    takeDown("golf1");
    FeedPage second = ask(otherNewsroom, Set.of("golf3"), first.cursor());
    assertThat(ids(second)).containsExactly("sam1", "else3", "else2", "else1");
    assertThat(second.cursor()).isEmpty();
    assertThat(second.html()).contains("Story sam1");
  }

  @Test
  void aTakedownOnAnotherNodeLeavesAReadersFeedAtOnce() {
    publish("a", "'topics':['golf']");
    assertThat(ids(ask(otherNewsroom, Set.of(), ""))).containsExactly("a");
    takeDown("a");
    assertThat(ids(ask(otherNewsroom, Set.of(), ""))).isEmpty();
  }

  @Test
  void aFeedEndsAfter500EntriesAndRepeatsNone() {
    configure("blocks: { feed: { source: feed, size: 70 } }");
    List<Story> stories =
        IntStream.range(0, 700)
            .mapToObj(i -> story("s" + i, i % 4 == 0 ? "'topics':['other']" : "'topics':['golf']"))
            .toList();
    newsroom.writer().change(stories, List.of()).join();
    List<String> shown = new ArrayList<>();
    String cursor = "";
    do {
      FeedPage page = ask(newsroom, Set.of(), cursor);
      shown.addAll(ids(page));
      cursor = page.cursor();
    } while (!cursor.isEmpty());
    assertThat(shown).hasSize(500).doesNotHaveDuplicates();
  }

  @Test
  void aQueryIsBounded() {
    assertThatThrownBy(() -> ask(newsroom, Set.of(), "1,2")).hasMessageContaining("cursor must be");
    assertThatThrownBy(() -> new Query(Collections.nCopies(101, "t"), List.of(), Set.of(), ""))
        .hasMessageContaining("at most 100");
  }

  private FeedPage ask(Newsroom node, Set<String> seen, String cursor) {
    var query = new Query(List.of("Golf", "nothing"), List.of("sam"), seen, cursor);
    return readerFeed(node, query);
  }

  private static List<String> ids(FeedPage page) {
    return page.stories().stream().map(Story::id).toList();
  }
}
