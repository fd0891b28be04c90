package inlay.newsroom.feature;

import static inlay.proxy.testing.RawOrigin.page;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TrendingTest extends OnBothStores {
  @BeforeEach
  void regions() {
    configure(
        """
        newsroom: { regions: { us: 90m, NO: 4h, gb: 4h }, words: { name-no: Norway } }
        blocks: { trending: { source: trending, size: 2, link: "/trending/{region}/{page}/" } }
        """);
    List.of("a", "b", "c", "d", "e").forEach(this::publish);
  }

  @Test
  void eachRegionHasItsOwnListAndPeriod() {
    read("a", 3, "US");
    read("b", 2, "us");
    read("c", 9, "no");
    read("d", 50, "fr");
    assertThat(ids("trending", "region", "us")).containsExactly("a", "b");
    assertThat(ids("trending", "region", "NO")).containsExactly("c");
    assertThat(heading("trending", "region", "no")).isEqualTo("Trending in Norway");
    assertThat(List.of("us", "no", "all"))
        .map(region -> source(newsroom, "trending").slot(Map.of("region", region)))
        .containsExactly(ofMinutes(90), ofHours(4), ofMinutes(30));
  }

  @Test
  void theNextListIsRankedInTheLastFifthOfThePeriod() {
    read("a", 3, "us");
    read("b", 2, "us");
    newsroom.trending().refresh().join();
    clock.advance(ofMinutes(71));
    newsroom.trending().refresh().join();
    read("c", 9, "us");
    clock.advance(ofMinutes(1));
    newsroom.trending().refresh().join();
    read("d", 20, "us");
    otherNewsroom.trending().refresh().join();
    assertThat(ids("trending", "region", "us")).containsExactly("a", "b");
    clock.advance(ofMinutes(18));
    assertThat(ids("trending", "region", "us")).containsExactly("c", "a");
  }

  @Test
  void aNewSiteDoesNotWaitAPeriodForItsFirstList() {
    List<String> tags = render("trending", "region", "no").subject().tags();
    purged.clear();
    read("a", 1, "no");
    newsroom.trending().refresh().join();
    assertThat(purged).containsAnyElementsOf(tags);
    assertThat(ids("trending", "region", "no")).containsExactly("a");
  }

  @Test
  void aPushedListIsPagedAndCanBeWithdrawn() {
    read("a", 1, "us");
    newsroom.trending().push("us", List.of("e", "unknown", "d", "c", "c", "b", "a")).join();
    assertThat(ids("trending", "region", "us", "page", "2")).containsExactly("c", "b");
    var second = page("trending", "region", "us", "page", "2");
    assertThat(second.select("ol").attr("start")).isEqualTo("3");
    assertThat(second.select("nav").text()).isEqualTo("Previous Page 2 of 3 Next");
    assertThat(second.select("nav a").eachAttr("href"))
        .containsExactly("/trending/us/1/", "/trending/us/3/");
    assertThat(ids("trending", "region", "us", "page", "4")).isEmpty();
    takeDown("e");
    assertThat(ids("trending", "region", "us", "page", "2")).containsExactly("b", "a");

    newsroom.trending().withdraw("us").join();
    assertThat(ids("trending", "region", "us")).containsExactly("a");
  }

  @Test
  void acrossRegionsTheNumberOfRegionsComesFirst() {
    newsroom.trending().push("us", List.of("a", "c", "b", "e")).join();
    newsroom.trending().push("no", List.of("c", "b", "e")).join();
    read("d", 100, "gb");
    read("e", 1, "gb");
    assertThat(ids("trending")).containsExactly("e", "c");
    assertThat(ids("trending", "region", "all", "page", "2")).containsExactly("b", "d");
  }

  @Test
  void anUnknownRegionOrPageIsRefused() {
    assertThatThrownBy(() -> render("trending", "region", "fr"))
        .hasMessageContaining("not in newsroom.regions");
    assertThatThrownBy(() -> newsroom.trending().push("fr", List.of()))
        .hasMessageContaining("[us, no, gb]");
    assertThatThrownBy(() -> render("trending", "page", "0")).hasMessageContaining("page must be");
  }
}
