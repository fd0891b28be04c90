package inlay.proxy.site;

import inlay.blocks.fragment.PushStore;
import inlay.blocks.store.Journal;
import inlay.blocks.store.Position;
import inlay.blocks.store.StoryNames;
import inlay.blocks.store.Tables;
import inlay.blocks.store.sqlite.SqlitePushes;
import inlay.blocks.store.sqlite.SqlitePushes.Row;
import inlay.blocks.store.sqlite.SqliteTables;
import inlay.blocks.store.sqlite.TablesMove;
import inlay.proxy.purge.PurgedTags;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Work on all the stories, views and pushes in {@code state.db}. It blocks, and needs one thread.
 */
final class LocalData {
  private final SqliteTables tables;
  private final SqlitePushes pushes;
  private final PushStore pushStore;
  private final Journal purgeLog;
  private final Set<String> changedInRedis = new HashSet<>();
  private Position erasedThrough = Position.NOWHERE;
  private Position redisReadThrough = Position.NOWHERE;

  LocalData(SqliteTables tables, SqlitePushes pushes, Journal purgeLog, Executor workers) {
    this.tables = tables;
    this.pushes = pushes;
    this.pushStore = new PushStore(pushes, Optional.empty(), workers);
    this.purgeLog = purgeLog;
  }

  boolean isEmpty() {
    return !TablesMove.isNeeded(tables) && !hasPushes();
  }

  /**
   * Erases the pushes whose tags have been purged, in memory or not. The purge log hides them until
   * then, but it is trimmed, and does not move to Redis.
   */
  void erasePurgedPushes() {
    if (hasPushes()) {
      PurgedTags purged = PurgedTags.read(purgeLog, erasedThrough);
      if (!purged.lastPurged().isEmpty()) {
        forEachPush(row -> pushStore.eraseIfPurged(row.key(), row.value(), purged::anyPurgedAfter));
      }
      erasedThrough = purged.end();
    }
  }

  /** Moves everything to Redis. If it fails, it can be called again. */
  void moveTo(Tables redisTables, PushStore redisPushes, Journal redisPurgeLog) {
    new TablesMove(tables, redisTables, StoryNames.TABLE, () -> changedInRedis(redisPurgeLog))
        .run();
    erasePurgedPushes();
    forEachPush(
        row ->
            redisPushes
                .merge(row.key(), row.value(), row.ttl())
                .thenCompose(merged -> pushes.delete(row.key(), row.value())));
  }

  /**
   * Each edit or takedown of a story purges its tag, so the log names those that other nodes made.
   */
  private Set<String> changedInRedis(Journal redisPurgeLog) {
    PurgedTags purged = PurgedTags.read(redisPurgeLog, redisReadThrough);
    String prefix = StoryNames.TAG_PREFIX;
    for (String tag : purged.lastPurged().keySet()) {
      if (tag.startsWith(prefix)) {
        changedInRedis.add(tag.substring(prefix.length()));
      }
    }
    redisReadThrough = purged.end();
    return changedInRedis;
  }

  private boolean hasPushes() {
    return !pushes.scan("").join().isEmpty();
  }

  private void forEachPush(Function<Row, CompletableFuture<?>> action) {
    List<Row> rows = pushes.scan("").join();
    while (!rows.isEmpty()) {
      CompletableFuture.allOf(rows.stream().map(action).toArray(CompletableFuture<?>[]::new))
          .join();
      rows = pushes.scan(rows.get(rows.size() - 1).key()).join();
    }
  }
}
