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
 * wake it. It waits on a second stream, the signal, whose one entry is replaced on every change,
 * and then reads through the script that checks the epoch.
 */
final class RedisJournal implements Journal {
  private static final Script APPEND = Script.load("journal-open.lua", "journal-append.lua");
  private static final Script READ = Script.load("journal-open.lua", "journal-read.lua");
  private static final long MAX_BYTES = 64 << 20;

  /** An epoch can end without a signal, so a reader checks at least this often. */
  private static final long LONGEST_WAIT_MILLIS = 1_000;

  private static final long WAIT_WITHOUT_CONNECTION_MILLIS = 20;

  private final RedisLink link;
  private final CircuitBreaker breaker;

  private final String signalKey;
  private final List<String> keys;
  private final int maxEntries;
  private final Duration maxAge;

  /** Added at the first wait, since the reader of a {@link SharedSignal} never waits here. */
  private volatile int connection;

  private record Reading(Batch batch, String lastSignal) {}

  RedisJournal(
      RedisLink link, CircuitBreaker breaker, String name, int maxEntries, Duration maxAge) {
    String group = "journal:" + name;
    this.link = link;
    this.breaker = breaker;

    this.keys = keys(link, group);
    this.signalKey = keys.get(2);

    this.maxEntries = maxEntries;
    this.maxAge = maxAge;
  }

  /** The keys that journal-open.lua takes. */
  static List<String> keys(RedisLink link, String group) {
    return List.of(link.key(group, "state"), link.key(group, "entries"), link.key(group, "bell"));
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
            MAX_BYTES,
            System.currentTimeMillis())
        .thenApply(RedisJournal::position);
  }

  @Override
  public CompletableFuture<Batch> read(Position after, Duration longestWait) {
    long millis = Math.min(longestWait.toMillis(), LONGEST_WAIT_MILLIS);
    // Waits for the first attempt to connect, so that a start is not reported as an outage.
    return breaker
        .firstAttempt()
        .thenCompose(ended -> readNow(after))
        .thenCompose(
            first -> {
              Batch batch = first.batch();
              if (millis <= 0 || batch.isNewsTo(after)) {
                return completedFuture(first);
              }
              return awaitSignal(first.lastSignal(), millis)
                  .thenCompose(signalled -> readNow(after));
            })
        .thenApply(Reading::batch);
  }

  private CompletableFuture<Reading> readNow(Position after) {
    return link.<List<Object>>eval(
            READ, ScriptOutputType.MULTI, keys, UUID.randomUUID(), after.epoch(), after.number())
        .thenApply(
            response -> {
              List<byte[]> entries = response.stream().skip(5).map(byte[].class::cast).toList();
              boolean whole = (Long) response.get(4) == 1;
              var batch = new Batch(position(response), entries, (Long) response.get(2), whole);
              return new Reading(batch, new String((byte[]) response.get(3), UTF_8));
            });
  }

  @SuppressWarnings("unchecked") // Lettuce takes the streams as generic varargs.
  private CompletableFuture<?> awaitSignal(String lastSignal, long millis) {
    if (connection == 0) {
      connection = breaker.addConnection();
    }
    if (!breaker.hasConnection(connection)) {
      return new CompletableFuture<Boolean>()
          .completeOnTimeout(false, WAIT_WITHOUT_CONNECTION_MILLIS, TimeUnit.MILLISECONDS);
    }
    return breaker.run(
        connection,
        CircuitBreaker.TIMEOUT.plusMillis(millis),
        redis ->
            redis.xread(
                XReadArgs.Builder.block(millis),
                XReadArgs.StreamOffset.from(signalKey, lastSignal)));
  }

  private static Position position(List<Object> response) {
    return new Position(new String((byte[]) response.get(0), UTF_8), (Long) response.get(1));
  }
}
