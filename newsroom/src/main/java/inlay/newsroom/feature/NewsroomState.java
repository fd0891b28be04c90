package inlay.newsroom.feature;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.store.SeenViews;
import inlay.blocks.store.Tables;
import inlay.newsroom.feature.NewsroomBlock.Kind;
import inlay.newsroom.view.MemorySeenViews;
import inlay.newsroom.view.ViewCounter;
import inlay.newsroom.view.Visits;
import inlay.proxy.admin.Call;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Reason;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The newsroom's view counter, importer and background tasks, which outlive a reload. */
final class NewsroomState implements Feature.State {
  private static final Logger LOG = LoggerFactory.getLogger(NewsroomState.class);
  private static final int LARGEST_API_ANSWER = 16 << 20;
  private static final long LAST_FLUSH_SECONDS = 3;

  private final Stores stores;
  private final InstantSource clock;
  private final Tables tables;
  private final Visits visits = new Visits();
  private final ViewCounter counter;
  private volatile List<PeriodicTask> tasks = List.of();
  private volatile Optional<Importer> importer = Optional.empty();

  NewsroomState(Stores stores, InstantSource clock, Executor workers) {
    this.stores = stores;
    this.clock = clock;
    this.tables = stores.tables();
    SeenViews seen =
        stores.redis().isPresent()
            ? new RedisSeenViews(stores.redis().get(), workers)
            : new MemorySeenViews();
    this.counter = new ViewCounter(visits, seen, tables, clock);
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
    Newsroom room = room(settings, blocks);
    var next =
        new Importer(
            wordPress(settings, internalClient, host),
            settings.imports().types(),
            room.catalogue(),
            room.desk());
    importer.ifPresent(next::replace);
    importer = Optional.of(next);
    counter.follow(
        new ViewCounter.Terms(settings.zone(), settings.regions(), policy.targets()::keyed));
    tasks = tasks(room, next);
    var observer = new ViewObserver(visits, settings.regionHeader(), clock);
    List<ResponseObserver> observers =
        room.needsViews() && !settings.beacon() ? List.of(observer) : List.of();
    return new Feature.Additions(
        blocks.stream().collect(Collectors.toMap(NewsroomBlock::name, room::source)),
        new StoryRoutes(
                room,
                next,
                () -> Map.of("counted", counter.counted(), "dropped", visits.dropped()),
                clock)
            .routes(),
        new ReaderRoutes(room)
            .routes(
                call -> {
                  if (room.needsViews()) {
                    hear(call, policy, observer);
                  }
                }),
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
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                LOG.warn("The last views were not counted: {}", StoreFailure.reason(failure));
              }
            })
        .exceptionally(told -> null)
        .join();
  }

  private Newsroom room(NewsroomSettings settings, List<NewsroomBlock> blocks) {
    return Newsroom.of(
        settings, blocks, tables, tags -> stores.purges().submit(Purge.tags(tags)), clock);
  }

  private List<PeriodicTask> tasks(Newsroom room, Importer importing) {
    List<PeriodicTask> due = new ArrayList<>();
    if (!room.blocks().isEmpty()) {
      due.add(PeriodicTask.once("Checking the lists of stories", room.repair()::ifNeeded));
    }
    if (room.needsViews()) {
      due.add(PeriodicTask.every(Duration.ofSeconds(1), "Counting views", counter::flush));
    }
    if (room.has(Kind.TRENDING)) {
      due.add(
          PeriodicTask.every(
              Duration.ofSeconds(10), "Ranking what trends", room.charts()::refresh));
    }
    Duration every = room.settings().imports().every();
    if (!every.isZero()) {
      due.add(
          PeriodicTask.every(every, "Starting an import", () -> importInTurn(importing, every)));
    }
    return due;
  }

  /** Of all nodes, the first to ask in a period imports. */
  private CompletableFuture<Boolean> importInTurn(Importer importing, Duration every) {
    String turn = "import:" + clock.millis() / every.toMillis();
    return stores
        .values()
        .swap(turn, null, new byte[] {1}, every)
        .thenApply(mine -> mine && importing.start(false));
  }

  /** A beacon stands for a GET of the path in its body, sent from one of the site's own pages. */
  private void hear(Call beacon, CachePolicy policy, ViewObserver observer) {
    String target = Url.toAscii(new String(beacon.body(), UTF_8).strip(), UTF_8);
    if (!target.startsWith("/")) {
      throw new IllegalArgumentException("expected the page's path as the body");
    }
    RequestHead sent = beacon.request();
    RequestHead reading =
        RequestHead.get(sent.url().withTarget(target), sent.headers(), sent.client());
    boolean preview =
        policy.decide(reading, clock.millis()) instanceof Decision.Bypass bypass
            && bypass.reason() == Reason.PREVIEW;
    if (!preview && !"cross-site".equals(reading.header("Sec-Fetch-Site"))) {
      observer.note(reading);
    }
  }

  private static WordPressApi.Site wordPress(
      NewsroomSettings settings, InternalClient internalClient, Optional<String> host) {
    URI origin = internalClient.origin().settings().urls().get(0);
    URI site = settings.imports().site().orElse(origin);
    String authority =
        host.filter(any -> settings.imports().site().isEmpty()).orElse(site.getRawAuthority());
    String path = site.getRawPath().replaceFirst("/*$", "/");
    return query ->
        internalClient
            .get(new Url(site.getScheme(), authority, path + "?" + query), LARGEST_API_ANSWER)
            .join();
  }
}
