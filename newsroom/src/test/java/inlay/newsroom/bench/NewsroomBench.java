package inlay.newsroom.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.store.sqlite.SqliteTables;
import inlay.blocks.store.sqlite.StateDatabase;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.redis.RedisTables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code bench/newsroom} runs, given a scratch directory and the parts to run, if not all. */
public final class NewsroomBench {
  private static final int SENDERS = 20;
  private static final int STORIES = 100_000;
  private static final List<String> PARTS =
      List.of("renders", "pushes", "hits", "embedded", "imports");
  private static final String ROOMY = "pages: { memory: 1GB }\n";
  private static final String LISTS =
      """
      blocks:
        latest: { source: latest }
        section: { source: section, size: 50 }
        calendar: { source: calendar }
        feed: { source: feed }
        odds: { source: pushed, params: [match] }
      """;

  private final Path scratch;
  private final String redisPort;
  private final ProcessHandle redisProcess;
  private final List<String> parts;
  private final Site site;
  private final List<String> missed = new ArrayList<>();

  private NewsroomBench(String[] arguments, Site site) throws IOException {
    this.scratch = Path.of(arguments[0]);
    this.redisPort = Integer.toString(Server.freePort());
    this.parts = arguments.length > 1 ? List.of(arguments).subList(1, arguments.length) : PARTS;
    if (!PARTS.containsAll(parts)) {
      throw new IllegalArgumentException("the parts are " + PARTS);
    }
    this.redisProcess =
        new ProcessBuilder("redis-server", "--bind", "127.0.0.1", "--port", redisPort, "--save", "")
            .directory(scratch.toFile())
            .redirectOutput(scratch.resolve("redis.log").toFile())
            .start()
            .toHandle();
    this.site = site;
  }

