package inlay.cli.demo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.cli.client.AdminClient;
import inlay.proxy.config.BadSettings;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Simulates the demo's readers, editors and bookmaker. They use the node's two ports as real ones
 * would. After the constructor, everything runs on one thread.
 */
final class TrafficSimulator implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TrafficSimulator.class);
  private static final List<String> BROWSERS =
      List.of(
          "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
          "Mozilla/5.0 (Android 14; Mobile; rv:128.0) Gecko/128.0 Firefox/128.0");
  private static final int READERS_AT_ONCE = 32;
  private static final int POPULAR_STORIES = 8;

  private interface Task {
    void run() throws IOException, InterruptedException;
  }

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("demo-traffic", true));
  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  private final Semaphore readers = new Semaphore(READERS_AT_ONCE);
  private final Random random = new Random();
  private final OddsSimulator bookmaker = new OddsSimulator();
  private final List<Article> articles = Article.all();
  private final List<Article> byInterest = new ArrayList<>(articles);
  private final String site;
  private final AdminClient admin;
  private final Clock clock;
  private final Instant opened;

  /** Publishes the stories and the first prices. */
  TrafficSimulator(String site, AdminClient admin, Clock clock)
      throws IOException, InterruptedException {
    this.site = site;
    this.admin = admin;

    this.clock = clock;
    this.opened = clock.instant();
    publish(IntStream.range(0, articles.size()).mapToObj(i -> story(i, published(i))).toList());
    movePrices();
    pushTrending();
  }

  void start() {
    every(80, this::read);
    every(1_500, this::movePrices);
    every(2_000, this::like);
    every(4_000, this::rotatePopular);
    every(15_000, this::edit);
    every(20_000, this::pushTrending);
  }

  private void every(long millis, Task task) {
    Runnable logged =
        () -> {
          try {
            task.run();
          } catch (IOException | BadSettings e) {
            LOG.warn("The demo's simulation missed a step: {}", e.toString());
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        };
    timer.scheduleWithFixedDelay(logged, millis, millis, MILLISECONDS);
  }

  /**
   * A few stories draw most of the readers, each from an address of the range kept for benchmarks.
   */
  private void read() {
    if (!readers.tryAcquire()) {
      return;
    }
    HttpRequest request =
        HttpRequest.newBuilder(
                URI.create(site + (random.nextInt(5) == 0 ? "/" : favourite().url())))
            .timeout(Duration.ofSeconds(10))
            .header("User-Agent", BROWSERS.get(random.nextInt(BROWSERS.size())))
            .header("Accept", "text/html")
            .header("Accept-Encoding", "gzip")
            .header("X-Forwarded-For", "198.18." + random.nextInt(256) + "." + random.nextInt(256))
            .header("Demo-Region", random.nextBoolean() ? "coast" : "islands")
            .build();
    http.sendAsync(request, BodyHandlers.discarding())
        .whenComplete((response, failure) -> readers.release());
  }

  private Article favourite() {
    boolean popular = random.nextInt(5) > 0;
    return byInterest.get(
        random.nextInt(popular ? 1 + random.nextInt(POPULAR_STORIES) : articles.size()));
  }

  /** The leaders take turns, so that their counts stay close and the list keeps changing. */
  private void rotatePopular() {
    Collections.rotate(byInterest.subList(0, POPULAR_STORIES), 1);
  }

  private void like() throws IOException, InterruptedException {
    Map<String, Integer> counter = Map.of(random.nextInt(3) == 0 ? "share" : "like", 1);
    admin.call("POST", "/engagement", Map.of("add", Map.of(favourite().id(), counter)));
  }

  private void edit() throws IOException, InterruptedException {
    publish(List.of(story(random.nextInt(articles.size()), clock.instant())));
  }

  /**
   * The coast's list is ranked from views; the islands' stands for one that an outside job sends.
   */
  private void pushTrending() throws IOException, InterruptedException {
    List<String> ids = new ArrayList<>(articles.stream().limit(15).map(Article::id).toList());
    Collections.shuffle(ids, random);
    admin.call("PUT", "/trending/islands", Map.of("stories", ids));
  }

  private void movePrices() throws IOException, InterruptedException {
    admin.send(
        "PUT", "/blocks/odds?race=regatta", "text/html; charset=utf-8", bookmaker.move(random));
  }

  private void publish(List<Map<String, Object>> stories) throws IOException, InterruptedException {
    admin.call("POST", "/stories", Map.of("put", stories));
  }

  /** The first stories are minutes old, and the last about ten days. */
  private Instant published(int index) {
    return opened.minus(Duration.ofMinutes(5 + 7L * index + (long) index * index * index));
  }

  private Map<String, Object> story(int index, Instant modified) {
    Article article = articles.get(index);
    return Map.of(
        "id", article.id(),
        "url", article.url(),
        "title", article.headline(),
        "image", article.image(),
        "author", article.byline(),
        "categories", List.of(article.section()),
        "sections", index % 8 == 7 ? List.of("editors-pick") : List.of(),
        "published", published(index).toString(),
        "modified", modified.toString());
  }

  @Override
  public void close() {
    timer.shutdownNow();
    try {
      timer.awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
