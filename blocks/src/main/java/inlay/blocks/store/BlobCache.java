package inlay.blocks.store;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A cache of pages or rendered fragments within a byte budget, since clients can ask for any number
 * of them. A write past the budget evicts only other entries of the same cache. No call blocks or
 * throws.
 */
public interface BlobCache {
  CompletableFuture<Optional<byte[]>> get(String key);

  CompletableFuture<Void> put(String key, byte[] value, Duration ttl);

  CompletableFuture<Void> delete(String key);
}
