package inlay.blocks.store;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Expiring values that all nodes of a site share. No call blocks or throws: a store that cannot be
 * reached fails the future, within a second of silence.
 */
public interface KeyValueStore {
  CompletableFuture<Optional<byte[]>> get(String key);

  /** Writes only if the key now holds {@code expected}, where null means that it holds nothing. */
  CompletableFuture<Boolean> swap(
      String key, byte @Nullable [] expected, byte[] value, Duration ttl);

  /** Deletes only if the key now holds {@code expected}. */
  CompletableFuture<Boolean> delete(String key, byte[] expected);
}
