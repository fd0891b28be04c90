package inlay.proxy.dictionary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import inlay.blocks.dictionary.DictionaryStore;
import inlay.blocks.page.Piece;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.page.Template;
import inlay.blocks.store.sqlite.PendingPurges;
import inlay.blocks.store.sqlite.SqliteTables;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.cache.MemoryTier;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeLog;
import inlay.proxy.testing.Databases;
import inlay.proxy.testing.TestClock;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which dictionary each review leaves on offer. Pages are fresh for half an hour. */
class DictionaryUpdaterTest {

  private static final String THEME = markup("theme", 40);
  private static final String OTHER_THEME = markup("another theme", 40);
  private static final String HEADLINE = "<h3>Mayor charged with taking bribes</h3>";

  private final TestClock clock = new TestClock();
  @RegisterExtension final Databases databases = new Databases();
  private PurgeLog purges;
  private Node node;

  private final class Node {
    final PageCache cache =
        new PageCache(
            new MemoryTier(new MemoryBudget(64 << 20)), Optional.empty(), purges, clock, "");
    final DictionaryStore store =
        new DictionaryStore(new SqliteTables(databases.named("site"), clock), purges, clock);
    final DictionaryUpdater updater = new DictionaryUpdater(store, Runnable::run);

    void fetch(String target, String html) {
      var url = new Url("https", "news.example", target);
      long now = clock.millis();
      cache.commit(
          cache.ticket(
              new CacheKey(url, Device.ANY, Headers.NONE, List.of()),
              RequestHead.get(url, new DefaultHttpHeaders())),
          new StoredResponse(
              200,
              Headers.of("Content-Type", "text/html"),
              Variant.ONLY,
              Template.of(Piece.deflate(html.getBytes(UTF_8))),
              new Freshness(now, now, now + Duration.ofMinutes(30).toMillis(), 0, 0, true),
              List.of()));
    }

    void fetchStory(int number, String theme) {
      fetch("/" + number, theme + "<main class=the-story-itself>" + markup("story " + number, 2));
    }

    void fetchStories(int count, String theme) {
      for (int i = 0; i < count; i++) {
        fetchStory(i, theme);
      }
    }

    /** Gives the text that is on offer afterwards. */
    String review() {
      updater.review(store.refresh().join(), cache, clock.millis()).join();
      SiteDictionary offered = store.known().onOffer(clock.millis());
      return offered == null ? "" : new String(offered.text(), UTF_8);
    }
  }

  private static String markup(String seed, int links) {
    return new Random(seed.hashCode())
        .longs(links)
        .mapToObj("<a href=/%1$x>%1$o</a>"::formatted)
        .collect(Collectors.joining());
  }

  @BeforeEach
  void open() {
    purges =
        new PurgeLog(databases.journal("site"), new PendingPurges(databases.named("site")), clock);
    purges.start(Duration.ofMinutes(1));
    node = new Node();
  }

  @AfterEach
  void close() {
    purges.close();
  }

  @Test
  void aSiteThatFetchesAPageAMinuteGetsOneWithoutTextThatHasGone() {
    for (int i = 0; i < 110; i++) {
      clock.advance(Duration.ofMinutes(1));
      node.fetchStory(i, (i < 70 ? HEADLINE : "") + THEME);
    }

    assertThat(node.review()).contains(THEME).doesNotContain("Mayor");
  }

  @Test
  void aQuietSiteOffersOneAgainAfterATakedown() {
    node.fetchStories(110, HEADLINE + THEME);
    assertThat(node.review()).contains(HEADLINE);

    purges.submit(Purge.EVERYTHING).join();
    clock.advance(Duration.ofMinutes(1));
    node.fetchStories(15, THEME);
    assertThat(node.review()).as("more pages may soon come").isEmpty();

    clock.advance(Duration.ofMinutes(10));
    assertThat(node.review()).contains(THEME).doesNotContain("Mayor");
  }

  @Test
  void pagesOfAFormerThemeDoNotShapeTheNextDictionary() {
    String footer = markup("footer", 8);
    node.fetchStories(110, THEME + footer);
    assertThat(node.review()).contains(THEME);

    clock.advance(Duration.ofHours(1));
    node.fetchStories(15, OTHER_THEME + footer);
    assertThat(node.review()).isEmpty();

    node.fetchStories(110, OTHER_THEME + footer);
    assertThat(node.review()).contains(OTHER_THEME);
  }

  @Test
  void nodesWithDifferentPagesDoNotReplaceEachOthersDictionary() {
    var other = new Node();
    for (int i = 0; i < 4; i++) {
      node.fetchStories(110, THEME);
      other.fetchStories(110, OTHER_THEME);
      assertThat(node.review()).contains(THEME);
      clock.advance(Duration.ofMinutes(3));
      assertThat(other.review()).contains(THEME);
      clock.advance(Duration.ofMinutes(3));
    }

    clock.advance(Duration.ofMinutes(5));
    assertThat(other.review()).as("once the first has stopped").contains(OTHER_THEME);
  }

  @Test
  void aThemeThatChangesOrGrowsWithNoPurgeReplacesItAtTheNextComparison() {
    node.fetchStories(110, THEME);
    assertThat(node.review()).contains(THEME);

    for (String theme : List.of(OTHER_THEME, OTHER_THEME + markup("menu", 50))) {
      node.fetchStories(110, theme);
      clock.advance(Duration.ofMinutes(5));
      assertThat(node.review()).contains(theme).doesNotContain(markup("theme", 1));
    }
  }

  @Test
  void manyQueriesOfOnePageDoNotHideTheStories() {
    node.fetchStories(110, THEME);
    for (int i = 0; i < 2_000; i++) {
      node.fetch("/?click=" + i, "<title>Home</title>");
    }

    assertThat(node.review()).contains(THEME);
  }

  @Test
  void pagesThatShareNothingAreNotReadAgainUntilTheyChange() {
    for (int i = 0; i < 110; i++) {
      node.fetch("/" + i, markup("story " + i, 100));
    }
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long start = threads.getCurrentThreadAllocatedBytes();
    assertThat(node.review()).isEmpty();
    long afterFirst = threads.getCurrentThreadAllocatedBytes();
    assertThat(node.review()).isEmpty();

    assertThat(threads.getCurrentThreadAllocatedBytes() - afterFirst)
        .isLessThan((afterFirst - start) / 10);
    node.fetchStories(110, THEME);
    assertThat(node.review()).contains(THEME);
  }
}
