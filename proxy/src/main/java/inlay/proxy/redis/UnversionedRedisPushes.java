package inlay.proxy.redis;

import inlay.blocks.store.Batches;
import inlay.blocks.store.UnversionedPush;
import inlay.blocks.store.replica.Replica;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Reads the pushed fragments that releases with state formats 1 and 2 kept in Redis, each under a
 * key of its own, so that they can be migrated. The old keys are left to expire.
 */
public record UnversionedRedisPushes(RedisLink link, InstantSource clock) {
  private static final int KEYS_PER_SCAN = 1_000;
  private static final int PUSHES_PER_BATCH = 32;

  /** Gives all of them to {@code importer}. It blocks. */
  public void forEachBatch(Consumer<List<UnversionedPush>> importer) {
    // Every node of those releases writes this key, so without it there is no need to scan.
    String oldJournal = link.key("journal:pushes", "state");
    if (link.run(redis -> redis.exists(oldJournal)).join() == 0) {
      return;
    }
    ScanArgs match = ScanArgs.Builder.matches(link.key("push:*")).limit(KEYS_PER_SCAN);
    boolean any = false;
    for (ScanCursor cursor = ScanCursor.INITIAL; !cursor.isFinished(); ) {
      ScanCursor from = cursor;
      KeyScanCursor<String> page = link.run(redis -> redis.scan(from, match)).join();
      for (List<String> keys : Batches.of(page.getKeys(), PUSHES_PER_BATCH)) {
        var reads = keys.stream().map(this::read).toList();
        importer.accept(reads.stream().flatMap(read -> read.join().stream()).toList());
        any = true;
      }
      cursor = page;
    }
    if (!any) {
      link.run(redis -> redis.del(oldJournal)).join();
    }
  }

  private CompletableFuture<Optional<UnversionedPush>> read(String key) {
    // A push's name is percent-encoded, so "%" is all that its key has escaped.
    String name = key.substring(link.key("").length()).replace("%25", "%");
    return link.run(redis -> redis.pttl(key))
        .thenCombine(
            link.run(redis -> redis.get(key)),
            (ttl, value) ->
                Optional.ofNullable(value)
                    .map(
                        found ->
                            new UnversionedPush(
                                name,
                                found,
                                clock.millis()
                                    + (ttl < 0 ? Replica.DELETIONS_KEPT.toMillis() : ttl))));
  }
}
