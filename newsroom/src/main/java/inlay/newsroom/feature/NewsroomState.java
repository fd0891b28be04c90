package inlay.newsroom.feature;

import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.store.Failures;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.SeenViews;
import inlay.blocks.store.SiteLog;
import inlay.newsroom.feature.NewsroomBlock.BlockType;
import inlay.newsroom.view.MemorySeenViews;
import inlay.newsroom.view.ViewCounter;
import inlay.newsroom.view.Visits;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.purge.Purge;
import inlay.proxy.redis.RedisSeenViews;
import inlay.proxy.site.Feature;
import inlay.proxy.site.Stores;
import java.net.URI;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The newsroom's view counter, importer and background tasks, which outlive a reload. */
final class NewsroomState implements Feature.State {
  private static final int MAX_API_RESPONSE_BYTES = 16 << 20;
  private static final long LAST_FLUSH_SECONDS = 3;

  private final SiteLog logger = SiteLog.of(NewsroomState.class);
  private final Stores stores;
  private final FairShares.Member shares;
  private final InstantSource clock;

  private final Visits visits = new Visits();
  private final ViewCounter counter;
  private volatile List<PeriodicTask> tasks = List.of();
  private volatile Optional<Importer> importer = Optional.empty();

  NewsroomState(Stores stores, FairShares.Member shares, InstantSource clock, Executor workers) {
    this.shares = shares;
    this.stores = stores;
    this.clock = clock;

    SeenViews seen =
        stores.redis().isPresent()
            ? new RedisSeenViews(stores.redis().get(), workers)
            : new MemorySeenViews();
    this.counter = new ViewCounter(visits, seen, stores.tables(), clock);
  }

  /**
   * Called at start and at each reload.
   *
   * @param host the first of the site's hosts, if they are listed
   */
  Feature.Additions configure(
      NewsroomSettings settings,
      List<NewsroomBlock> blocks,
      CachePolicy policy,
      InternalClient internalClient,
      Optional<String> host) {
    Newsroom newsroom =
        Newsroom.of(
            settings,
            blocks,
            stores.tables(),
            stores.replica(),
            tags -> stores.purges().submit(Purge.tags(tags)),
            clock);
    newsroom.readerFeed().share(shares);
    var next =
        new Importer(
            wordPress(settings, internalClient, host),
            settings.imports().types(),
            newsroom.catalogue(),
            newsroom.writer());
    importer.ifPresent(next::replace);
    importer = Optional.of(next);
    counter.configure(
        new ViewCounter.Rules(settings.zone(), settings.regions(), policy.targets()::normalized));
    tasks = tasks(newsroom, next);
    var observer = new ViewObserver(visits, settings.regionHeader(), policy, clock);
    List<ResponseObserver> observers =
        newsroom.needsViews() && !settings.beacon() ? List.of(observer) : List.of();
    var stories =
        new StoryRoutes(
            newsroom,
            next,
            () -> Map.of("counted", counter.counted(), "dropped", visits.dropped()),
            clock);
    return new Feature.Additions(
        blocks.stream().collect(Collectors.toMap(NewsroomBlock::name, newsroom::source)),
        Stream.concat(stories.routes().stream(), new ViewRoutes(newsroom, clock).routes().stream())
            .toList(),
        new ReaderRoutes(newsroom, observer).routes(),
        observers);
  }

  @Override
  public void tick(long now) {
    tasks.forEach(task -> task.tick(now));
  }

  @Override
  public void close() {
    importer.ifPresent(Importer::stop);
    counter
        .flush()
        .orTimeout(LAST_FLUSH_SECONDS, SECONDS)
        .exceptionally(
            failure -> {
              logger.warn("The last views were not counted: {}", Failures.reason(failure));
              return null;
            })
        .join();
  }

  private List<PeriodicTask> tasks(Newsroom newsroom, Importer importer) {
    List<PeriodicTask> due = new ArrayList<>();
    if (!newsroom.blocks().isEmpty()) {
      due.add(PeriodicTask.once("Checking the lists of stories", newsroom.rebuilder()::ifNeeded));
    }
    if (newsroom.needsViews()) {
      due.add(new PeriodicTask(Duration.ofSeconds(1), "Counting views", counter::flush));
    }
    if (newsroom.has(BlockType.TRENDING)) {
      due.add(
          new PeriodicTask(
              Duration.ofSeconds(10), "Ranking trending stories", newsroom.trending()::refresh));
    }
    Duration every = newsroom.settings().imports().every();
    if (!every.isZero()) {
      due.add(new PeriodicTask(every, "Starting an import", () -> importIfFirst(importer, every)));
    }
    return due;
  }

  /** Only the first node to call this in a period imports. */
  private CompletableFuture<Boolean> importIfFirst(Importer importer, Duration every) {
    String turn = "import:" + clock.millis() / every.toMillis();
    return stores
        .values()
        .swap(turn, null, new byte[] {1}, every)
        .thenApply(mine -> mine && importer.start(Importer.Extent.QUICK));
  }

  private static WordPressApi.FrontPage wordPress(
      NewsroomSettings settings, InternalClient internalClient, Optional<String> host) {
    URI origin = internalClient.origin().settings().urls().get(0);
    URI site = settings.imports().site().orElse(origin);
    String authority =
        host.filter(any -> settings.imports().site().isEmpty()).orElse(site.getRawAuthority());
    String path = site.getRawPath().replaceFirst("/*$", "/");
    return query ->
        internalClient
            .get(new Url(site.getScheme(), authority, path + "?" + query), MAX_API_RESPONSE_BYTES)
            .join();
  }
}
