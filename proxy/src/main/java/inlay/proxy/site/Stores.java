package inlay.proxy.site;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.fragment.Fragment;
import inlay.blocks.fragment.PushStore;
import inlay.blocks.fragment.PushedFragments;
import inlay.blocks.fragment.SharedFragments;
import inlay.blocks.store.BlobCache;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.Journal;
import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.MemoryKeyValueStore;
import inlay.blocks.store.OnDemandThreads;
import inlay.blocks.store.Tables;
import inlay.blocks.store.replica.Replica;
import inlay.blocks.store.sqlite.DiskPages;
import inlay.blocks.store.sqlite.PendingPurges;
import inlay.blocks.store.sqlite.SqliteJournal;
import inlay.blocks.store.sqlite.SqliteTables;
import inlay.blocks.store.sqlite.StateDatabase;
import inlay.blocks.store.sqlite.UnversionedRows;
import inlay.blocks.store.sqlite.Version1Files;
import inlay.blocks.store.sqlite.ViewsMove;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.purge.PurgeLog;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.redis.RedisTables;
import inlay.proxy.redis.UnversionedRedisPushes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A site's stored state, in {@code state-dir} and, if there is one, in Redis. It outlives reloads,
 * and a thread of its own does its upkeep.
 */
public final class Stores implements Closeable {

  /** Longer than any page lives. */
  private static final Duration PURGES_KEPT = Duration.ofDays(4);

  private static final int MAX_PURGES = 200_000;
  private static final int MAX_WRITE_NOTICES = 10_000;
  private static final Duration TIDY_EVERY = Duration.ofMinutes(10);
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
  private final Replica replica;
  private final PushStore pushStore;
  private final Runnable moveToRedis;
  private final CompletableFuture<Boolean> moved = new CompletableFuture<>();
  private final ExecutorService upkeep = OnDemandThreads.named("stores", 1);
  private final List<UpkeepJob> jobs;

  /** {@code workers} and {@code redis} must work until this is closed. */
  Stores(
      StoreSettings settings,
      Optional<RedisLink> redis,
      Path directory,
      InstantSource clock,
      Executor workers,
      FairShares.Member shares)
      throws IOException {
    this.redis = redis;
    if (redis.isPresent()) {
      Version1Files.setAsideIfUnusedFor(PURGES_KEPT, directory);
    }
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
    Journal log =
        redis.map(link -> link.journal("purges", MAX_PURGES, PURGES_KEPT)).orElse(localLog);
    Optional<Replica.Shared> shared =
        redis.map(
            link ->
                new Replica.Shared(
                    new RedisTables(link, workers),
                    link.journal("writes", MAX_WRITE_NOTICES, Duration.ofHours(1))));
    tables = shared.map(Replica.Shared::tables).orElse(localTables);
    replica = new Replica(localTables, shared, clock);
    pushStore = new PushStore(replica, clock);
    var migration = new PushMigration(pushStore, localTables);
    migration.fromStateDatabase(new UnversionedRows(database), localLog);
    purges = new PurgeLog(log, new PendingPurges(database), clock);
    purges.beforeEachPurge((purge, ready) -> pushStore.purge(purge.tagNames(), ready));
    BlobCache rendered;
    if (redis.isPresent()) {
      RedisLink link = redis.get();
      var budget = new AtomicLong(settings.redisMemory());
      shares.divide("pages in Redis", settings.redisMemory(), budget::set);
      pages = Optional.of(link.pages(budget::get));
      values = link.values();
      rendered = link.fragments(FRAGMENTS_IN_REDIS);
      link.onEpoch(epoch -> replica.redisMayHaveLostData());
      moveToRedis =
          () -> {
            migration.fromRedis(new UnversionedRedisPushes(link, clock), log);
            new ViewsMove(localTables, tables).run();
          };
    } else {
      var memory = new MemoryKeyValueStore(clock);
      memory.share(shares);
      diskPages.ifPresent(tier -> shares.divide("pages on disk", settings.disk(), tier::setBudget));
      pages = diskPages.map(BlobCache.class::cast);
      values = memory;
      rendered = memory;
      moveToRedis = () -> {};
    }
    long pushMemory =
        Math.max(8L * Fragment.MAX_BYTES, new MemoryBudget(settings.memory()).forFragments());
    fragments = new SharedFragments(values, rendered, purges, clock, workers);
    pushes = new PushedFragments(pushStore, purges, clock, pushMemory);
    jobs =
        List.of(
            new UpkeepJob("move this node's data to Redis", Duration.ofSeconds(1), this::move),
            new UpkeepJob("remove expired pushes and deletions", TIDY_EVERY, this::tidy));
  }

  /**
   * Reads the purge log and starts the upkeep. Called once the rest of the node is built, so that
   * connecting to Redis overlaps with that.
   */
  void start() {
    purges.start(WAIT_AT_START);
    replica.start();
    tick();
    if (redis.filter(RedisLink::isUp).isPresent()) {
      moved.copy().completeOnTimeout(false, WAIT_AT_START.toMillis(), MILLISECONDS).join();
    }
  }

  /** Starts the upkeep that is due. */
  synchronized void tick() {
    if (!upkeep.isShutdown()) {
      jobs.forEach(job -> job.startIfDue(upkeep));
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

  public Replica replica() {
    return replica;
  }

  public PurgeLog purges() {
    return purges;
  }

  SharedFragments fragments() {
    return fragments;
  }

  /** For a site that has a pushed block. */
  PushedFragments pushes() {
    return pushes;
  }

  /** Says that the site has a pushed block whose fragments may have tags. */
  void keepPurgesForPushes() {
    pushStore.markInUse();
  }

  @Override
  public void close() throws IOException {
    synchronized (this) {
      upkeep.shutdown();
    }
    replica.close();
    purges.close();

    diskPages.ifPresent(DiskPages::close);
    database.close();
  }

  private boolean move() {
    moveToRedis.run();
    moved.complete(true);
    return false;
  }

  /** In this order, since a purge must not be forgotten while it hides a push. */
  private boolean tidy() {
    pushStore.erasePurged();
    replica.forgetExpired();
    return true;
  }
}
