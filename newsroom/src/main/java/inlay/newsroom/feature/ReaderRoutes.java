package inlay.newsroom.feature;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.newsroom.feature.NewsroomBlock.BlockType;
import inlay.newsroom.feed.Feed;
import inlay.newsroom.feed.ReaderFeed;
import inlay.newsroom.markup.Resources;
import inlay.proxy.admin.Call;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.http.Response;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The newsroom's public routes under {@code /_inlay/}: scripts, readers' feeds and the beacon. */
final class ReaderRoutes {
  private static final int MAX_BEACON_LENGTH = 4096;

  private record FeedResponse(
      List<Map<String, String>> stories, String html, @Nullable String cursor) {}

  private final Newsroom newsroom;
  private final ViewObserver observer;
  private final Map<String, Feed> feeds = new LinkedHashMap<>();

  ReaderRoutes(Newsroom newsroom, ViewObserver observer) {
    this.observer = observer;
    this.newsroom = newsroom;
    newsroom.blocks().stream()
        .filter(block -> block.type() == BlockType.FEED)
        .forEach(block -> feeds.put(block.name(), new Feed(block.layout())));
  }

  List<Route> routes() {
    List<Route> routes = new ArrayList<>();
    routes.add(script("preferences.js", newsroom.settings().preferences().script()));
    if (!feeds.isEmpty()) {
      routes.add(script("feed.js", Resources.script("feed.js")));
      routes.add(Route.open("GET", "/_inlay/feed", 0, this::feed));
    }
    routes.add(script("view.js", Resources.script("beacon.js")));
    routes.add(Route.open("POST", "/_inlay/view", MAX_BEACON_LENGTH, this::beacon));
    return routes;
  }

  private CompletableFuture<Response> beacon(Call call) {
    if (newsroom.needsViews()) {
      observer.beacon(call);
    }
    return completedFuture(Response.own(204, "text/plain", new byte[0]));
  }

  private static Route script(String name, String source) {
    byte[] bytes = source.getBytes(UTF_8);
    return Route.open(
        "GET",
        "/_inlay/" + name,
        0,
        call ->
            completedFuture(
                Response.own(200, "text/javascript; charset=utf-8", bytes)
                    .with("Cache-Control", "public, max-age=600")));
  }

  private CompletableFuture<Response> feed(Call call) {
    Map<String, List<String>> query =
        QueryStringDecoder.builder()
            .semicolonIsNormalChar(true)
            .build(call.request().target())
            .parameters();
    String name = query.getOrDefault("block", List.copyOf(feeds.keySet())).get(0);
    Feed feed = feeds.get(name);
    if (feed == null) {
      return completedFuture(Json.error(404, "no block of that name has \"source: feed\""));
    }
    var wanted =
        new ReaderFeed.Query(
            query.getOrDefault("topic", List.of()),
            query.getOrDefault("author", List.of()),
            Set.copyOf(query.getOrDefault("seen", List.of())),
            query.getOrDefault("cursor", List.of("")).get(0));
    return newsroom
        .readerFeed()
        .page(feed, call.request().client().scheme() + "://" + call.request().host(), wanted)
        .thenApply(ReaderRoutes::response)
        // The reason may name Redis's address, which is not for readers.
        .exceptionally(failure -> Json.error(503, "the feed is unavailable just now"));
  }

  private static Response response(ReaderFeed.FeedPage page) {
    List<Map<String, String>> stories =
        page.stories().stream()
            .map(story -> Map.of("id", story.id(), "url", story.url(), "title", story.title()))
            .toList();
    return Json.response(
            200,
            new FeedResponse(stories, page.html(), page.cursor().isEmpty() ? null : page.cursor()))
        .with("Cache-Control", "private, no-store");
  }
}