  public static void main(String[] arguments) throws Exception {
    Locale.setDefault(Locale.ROOT);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> ProcessHandle.current().children().forEach(ProcessHandle::destroy)));
    List<String> missed;
    try (var site = new Site()) {
      var bench = new NewsroomBench(arguments, site);
      if (!List.of("embedded", "imports").containsAll(bench.parts)) {
        bench.onRedis();
      }
      if (bench.parts.contains("embedded")) {
        bench.embedded();
      }
      if (bench.parts.contains("imports")) {
        bench.imports();
      }
      missed = bench.missed;
    }
    System.out.println(missed.isEmpty() ? "\nEvery target is met." : "\nTargets missed: " + missed);
    System.exit(missed.isEmpty() ? 0 : 1);
  }

  private void onRedis() throws Exception {
    String redis = "redis: redis://127.0.0.1:" + redisPort + "\nsite: bench\n";
    try (Server night = counting("night", redis, "23:59");
        Server day = counting("day", redis, "00:00");
        Server idle =
            new Server(scratch.resolve("idle"), "origin: " + site.url() + "\n" + redis + LISTS);
        RedisLink link = RedisLink.open("redis://127.0.0.1:" + redisPort, "bench", null)) {
      if (parts.contains("renders")) {
        seed(night, link);
        renders("Redis", night);
        render(day, "popular-day");
      } else {
        night.admin("POST", "/stories", Site.batch(1, 1000));
      }
      if (parts.contains("pushes")) {
        pushes(night, day);
      }
      if (parts.contains("hits")) {
        hits(day, idle);
      }
    }
  }

  private void seed(Server server, RedisLink link) throws Exception {
    long empty = redisMemory();
    fill("Redis", server);
    long filled = redisMemory();
    link.ping().join();
    Site.read(new RedisTables(link, ForkJoinPool.commonPool()), STORIES);
    // Seeding takes seconds, so these have not expired as they would have in two days.
    forgetReaders();
    System.out.printf(
        "Redis memory: %.2f MB per 1,000 stories; %.0f MB for two days of %,d views a slot in %d regions%n",
        (filled - empty) / 1e6 / (STORIES / 1000.0),
        (redisMemory() - filled) / 1e6,
        Site.VIEWS_PER_SLOT,
        Site.REGIONS.size());
  }

  private void embedded() throws Exception {
    try (Server first = counting("embedded", ROOMY, "23:59")) {
      fill("the embedded store", first);
    }
    Path file = scratch.resolve("embedded/state.db");
    try (var database = new StateDatabase(file.getParent(), ForkJoinPool.commonPool())) {
      Site.read(new SqliteTables(database, InstantSource.system()), STORIES);
    }
    long start = System.nanoTime();
    try (Server again = counting("embedded", ROOMY, "23:59")) {
      System.out.printf(
          "Starting with a file of %.0f MB: %.1f s%n",
          Files.size(file) / 1e6, millisSince(start) / 1e3);
      renders("the embedded store", again);
    }
  }

  private void imports() throws Exception {
    System.out.println("\nbin/inlay stories import, from an origin that answers at once");
    for (int posts : List.of(STORIES / 10, STORIES)) {
      site.posts = posts;
      try (Server server = counting("import-" + posts, ROOMY, "07:00")) {
        long start = System.nanoTime();
        Server.run("bin/inlay", "stories", "import", "--config", server.settings.toString());
        System.out.printf("  %,7d posts: %.1f s%n", posts, millisSince(start) / 1e3);
        require(server.admin("GET", "/stories", ""), "\"count\":" + posts + ",");
      }
    }
  }

  private Server counting(String name, String store, String dayStarts) throws Exception {
    String yaml =
        """
        origin: %s
        newsroom: { day-starts: "%s", settle: 0s, regions: { us: 90m, gb: 90m, ie: 4h, au: 4h } }
        %s%s  trending: { source: trending }
          %s: { source: popular }
        """;
    String popular = name.equals("day") ? "popular-day" : "popular";
    return new Server(
        scratch.resolve(name), yaml.formatted(site.url(), dayStarts, store, LISTS, popular));
  }

  private void fill(String store, Server server) throws IOException {
    System.out.println("\nStory calls on " + store);
    double batches = 0;
    for (int size = 1000; size <= STORIES; size += 1000) {
      String batch = Site.batch(size - 999, size);
      long start = System.nanoTime();
      require(server.admin("POST", "/stories", batch), "\"changed\":1000");
      batches += millisSince(start);
      if (size == STORIES / 10 || size == STORIES) {
        Times puts = new Times();
        Times deletes = new Times();
        for (int n = 1; n <= 200; n++) {
          start = System.nanoTime();
          server.admin("DELETE", "/stories/" + n, "");
          deletes.add(millisSince(start));
          start = System.nanoTime();
          server.admin("PUT", "/stories/" + n, Site.story(n));
          puts.add(millisSince(start));
        }
        System.out.printf(
            "  %,7d stories: %.1f s in batches of 1,000; then PUT %.1f ms, DELETE %.1f ms (medians)%n",
            size, batches / 1e3, puts.at(0.5), deletes.at(0.5));
      }
    }
  }

  private void renders(String store, Server server) throws IOException {
    System.out.println(
        "\nA cached page whose block has just been purged, on "
            + store
            + " (ms: median, worst of 30)");
    String yesterday = LocalDate.now(ZoneOffset.UTC).minusDays(1).toString();
    for (String block :
        List.of(
            "popular",
            "trending/region/ie",
            "trending",
            "latest/category/category-3",
            "latest/day/" + yesterday,
            "section/channel/channel-1/list/featured",
            "calendar",
            "feed/topic/category-3")) {
      render(server, block);
    }
    Times feeds = new Times();
    for (int i = 0; i < 60; i++) {
      String follows =
          "&topic=category-%d&topic=category-%d&author=author-%d".formatted(i % 20, i % 7, i % 50);
      long start = System.nanoTime();
      require(server.get("/_inlay/feed?block=feed" + follows), "/story/");
      feeds.add(millisSince(start));
    }
    report("/_inlay/feed", feeds.last(30));
  }

  private void render(Server server, String block) throws IOException {
    // A trending list that was ranked before the views were seeded is empty until its next refresh.
    long patience = System.nanoTime() + SECONDS.toNanos(120);
    while (!server.get("/block/" + block + "/").contains("<a href=")
        && System.nanoTime() < patience) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(200));
    }
    Times times = new Times();
    for (int i = 0; i < 90; i++) {
      server.admin("POST", "/purge", "{\"tags\":[\"inlay:stories\"]}");
      long start = System.nanoTime();
      String page = server.get("/block/" + block + "/");
      times.add(millisSince(start));
      if (i >= 60) {
        require(page, "<a href=");
      }
    }
    report(block, times.last(30));
  }

  private void report(String block, Times times) {
    System.out.printf("  %-42s %5.1f %5.1f%n", block, times.at(0.5), times.at(1));
    if (times.at(0.5) >= 50) {
      missed.add(block + " in under 50 ms");
    }
  }

  private void pushes(Server from, Server to) throws IOException {
    delays(from, to, 0);
    Times warm = delays(from, to, 1);
    System.out.printf(
        "%n1,000 pushes a second, until a page on another node shows one: median %.1f ms, p99 %.1f ms%n",
        warm.at(0.5), warm.at(0.99));
    if (warm.at(0.99) >= 100) {
      missed.add("pushes within 100 ms");
    }
  }

  /** Each price is the time at which it was due, so a sender that falls behind counts as delay. */
  private static Times delays(Server from, Server to, int round) throws IOException {
    int matches = 100;
    int count = 20_000;
    long start = System.nanoTime();
    List<CompletableFuture<Void>> senders = new ArrayList<>();
    for (int sender = 0; sender < SENDERS; sender++) {
      int first = sender;
      Runnable send =
          () -> {
            for (int n = first; n < count; n += SENDERS) {
              LockSupport.parkNanos(start + n * 1_000_000L - System.nanoTime());
              try {
                from.admin(
                    "PUT", "/blocks/odds?match=" + n % matches, "<b>" + round + ":" + n + "</b>");
              } catch (IOException e) {
                throw new IllegalStateException(e);
              }
            }
          };
      senders.add(CompletableFuture.runAsync(send, task -> new Thread(task).start()));
    }
    Times delays = new Times();
    Pattern price = Pattern.compile("<b>" + round + ":(\\d+)</b>");
    for (int n = 0; n < count; n += matches / 10) {
      LockSupport.parkNanos(start + n * 1_000_000L - System.nanoTime());
      while (senders.stream().noneMatch(CompletableFuture::isCompletedExceptionally)) {
        Matcher shown = price.matcher(to.get("/block/odds/match/" + n % matches + "/"));
        if (shown.find() && Integer.parseInt(shown.group(1)) >= n) {
          break;
        }
        LockSupport.parkNanos(1_000_000);
      }
      delays.add(millisSince(start) - n);
    }
    senders.forEach(CompletableFuture::join);
    return delays;
  }

  private void hits(Server counting, Server idle) throws Exception {
    System.out.println(
        "\nCPU per hit of Inlay and Redis together (microseconds, medians of 7 alternating runs of 3 s)");
    var load = new HitLoad(scratch, redisProcess);
    for (int newEvery : List.of(0, 50, 1)) {
      Times with = new Times();
      Times without = new Times();
      for (int run = 0; run < 10; run++) {
        // A slot that has its fill of readers remembers no more, which would cost less.
        forgetReaders();
        with.add(load.cpuPerHit(counting, newEvery, run));
        without.add(load.cpuPerHit(idle, newEvery, run));
      }
      double on = with.last(7).at(0.5);
      double off = without.last(7).at(0.5);
      String readers = newEvery == 0 ? "one reader" : "a new view in " + newEvery + " hits";
      System.out.printf(
          "  %-24s %.2f not counting, %.2f counting: %+.1f%%%n",
          readers, off, on, 100 * (on / off - 1));
      if (on / off >= 1.05) {
        missed.add("counting under 5% of a hit, with " + readers);
      }
    }
  }

  private void forgetReaders() throws Exception {
    redis(
        "EVAL",
        "for _, k in ipairs(redis.call('KEYS', '*:tmp:*')) do redis.call('DEL', k) end",
        "0");
  }

  private long redisMemory() throws Exception {
    return Long.parseLong(redis("INFO", "memory").replaceAll("(?s).*used_memory:(\\d+).*", "$1"));
  }

  private String redis(String... command) throws Exception {
    List<String> line = new ArrayList<>(List.of("redis-cli", "-p", redisPort));
    line.addAll(List.of(command));
    return Server.run(line.toArray(String[]::new));
  }

  private static void require(String response, String part) {
    if (!response.contains(part)) {
      throw new IllegalStateException("expected " + part + " in " + response);
    }
  }

  private static double millisSince(long start) {
    return (System.nanoTime() - start) / 1e6;
  }

  /** Measurements, of which the early ones are warming up. */
  private record Times(List<Double> all) {
    Times() {
      this(new ArrayList<>());
    }

    void add(double time) {
      all.add(time);
    }

    Times last(int count) {
      return new Times(all.subList(all.size() - count, all.size()));
    }

    double at(double quantile) {
      return all.stream().sorted().toList().get((int) Math.round(quantile * (all.size() - 1)));
    }
  }
}
