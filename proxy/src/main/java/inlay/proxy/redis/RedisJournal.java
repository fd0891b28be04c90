package inlay.proxy.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Journal;
import inlay.blocks.store.Position;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.XReadArgs;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A journal as a Redis Stream whose IDs are the entries' numbers, beside a hash that names the
 * epoch.
 *
 * <p>A reader does not wait on that stream, because a new epoch starts again at 1 and would not
 * wake it. It waits on a second stream, the bell, which holds one entry with a time as its ID, and
 * then reads through the script that checks the epoch.
 */
final class RedisJournal implements Journal {
  private static final Script APPEND = Script.load("journal-open.lua", "journal-append.lua");
  private static final Script READ = Script.load("journal-open.lua", "journal-read.lua");
  private static final long MAX_BYTES = 64 << 20;

  /** An epoch can end without a ring, so a reader looks at least this often. */
  private static final long LONGEST_WAIT_MILLIS = 1_000;

  private static final long WAIT_WITHOUT_LANE_MILLIS = 20;

  private final RedisLink link;
  private final CircuitBreaker breaker;
  private final int lane;
  private final String bell;
  private final List<String> keys;
  private final int maxEntries;
  private final Duration maxAge;

  private record Reading(Batch batch, String lastRing) {}

  RedisJournal(
      RedisLink link, CircuitBreaker breaker, String name, int maxEntries, Duration maxAge) {
    String group = "journal:" + name;
    this.link = link;
    this.breaker = breaker;
    this.lane = breaker.addLane();
    this.bell = link.key(group, "bell");
    this.keys = List.of(link.key(group, "state"), link.key(group, "entries"), bell);
    this.maxEntries = maxEntries;
    this.maxAge = maxAge;
  }

  @Override
  public CompletableFuture<Position> append(byte[] entry) {
    return link.<List<Object>>eval(
            APPEND,
            ScriptOutputType.MULTI,
            keys,
            UUID.randomUUID(),
            entry,
            maxEntries,
            maxAge.toMillis(),
            MAX_BYTES)
        .thenApply(RedisJournal::position);
  }

  @Override
  public CompletableFuture<Batch> read(Position after, Duration patience) {
    long millis = Math.min(patience.toMillis(), LONGEST_WAIT_MILLIS);
    // A link that is still making its first connection is no outage.
    return breaker
        .firstAttempt()
        .thenCompose(ended -> look(after))
        .thenCompose(
            first -> {
              Batch batch = first.batch();
              if (millis <= 0 || !batch.entries().isEmpty() || !batch.after().equals(after)) {
                return completedFuture(first);
              }
              return awaitRing(first.lastRing(), millis).thenCompose(rung -> look(after));
            })
        .thenApply(Reading::batch);
  }

  private CompletableFuture<Reading> look(Position after) {
    return link.<List<Object>>eval(
            READ, ScriptOutputType.MULTI, keys, UUID.randomUUID(), after.epoch(), after.number())
        .thenApply(
            response -> {
              List<byte[]> entries = response.stream().skip(4).map(byte[].class::cast).toList();
              var batch = new Batch(position(response), entries, (Long) response.get(2));
              return new Reading(batch, new String((byte[]) response.get(3), UTF_8));
            });
  }

  @SuppressWarnings("unchecked") // Lettuce takes the streams as generic varargs.
  private CompletableFuture<?> awaitRing(String lastRing, long millis) {
    if (!breaker.hasLane(lane)) {
      return new CompletableFuture<Boolean>()
          .completeOnTimeout(false, WAIT_WITHOUT_LANE_MILLIS, TimeUnit.MILLISECONDS);
    }
    return breaker.run(
        lane,
        CircuitBreaker.TIMEOUT.plusMillis(millis),
        redis ->
            redis.xread(
                XReadArgs.Builder.block(millis), XReadArgs.StreamOffset.from(bell, lastRing)));
  }

  private static Position position(List<Object> response) {
    return new Position(new String((byte[]) response.get(0), UTF_8), (Long) response.get(1));
  }
}
