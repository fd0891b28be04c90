package inlay.blocks.store.replica;

import inlay.blocks.store.Journal;
import inlay.blocks.store.JournalFollower;
import inlay.blocks.store.Tables;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * This node's copy, in {@code state.db}, of what cannot be fetched again: stories, pushes and their
 * deletions. Without Redis it is the only copy.
 *
 * <p>A write goes to Redis, where compare-and-swap orders it among other nodes' writes, and then to
 * {@code state.db}; only then is it acknowledged. The other nodes hear of it and copy it, so it
 * also outlives the node that took it. Each value is {@link Versioned}, and a deletion is a value.
 * So there is one repair for every case: compare a key in both places, and give both the newer
 * value. The {@link Reconciler} does that for all keys when the node starts and when Redis has lost
 * data. It restores Redis, fills a new node, and moves a node's data to its first Redis.
 */
public final class Replica implements AutoCloseable {
  /** Of the keys in {@link Tables} that hold versions, deletions and the like. */
  public static final String KEY_PREFIX = "replica:";

  /** How long a lasting value's deletion is kept. */
  public static final Duration DELETIONS_KEPT = Duration.ofDays(30);

  private final Tables local;
  private final Optional<Tables> redis;
  private final InstantSource clock;
  private final WriteNotices notices;
  private final Optional<JournalFollower> follower;
  private final Optional<Reconciler> reconciler;
  private final Map<String, ReplicatedTable> tables = new ConcurrentSkipListMap<>();

  /** What the nodes of a site share. */
  public record Shared(Tables tables, Journal notices) {}

  public Replica(Tables local, Optional<Shared> shared, InstantSource clock) {
    this.local = local;
    this.redis = shared.map(Shared::tables);
    this.clock = clock;
    this.notices = new WriteNotices(shared.map(Shared::notices));
    this.follower = shared.map(it -> new JournalFollower("writes", it.notices(), notices));
    this.reconciler = shared.map(it -> new Reconciler(tables, notices, local, it.tables(), clock));
  }

  /** Every table must have been asked for before {@link #start}. */
  public ReplicatedTable table(ReplicatedTable.Spec spec) {
    return tables.computeIfAbsent(
        spec.name(), first -> new ReplicatedTable(spec, local, redis, notices, clock));
  }

  public void start() {
    follower.ifPresent(JournalFollower::start);
    reconciler.ifPresent(Reconciler::start);
  }

  /** Has every key compared. It returns at once. */
  public void redisMayHaveLostData() {
    notices.anyKeyMayDiffer();
  }

  /** Removes expired values and deletions, and starts the hourly comparison if due. It blocks. */
  public void forgetExpired() {
    reconciler.ifPresent(Reconciler::wake);
    tables.values().forEach(table -> table.upkeep().forgetExpired());
  }

  @Override
  public void close() {
    follower.ifPresent(JournalFollower::close);
    reconciler.ifPresent(Reconciler::close);
  }
}
