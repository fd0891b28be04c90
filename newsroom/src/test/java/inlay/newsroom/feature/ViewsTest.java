package inlay.newsroom.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.blocks.store.SeenViews;
import inlay.blocks.store.Tables;
import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import inlay.newsroom.story.Story;
import inlay.newsroom.view.ViewCounter;
import inlay.newsroom.view.Visits;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ViewsTest extends OnBothStores {
  private static final String READER = "203.0.113.7";

  @BeforeEach
  void aStory() {
    configure("blocks: { popular: { source: popular } }");
    publish("a");
  }

  @Test
  void anAddressCountsOncePerStoryAndSlotAcrossNodes() {
    publish("b");
    var elsewhere = new Visits();
    visit(READER, "/a/");
    visit(READER, "/a/?page=2");
    visit(READER, "/b/");
    elsewhere.add(clock.millis(), READER, "news.test", "/a/", BROWSER, "");
    elsewhere.add(clock.millis(), "203.0.113.8", "news.test", "/a/", BROWSER, "");
    CompletableFuture.allOf(counter.flush(), counter(elsewhere, tables).flush()).join();
    assertThat(List.of(views("a"), views("b"))).containsExactly(2L, 1L);

    clock.advance(Duration.ofMinutes(10));
    visit(READER, "/a/");
    assertThat(views("a")).isEqualTo(3);
  }

  @Test
  void programsAreNotReaders() {
    for (String agent :
        List.of(
            "",
            "curl/8.5.0",
            "python-requests/2.32",
            "Go-http-client/2.0",
            "facebookexternalhit/1.1",
            "Mozilla/5.0 (compatible; Googlebot/2.1)",
            "Mozilla/5.0 (compatible; GPTBot/1.2)",
            "Mozilla/5.0 (X11; Linux x86_64) HeadlessChrome/130.0",
            "WhatsApp/2.23",
            "Slackbot-LinkExpanding 1.0")) {
      visits.add(clock.millis(), READER, "news.test", "/a/", agent, "");
    }
    assertThat(views("a")).isZero();
    visits.add(
        clock.millis(),
        READER,
        "news.test",
        "/a/",
        "Mozilla/5.0 (Linux; Android 13; CUBOT X70) Chrome/130.0",
        "");
    assertThat(views("a")).isOne();
  }

  @Test
  void aStoryIsFoundHoweverItsUrlIsWritten() {
    publish("accent", "'url':'HTTPS://News.Test:8443/café/#top'");
    publish("plain", "'url':'http://news.test/?p=12'");
    publish("twin", "'url':'http://sport.test/a/'");
    visit("10.0.0.1", "/caf%C3%A9/");
    visit("10.0.0.2", "/caf%c3%a9/?x=1");
    visit("10.0.0.1", "/?p=12");
    visit("10.0.0.2", "/?p=123");
    visit("10.0.0.3", "/");
    visits.add(clock.millis(), READER, "sport.test:6081", "/a/", BROWSER, "");
    assertThat(List.of(views("accent"), views("plain"), views("twin"), views("a")))
        .containsExactly(2L, 1L, 1L, 0L);
  }

  @Test
  void aMovedStoryIsReadAtItsNewUrlOnly() {
    publish("a", "'url':'/moved/'");
    visit("10.0.0.1", "/a/");
    visit("10.0.0.2", "/moved/");
    assertThat(views("a")).isOne();
  }

  @Test
  void aFlushCountsOnceWhicheverRequestOrResponseIsLost() {
    List<ViewCounter> unlucky = new ArrayList<>();
    for (Loss loss : Loss.values()) {
      unlucky.add(counter(visits, losing(Tables.class, tables, "apply", loss)));
      // A call to the filter in memory has no response to lose.
      if (store == Store.REDIS || loss == Loss.REQUEST) {
        unlucky.add(counter(visits, losing(SeenViews.class, seenViews(), "addAll", loss), tables));
      }
    }
    long expected = 0;
    for (ViewCounter node : unlucky) {
      visit("10.0.0." + expected, "/a/");
      visit("10.0.0." + expected, "/a/?again");
      assertThatThrownBy(node.flush()::join).hasRootCauseMessage("connection lost");
      node.flush().join();
      assertThat(views("a")).isEqualTo(++expected);
      assertThat(node.counted()).isOne();
    }
  }

  @Test
  void aFullFilterRecognisesItsViewsAndReportsOthersAsNew() {
    SeenViews seen = seenViews();
    var random = new Random(1);
    long[] early = random.longs(10).toArray();
    assertThat(seen.addAll(7, 0, early).join().cardinality()).isEqualTo(10);
    if (store == Store.REDIS) {
      redis.cli("SET", "daily:{daily:newsroom}:tmp:seen:7:size", "" + SeenViews.MAX_VIEWS);
    } else {
      long[] many = random.longs(SeenViews.MAX_VIEWS + 1000).toArray();
      assertThat(seen.addAll(7, 1, many).join().cardinality()).isGreaterThan(many.length - 300);
    }
    long[] late = random.longs(10).toArray();
    assertThat(seen.addAll(7, 2, late).join().cardinality()).isEqualTo(10);
    assertThat(seen.addAll(7, 3, late).join().cardinality()).isEqualTo(10);
    assertThat(seen.addAll(7, 4, early).join().cardinality()).isZero();
  }

  @Test
  void aFullQueueDropsVisitsAndCountsThem() {
    for (int i = 0; i < 100_007; i++) {
      visit("r" + i, "/a/");
    }
    // The Bloom filter may take one or two of so many for repeats.
    assertThat(views("a")).isBetween(99_997L, 100_000L);
    assertThat(visits.dropped()).isEqualTo(7);
    visit(READER, "/a/");
    counter.flush().join();
    assertThat(visits.dropped()).isEqualTo(7);
  }

  @Test
  void longUrlsFillTheQueueSoonerAndReloadsNotAtAll() {
    for (int i = 0; i < 150_000; i++) {
      visit(READER, "/a/");
    }
    assertThat(visits.dropped()).isZero();
    for (int i = 0; i < 25_000; i++) {
      visit(READER, "/" + i + "x".repeat(1024));
    }
    assertThat(visits.dropped()).isPositive();
  }

  @Test
  void nodesThatFlushAtOnceCountEachReaderOnce() {
    List<Visits> nodes = List.of(visits, new Visits(), new Visits());
    List<ViewCounter> counters = nodes.stream().map(node -> counter(node, tables)).toList();
    var random = new Random(1);
    Set<Integer> readers = new HashSet<>();
    for (int round = 0; round < 10; round++) {
      for (int i = 0; i < 90; i++) {
        int reader = random.nextInt(300);
        readers.add(reader);
        nodes.get(i % 3).add(clock.millis(), "r" + reader, "news.test", "/a/", BROWSER, "");
      }
      counters.stream().map(ViewCounter::flush).toList().forEach(CompletableFuture::join);
    }
    assertThat(views("a")).isEqualTo(readers.size());
  }

  @Test
  void visitsOfSeveralThreadsAreAllCounted() {
    IntStream.range(0, 4)
        .mapToObj(
            i ->
                CompletableFuture.runAsync(
                    () -> visit("r" + i, "/a/"), task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(views("a")).isEqualTo(4);
  }

  @Test
  void aResponseLostAsTheSlotEndsLosesNoView() {
    ViewCounter unlucky = counter(visits, losing(Tables.class, tables, "apply", Loss.RESPONSE));
    visit(READER, "/a/");
    counter.flush().join();
    visit(READER, "/a/?again");
    visit("203.0.113.8", "/a/");
    assertThatThrownBy(unlucky.flush()::join).hasRootCauseMessage("connection lost");
    clock.advance(Duration.ofSeconds(11 * 60 - 1));
    unlucky.flush().join();
    assertThat(views("a")).isEqualTo(2);
  }

  @Test
  void aReaderOfTheWholeArchiveLeavesLittleInSlotsAndHoursThatHaveEnded() {
    List<Story> archive = IntStream.range(0, 2100).mapToObj(n -> story("s" + n)).toList();
    newsroom.writer().change(archive, List.of()).join();
    Range slot = Range.all("views:all:slot:" + clock.millis() / 600_000);
    Range hour = Range.all("views:all:hour:" + clock.millis() / 3_600_000);
    archive.forEach(story -> visit(READER, "/" + story.id() + "/"));
    read("a", 2);
    assertThat(tables.count(List.of(slot, hour)).join()).allMatch(size -> size > 2090);

    clock.advance(Duration.ofMinutes(10));
    counter.flush().join();
    assertThat(tables.count(List.of(slot)).join()).containsExactly(2000L);
    assertThat(tables.count(List.of(hour)).join()).allMatch(size -> size > 2090);
    clock.advance(Duration.ofMinutes(50));
    counter.flush().join();
    assertThat(tables.count(List.of(hour)).join()).containsExactly(2000L);
    assertThat(tables.top(List.of(slot, hour), 1).join()).containsOnly(List.of(new Scored("a", 2)));
  }

  @Test
  void noAddressIsStoredAndAllViewsExpire() throws IOException {
    visit(READER, "/a/");
    assertThat(views("a")).isOne();
    String slot = "views:all:slot:" + clock.millis() / 600_000;
    if (store == Store.REDIS) {
      redis.cli("CONFIG", "SET", "rdbcompression", "no");
      String dump =
          "local all = '' for _, k in ipairs(redis.call('KEYS', '*')) do all = all .. k .. redis.call('DUMP', k) end return all";
      assertThat(redis.cli("EVAL", dump, "0")).contains(slot, "news.test").doesNotContain(READER);
      assertThat(redis.cli("KEYS", "*").lines().filter(key -> key.matches(".*:(views|tmp):.*")))
          .hasSize(10)
          .allSatisfy(
              key ->
                  assertThat(Long.parseLong(redis.cli("TTL", key)))
                      .isBetween(1L, key.contains(":day:") ? 604_800L : 172_800L));
    } else {
      assertThat(Files.readString(directory.resolve("state.db-wal"), StandardCharsets.ISO_8859_1))
          .contains(slot)
          .doesNotContain(READER, "readers");
      clock.advance(Duration.ofDays(2));
      assertThat(tables.scores(slot, List.of("a")).join()).isEmpty();
    }
  }

  private void visit(String address, String target) {
    visits.add(clock.millis(), address, "news.test", target, BROWSER, "");
  }

  private long views(String id) {
    counter.flush().join();
    LocalDate today = LocalDate.ofInstant(clock.instant(), ZoneOffset.UTC);
    return newsroom.ranking().byDay(id, today).join().getOrDefault(today, 0L);
  }

  private enum Loss {
    REQUEST,
    RESPONSE
  }

  /** Makes the first call of a method fail, before or after it took effect. */
  private static <T> T losing(Class<T> type, T real, String name, Loss loss) {
    var calls = new AtomicInteger();
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (!method.getName().equals(name) || calls.incrementAndGet() > 1) {
            return method.invoke(real, arguments);
          }
          if (loss == Loss.RESPONSE) {
            ((CompletableFuture<?>) method.invoke(real, arguments)).join();
          }
          return CompletableFuture.failedFuture(new IOException("connection lost"));
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
