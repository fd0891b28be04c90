package inlay.newsroom.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import inlay.blocks.store.Tables;
import inlay.newsroom.view.MemorySeenViews;
import inlay.newsroom.view.ViewCounter;
import inlay.newsroom.view.Visits;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A made-up news site: its stories, its readers, and an origin with WordPress's REST API. */
final class Site implements AutoCloseable {
  static final List<String> REGIONS = List.of("us", "gb", "ie", "au");
  static final String BROWSER =
      "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0.0.0 Safari/537.36";
  static final int VIEWS_PER_SLOT = 5000;

  private static final Instant NEWEST = Instant.now().truncatedTo(ChronoUnit.MINUTES);
  private static final Duration PERIOD = Duration.ofHours(4);
  private static final int PER_PAGE = 100;

  private final HttpServer server;
  private final String prose;
  volatile int posts;

  Site() throws IOException {
    var random = new Random(1);
    prose =
        random
            .ints(14_000, 0, 900)
            .mapToObj(n -> "w" + Integer.toString(n * 7919, 36))
            .collect(Collectors.joining(" "));
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Story 1 is the newest, and there is one every five minutes. */
  static String story(int n) {
    return """
        {"id":"%d","url":"https://news.example/story/%1$d/","title":"Story %1$d, whose title is about as long as most are",\
        "published":"%s","author":"author-%d","image":"https://news.example/wp-content/uploads/%1$d-768x512.jpg",\
        "channel":"channel-%d","categories":["category-%d"],"tags":["tag-%d","tag-%d","tag-%d"],"sections":[%s]}"""
        .formatted(
            n,
            published(n),
            n % 50,
            n % 5,
            n % 20,
            n % 101,
            200 + n % 997,
            2000 + n % 4999,
            n % 11 == 0 ? "\"featured\"" : "");
  }

  /** The body of a call that puts stories {@code from} to {@code to}. */
  static String batch(int from, int to) {
    return "{\"put\":" + array(IntStream.rangeClosed(from, to), Site::story) + "}";
  }

  /** Counts two days of readers, whose interest falls off with age by Zipf's law. */
  static void read(Tables tables, int stories) {
    var random = new Random(2);
    Instant end = Instant.now();
    var time = new AtomicReference<>(end.minus(Duration.ofDays(2)));
    InstantSource clock = time::get;
    Map<String, Duration> periods =
        REGIONS.stream().collect(Collectors.toMap(region -> region, region -> PERIOD));
    var visits = new Visits();
    var counter = new ViewCounter(visits, new MemorySeenViews(), tables, clock);
    counter.configure(new ViewCounter.Rules(ZoneOffset.UTC, periods, url -> url));
    for (; !time.get().isAfter(end); time.set(time.get().plus(Duration.ofMinutes(10)))) {
      long newest = Duration.between(time.get(), end).toMinutes() / 5;
      // Older views by region would have expired by now.
      boolean regional = time.get().isAfter(end.minus(PERIOD).minus(Duration.ofHours(2)));
      for (int reader = 0; reader < VIEWS_PER_SLOT; reader++) {
        long story = newest + (long) Math.pow((double) (stories - newest), random.nextDouble());
        String region = regional ? REGIONS.get(reader % REGIONS.size()) : "";
        visits.add(
            clock.millis(), "r" + reader, "news.example", "/story/" + story + "/", BROWSER, region);
      }
      counter.flush().join();
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }

  /** At /block/NAME/PARAM/VALUE/, a page with that block; elsewhere an 88 KB story with one. */
  private void answer(HttpExchange exchange) throws IOException {
    String query = String.valueOf(exchange.getRequestURI().getQuery());
    String[] path = exchange.getRequestURI().getPath().split("/", 0);
    boolean api = query.startsWith("rest_route=");
    String body;
    if (api) {
      body = api(exchange, query);
    } else if (path[1].equals("block")) {
      var marker = new StringBuilder("<live-block name=\"" + path[2] + "\"");
      for (int i = 3; i < path.length; i += 2) {
        marker.append(' ').append(path[i]).append("=\"").append(path[i + 1]).append('"');
      }
      body = "<html><body>" + marker + ">fallback</live-block></body></html>";
    } else {
      body = "<html><body><live-block name=\"latest\"></live-block>" + prose + "</body></html>";
    }
    byte[] bytes = body.getBytes(UTF_8);
    exchange
        .getResponseHeaders()
        .set("Content-Type", api ? "application/json" : "text/html; charset=utf-8");
    exchange.sendResponseHeaders(200, bytes.length);
    try (exchange) {
      exchange.getResponseBody().write(bytes);
    }
  }

  private String api(HttpExchange exchange, String query) {
    Map<String, String> asked = new HashMap<>();
    Stream.of(query.split("&", 0))
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> asked.put(pair[0], pair[1]));
    int page = Integer.parseInt(asked.getOrDefault("page", "1"));
    IntStream ids =
        asked.containsKey("include")
            ? Stream.of(asked.get("include").split(",", 0)).mapToInt(Integer::parseInt)
            : IntStream.rangeClosed((page - 1) * PER_PAGE + 1, Math.min(posts, page * PER_PAGE));
    exchange.getResponseHeaders().set("X-WP-Total", Integer.toString(posts));
    exchange
        .getResponseHeaders()
        .set("X-WP-TotalPages", Integer.toString((posts + PER_PAGE - 1) / PER_PAGE));
    return array(
        ids,
        asked.get("rest_route").endsWith("posts")
            ? Site::post
            : n -> "{\"id\":%d,\"slug\":\"slug-%1$d\"}".formatted(n));
  }

  private static String post(int n) {
    return """
        {"id":%d,"status":"publish","content":{"protected":false},"link":"https://news.example/story/%1$d/",\
        "title":{"rendered":"Story %1$d &amp; its title"},"date_gmt":"%s","author":%d,"categories":[%d],"tags":[%d,%d]}"""
        .formatted(
            n,
            published(n).toString().replace("Z", ""),
            1 + n % 50,
            1 + n % 20,
            1 + n % 101,
            200 + n % 997);
  }

  private static Instant published(int n) {
    return NEWEST.minus(Duration.ofMinutes(5L * (n - 1)));
  }

  private static String array(IntStream numbers, IntFunction<String> item) {
    return numbers.mapToObj(item).collect(Collectors.joining(",", "[", "]"));
  }
}
