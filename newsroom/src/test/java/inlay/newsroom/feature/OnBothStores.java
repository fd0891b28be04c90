package inlay.newsroom.feature;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.blocks.store.SeenViews;
import inlay.blocks.store.Tables;
import inlay.blocks.store.replica.Replica;
import inlay.blocks.store.sqlite.SqliteTables;
import inlay.blocks.store.sqlite.StateDatabase;
import inlay.newsroom.feed.Feed;
import inlay.newsroom.feed.ReaderFeed;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryJson;
import inlay.newsroom.view.MemorySeenViews;
import inlay.newsroom.view.ViewCounter;
import inlay.newsroom.view.Visits;
import inlay.proxy.config.Section;
import inlay.proxy.config.YamlFile;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.redis.RedisSeenViews;
import inlay.proxy.redis.RedisTables;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.TestClock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Stream;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Two newsrooms on one store. Tests write through the first, and each block is read from both. */
@ParameterizedClass
@EnumSource(OnBothStores.Store.class)
abstract class OnBothStores {
  static final String BROWSER =
      "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0";

  static RedisServer redis;
  private static RedisLink link;

  enum Store {
    EMBEDDED,
    REDIS
  }

  @Parameter Store store;
  @TempDir Path directory;

  final TestClock clock = new TestClock();
  final Set<String> purged = ConcurrentHashMap.newKeySet();
  final Visits visits = new Visits();
  String site = "https://news.test";
  private StateDatabase database;
  Tables tables;
  Newsroom newsroom;
  Newsroom otherNewsroom;
  ViewCounter counter;
  private final SeenViews seenInMemory = new MemorySeenViews();
  private int readers;

  @BeforeAll
  static void startRedis() {
    redis = RedisServer.start();
    link = RedisLink.open(redis.url(), "daily", null);
    link.ping().join();
  }

  @AfterAll
  static void stopRedis() {
    link.close();
    redis.close();
  }

  @BeforeEach
  void openTables() throws IOException {
    if (store == Store.REDIS) {
      redis.flush();
      tables = new RedisTables(link, ForkJoinPool.commonPool());
    } else {
      database = new StateDatabase(directory, ForkJoinPool.commonPool());
      tables = new SqliteTables(database, clock);
    }
  }

  @AfterEach
  void closeTables() throws IOException {
    if (database != null) {
      database.close();
    }
  }

  void configure(String yaml) {
    Section file;
    try {
      file =
          YamlFile.read(
              Files.writeString(directory.resolve("inlay.yaml"), yaml), Map.of(), Map.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    NewsroomSettings settings = NewsroomSettings.read(file);
    List<NewsroomBlock> blocks = new ArrayList<>();
    for (String name : file.section("blocks").keys()) {
      Section block = file.section("blocks").section(name);
      blocks.add(NewsroomBlock.read(name, block, settings));
    }
    newsroom = newsroom(settings, blocks);
    otherNewsroom = newsroom(settings, blocks);
    counter = counter(visits, tables);
  }

  private Newsroom newsroom(NewsroomSettings settings, List<NewsroomBlock> blocks) {
    var replica = new Replica(tables, Optional.empty(), clock);
    return Newsroom.of(settings, blocks, tables, replica, this::purge, clock);
  }

  ReaderFeed.FeedPage readerFeed(Newsroom node, ReaderFeed.Query query) {
    NewsroomBlock feed = block(node, "feed");
    return node.readerFeed().page(new Feed(feed.layout()), site, query).join();
  }

  /** One more node's access to the views that all have seen. */
  SeenViews seenViews() {
    return store == Store.REDIS
        ? new RedisSeenViews(link, ForkJoinPool.commonPool())
        : seenInMemory;
  }

  ViewCounter counter(Visits from, Tables to) {
    return counter(from, seenViews(), to);
  }

  ViewCounter counter(Visits from, SeenViews seen, Tables to) {
    NewsroomSettings settings = newsroom.settings();
    var made = new ViewCounter(from, seen, to, clock);
    made.configure(new ViewCounter.Rules(settings.zone(), settings.regions(), url -> url));
    return made;
  }

  /** Sets the clock to a time in the newsroom's zone. */
  void at(String localTime) {
    clock.set(LocalDateTime.parse(localTime).atZone(newsroom.settings().day().zone()).toInstant());
  }

  /** A story at /ID/, published now. Further fields are JSON, with ' for ". */
  Story story(String id, String... fields) {
    String json =
        "{'url':'https://news.test/%s/','title':'Story %1$s','published':'%s'"
            .formatted(id, clock.instant());
    try {
      String all =
          String.join(",", Stream.concat(Stream.of(json), Stream.of(fields)).toList()) + "}";
      return StoryJson.parse(id, new ObjectMapper().readTree(all.replace('\'', '"')));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  void publish(String id, String... fields) {
    newsroom.writer().change(List.of(story(id, fields)), List.of()).join();
  }

  void takeDown(String... ids) {
    newsroom.writer().change(List.of(), List.of(ids)).join();
  }

  void read(String id, int times) {
    read(id, times, "");
  }

  /** So many new readers read a story now. */
  void read(String id, int times, String region) {
    for (int i = 0; i < times; i++) {
      String address = "2001:db8::" + Integer.toHexString(++readers);
      visits.add(clock.millis(), address, "news.test", "/" + id + "/", BROWSER, region);
    }
    counter.flush().join();
  }

  /** Renders a block for the present slot; {@code params} are names and values in turn. */
  Rendered render(String block, String... params) {
    Rendered rendered = render(newsroom, block, params);
    assertThat(render(otherNewsroom, block, params).html())
        .as("on the other node")
        .isEqualTo(rendered.html());
    return rendered;
  }

  Document page(String block, String... params) {
    return Jsoup.parse(render(block, params).html());
  }

  List<String> ids(String block, String... params) {
    return page(block, params).select("[data-story]").eachAttr("data-story");
  }

  String heading(String block, String... params) {
    return page(block, params).select("h2").text();
  }

  static Source source(Newsroom node, String block) {
    return node.source(block(node, block));
  }

  private static NewsroomBlock block(Newsroom node, String name) {
    return node.blocks().stream().filter(it -> it.name().equals(name)).findAny().orElseThrow();
  }

  RenderRequest request(Source source, String... params) {
    Map<String, String> given = new HashMap<>();
    for (int i = 0; i < params.length; i += 2) {
      given.put(params[i], params[i + 1]);
    }
    assertThat(source.params()).containsAll(given.keySet());
    long slot = source.slot(given).toMillis();
    return new RenderRequest(
        given, source.perSite() ? site : "", Instant.ofEpochMilli(clock.millis() / slot * slot));
  }

  private Rendered render(Newsroom node, String block, String... params) {
    Source source = source(node, block);
    RenderRequest request = request(source, params);
    return source.render(request, source.mode(request).join()).join();
  }

  private CompletableFuture<Boolean> purge(List<String> tags) {
    purged.addAll(tags);
    return CompletableFuture.completedFuture(true);
  }
}
