package inlay.newsroom.feature;

import static inlay.proxy.testing.RawOrigin.page;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.blocks.store.Changes;
import inlay.newsroom.feed.ReaderFeed.Query;
import inlay.newsroom.story.Story;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SeveralHostsTest extends OnBothStores {
  private static final List<String> LISTS =
      List.of("latest", "popular", "trending", "section", "feed");

  @BeforeEach
  void blocks() {
    configure(
        """
        newsroom: { regions: { gb: 1h } }
        blocks:
          latest: { source: latest }
          popular: { source: popular }
          trending: { source: trending }
          section: { source: section }
          calendar: { source: calendar }
          feed: { source: feed }
          network: { source: latest, host: all }
          sport: { source: latest, host: Sport.Test }
        """);
  }

  @Test
  void everyListShowsThePagesHostThoughAnotherFillsTheHeadOfEachIndex() {
    publishOn("sport.test", "match");
    clock.advance(ofDays(1));
    List<Story> news = IntStream.range(0, 150).mapToObj(i -> story("n" + i)).toList();
    newsroom.writer().change(news, List.of()).join();
    news.forEach(story -> read(story.id(), 2, "gb"));
    read("match", 1, "gb");
    newsroom.trending().refresh().join();
    clock.advance(ofMinutes(10));

    for (String list : LISTS) {
      assertThat(ids(list)).as(list).hasSize(10).doesNotContain("match");
    }
    assertThat(page("calendar").select("a").eachAttr("href")).containsExactly("/2026/03/05/");
    assertThat(ownFeed()).hasSize(10).doesNotContain("match");

    site = "http://www.sport.test:8080";
    for (String list : LISTS) {
      assertThat(ids(list)).as(list).containsExactly("match");
    }
    assertThat(ids("latest", "day", "today")).isEmpty();
    assertThat(page("calendar").select("a").eachAttr("href")).containsExactly("/2026/03/04/");
    assertThat(ownFeed()).containsExactly("match");

    newsroom.trending().push("gb", List.of("n1", "match")).join();
    assertThat(ids("trending", "region", "gb")).containsExactly("match");
  }

  @Test
  void aBlockCanNameAHostOrAllAndABarePathIsOnEveryHost() {
    publish("vote");
    publishOn("sport.test", "match");
    publish("about", "'url':'/about/'");
    assertThat(ids("latest")).containsExactly("vote", "about");
    assertThat(ids("sport")).containsExactly("match", "about");
    assertThat(ids("network")).containsExactly("vote", "match", "about");
    assertThatThrownBy(() -> configure("blocks: { a: { source: feed, host: 'https://a.test/' } }"))
        .hasMessageContaining("all, or a host such as news.example");
  }

  @Test
  void anotherNameShowsTheOnlyHostsStoriesUntilItHasItsOwn() {
    publish("vote", "'tags':['x']");
    publishOn("www.news.test", "poll");
    site = "http://localhost:6081";
    assertThat(ids("latest")).containsExactly("vote", "poll");

    List<String> tags = render("latest", "tag", "x").subject().tags();
    purged.clear();
    publishOn("localhost", "draft");
    assertThat(purged).containsAnyElementsOf(tags);
    assertThat(ids("latest")).containsExactly("draft");
    site = "https://new.test";
    assertThat(ids("latest")).isEmpty();
  }

  @Test
  void aStoryThatMovesToAHostPurgesItsLists() {
    publish("vote");
    publishOn("sport.test", "match");
    List<String> tags = render("latest").subject().tags();
    purged.clear();
    publish("match");
    assertThat(purged).containsAnyElementsOf(tags);
  }

  @Test
  void storiesStoredWithoutTheHostIndexAreListedAndThenIndexed() {
    publish("vote");
    publishOn("sport.test", "match");
    tables.apply(new Changes().drop("pool:host", "vote").drop("pool:host", "match")).join();
    assertThat(ids("latest")).contains("vote");
    assertThat(newsroom.rebuilder().ifNeeded().join()).isTrue();
    assertThat(ids("latest")).containsExactly("vote");
  }

  private void publishOn(String host, String id) {
    publish(id, "'url':'https://" + host + "/" + id + "/'");
  }

  private List<String> ownFeed() {
    var query = new Query(List.of("golf"), List.of(), Set.of(), "");
    return readerFeed(newsroom, query).stories().stream().map(Story::id).toList();
  }
}
