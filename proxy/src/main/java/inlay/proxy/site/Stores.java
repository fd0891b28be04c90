package inlay.proxy.site;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.fragment.Fragment;
import inlay.blocks.fragment.PushStore;
import inlay.blocks.fragment.PushedFragments;
import inlay.blocks.fragment.SharedFragments;
import inlay.blocks.store.BlobCache;
import inlay.blocks.store.Failures;
import inlay.blocks.store.Journal;
import inlay.blocks.store.JournalFollower;
import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.MemoryKeyValueStore;
import inlay.blocks.store.StoryNames;
import inlay.blocks.store.Tables;
import inlay.blocks.store.sqlite.DiskPages;
import inlay.blocks.store.sqlite.PendingPurges;
import inlay.blocks.store.sqlite.SqliteJournal;
import inlay.blocks.store.sqlite.SqlitePushes;
import inlay.blocks.store.sqlite.SqliteTables;
import inlay.blocks.store.sqlite.StateDatabase;
import inlay.blocks.store.sqlite.Version1Files;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeLog;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.redis.RedisTables;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A site's stored state: in Redis, or in {@code state-dir} on a node without it. It outlives
 * reloads, and a thread of its own does its upkeep.
 */
public final class Stores implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Stores.class);

  /** Longer than any page lives. */
  private static final Duration PURGES_KEPT = Duration.ofDays(4);

  private static final int MAX_PURGES = 200_000;
  private static final int MAX_PUSH_NOTICES = 10_000;
  private static final long FRAGMENTS_IN_REDIS = 64 << 20;
  private static final Duration WAIT_AT_START = Duration.ofSeconds(5);

  private final StateDatabase database;
  private final Optional<DiskPages> diskPages;
  private final Optional<RedisLink> redis;
  private final Optional<BlobCache> pages;
  private final KeyValueStore values;
  private final Tables tables;
  private final PurgeLog purges;
  private final SharedFragments fragments;
  private final PushedFragments pushes;
  private final Optional<JournalFollower> pushFollower;
  private final Runnable localUpkeep;
  private final CompletableFuture<Boolean> moved = new CompletableFuture<>();
  private final ScheduledExecutorService upkeep =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("inlay-stores", true));
  private boolean failing;

  /** {@code workers} must run until this is closed. */
  static Stores open(StoreSettings settings, Path directory, InstantSource clock, Executor workers)
      throws IOException {
    // First, so that connecting overlaps with opening the database.
    Optional<RedisLink> redis = settings.openRedis();
    try {
      if (redis.isPresent()) {
        Version1Files.setAsideIfUnusedFor(PURGES_KEPT, directory);
      }
      return new Stores(settings, redis, directory, clock, workers);
    } catch (IOException | RuntimeException e) {
      redis.ifPresent(RedisLink::close);
      throw e;
    }
  }

  private Stores(
      StoreSettings settings,
      Optional<RedisLink> redis,
      Path directory,
      InstantSource clock,
      Executor workers)
      throws IOException {
    this.redis = redis;
    database = new StateDatabase(directory, workers);
    // With Redis the disk tier is deleted, since the log in state.db gets no more purges.
    diskPages = DiskPages.open(directory, redis.isPresent() ? 0 : settings.disk(), clock);
    // If a purge cannot be logged, the pages on disk must not survive a restart.
    var localLog =
        new SqliteJournal(
            database,
            PURGES_KEPT,
            clock,
            failure -> diskPages.ifPresent(tier -> tier.discard(failure)));
    var localTables = new SqliteTables(database, clock);
    var localPushes = new SqlitePushes(database, clock);
    var local = new LocalData(localTables, localPushes, localLog, workers);

    BlobCache rendered;
    PushStore pushStore;
    if (redis.isPresent()) {
      RedisLink link = redis.get();
      Journal log = link.journal("purges", MAX_PURGES, PURGES_KEPT);
      var notices = Optional.of(link.journal("pushes", MAX_PUSH_NOTICES, Duration.ofHours(1)));
      // Writes wait for the move, which would otherwise bring back a story deleted during it.
      RedisLink afterMove = link.refusingUntil(moved, "this node's data is still moving to Redis");
      pages = Optional.of(link.pages(settings.redisMemory()));
      values = link.values();
      rendered = link.fragments(FRAGMENTS_IN_REDIS);
      tables = new RedisTables(afterMove, workers);
      pushStore = new PushStore(afterMove.values(), notices, workers);
      purges = new PurgeLog(log, new PendingPurges(database), clock);
      localUpkeep =
          () ->
              move(
                  local,
                  new RedisTables(link, workers),
                  new PushStore(values, notices, workers),
                  log);
    } else {
      var memory = new MemoryKeyValueStore(clock);
      pages = diskPages.map(BlobCache.class::cast);
      values = memory;
      rendered = memory;
      tables = localTables;
      pushStore = new PushStore(localPushes, Optional.empty(), workers);
      purges = new PurgeLog(localLog, new PendingPurges(database), clock);
      localUpkeep = local::erasePurgedPushes;
    }
    if (redis.isEmpty() || local.isEmpty()) {
      moved.complete(true);
    }
    long pushMemory =
        Math.max(8L * Fragment.MAX_BYTES, new MemoryBudget(settings.memory()).forFragments());
    fragments = new SharedFragments(values, rendered, purges, clock, workers);
    pushes = new PushedFragments(pushStore, purges, clock, workers, pushMemory);
    pushFollower =
        pushStore.changes().map(notices -> new JournalFollower("pushes", notices, pushes));
  }

  /**
   * Reads the purge log and starts the upkeep. Called once the rest of the node is built, so that
   * connecting to Redis overlaps with that.
   */
  void start() {
    purges.start(WAIT_AT_START);
    pushFollower.ifPresent(JournalFollower::start);
    repeat(localUpkeep, redis.isPresent() ? Duration.ofSeconds(1) : Duration.ofMinutes(1));
    upkeep.scheduleWithFixedDelay(pushes::erasePurged, 0, 250, MILLISECONDS);
    if (redis.filter(RedisLink::isUp).isPresent()) {
      moved.copy().completeOnTimeout(false, WAIT_AT_START.toMillis(), MILLISECONDS).join();
    }
  }

  public Optional<RedisLink> redis() {
    return redis;
  }

  /** The tier behind memory: Redis, or else the disk unless {@code pages.disk} is 0. */
  public Optional<BlobCache> pages() {
    return pages;
  }

  /** For leases and other values that may be lost. */
  public KeyValueStore values() {
    return values;
  }

  public Tables tables() {
    return tables;
  }

  public PurgeLog purges() {
    return purges;
  }

  SharedFragments fragments() {
    return fragments;
  }

  PushedFragments pushes() {
    return pushes;
  }

  @Override
  public void close() throws IOException {
    upkeep.shutdown();
    pushFollower.ifPresent(JournalFollower::close);
    pushes.erasePurged().exceptionally(unreachable -> null).join();
    purges.close();
    redis.ifPresent(RedisLink::close);
    diskPages.ifPresent(DiskPages::close);
    database.close();
  }

  private void move(LocalData local, Tables redisTables, PushStore redisPushes, Journal redisLog) {
    if (!moved.isDone()) {
      local.moveTo(redisTables, redisPushes, redisLog);
      purges.submit(Purge.tags(List.of(StoryNames.ALL_TAG))).join();
      moved.complete(true);
      LOG.info("Moved this node's stories, views and pushed fragments to Redis");
    }
  }

  /** Logs only the first of a run of failures. */
  private void repeat(Runnable job, Duration pause) {
    Runnable guarded =
        () -> {
          try {
            job.run();
            failing = false;
          } catch (RuntimeException e) {
            if (!failing && !upkeep.isShutdown()) {
              LOG.warn(
                  "Could not {}, and will try again: {}",
                  redis.isPresent() ? "move this node's data to Redis" : "erase purged pushes",
                  Failures.reason(e));
            }
            failing = true;
          }
        };
    upkeep.scheduleWithFixedDelay(guarded, 0, pause.toMillis(), MILLISECONDS);
  }
}
