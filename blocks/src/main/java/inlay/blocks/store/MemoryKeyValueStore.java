package inlay.blocks.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a node without Redis may lose at a restart: rendered fragments, their modes, and leases. */
public final class MemoryKeyValueStore implements KeyValueStore, BlobCache {
  private static final long MAX_BYTES = 32 << 20;
  private static final int ENTRY_OVERHEAD = 160;

  private record Expiring(byte[] value, Duration ttl, long writtenAt) {}

  private final InstantSource clock;
  private final Cache<String, Expiring> cache;

  public MemoryKeyValueStore(InstantSource clock) {
    this.clock = clock;
    cache =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()))
            .maximumWeight(MAX_BYTES)
            .weigher(
                (String key, Expiring entry) ->
                    ENTRY_OVERHEAD + key.length() + entry.value().length)
            .expireAfter(Expiry.writing((String key, Expiring entry) -> entry.ttl()))
            .build();
  }

  @Override
  public CompletableFuture<Optional<byte[]>> get(String key) {
    // A value from before the clock was set back would otherwise outlast its lifetime.
    return completedFuture(
        Optional.ofNullable(cache.getIfPresent(key))
            .filter(entry -> entry.writtenAt() <= clock.millis())
            .map(Expiring::value));
  }

  @Override
  public CompletableFuture<Void> put(String key, byte[] value, Duration ttl) {
    cache.put(key, new Expiring(value, ttl, clock.millis()));
    return completedFuture(null);
  }

  @Override
  public synchronized CompletableFuture<Boolean> swap(
      String key, byte @Nullable [] expected, byte[] value, Duration ttl) {
    return holds(key, expected)
        ? put(key, value, ttl).thenApply(done -> true)
        : completedFuture(false);
  }

  @Override
  public CompletableFuture<Void> delete(String key) {
    cache.invalidate(key);
    return completedFuture(null);
  }

  @Override
  public synchronized CompletableFuture<Boolean> delete(String key, byte[] expected) {
    return holds(key, expected) ? delete(key).thenApply(done -> true) : completedFuture(false);
  }

  public void share(FairShares.Member shares) {
    shares.share("values", List.of(cache));
  }

  private boolean holds(String key, byte @Nullable [] expected) {
    return Arrays.equals(get(key).join().orElse(null), expected);
  }
}
