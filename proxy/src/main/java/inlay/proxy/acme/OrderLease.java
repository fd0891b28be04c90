package inlay.proxy.acme;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.store.KeyValueStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Lets one node at a time talk to the authority. Its calls block, and throw CompletionException if
 * Redis does not answer.
 *
 * <p>An empty Redis does not prove that no node has a certificate. So a random epoch shows when it
 * has been emptied, each node then shares its certificates again, and none takes the lease until
 * the others have had time for that.
 */
final class OrderLease {
  private static final String LEASE = "acme:lease";
  private static final String EPOCH = "acme:epoch";
  private static final Duration LEASE_LIFETIME = Duration.ofSeconds(30);
  private static final Duration EPOCH_LIFETIME = Duration.ofDays(400);

  private final KeyValueStore store;
  private final long settleMillis;
  private final byte[] owner = random();
  private byte @Nullable [] epoch;
  private long epochSeenAt;
  private boolean held;

  /** {@code settle} is how long other nodes get to share what they have. */
  OrderLease(KeyValueStore store, Duration settle) {
    this.store = store;
    this.settleMillis = settle.toMillis();
  }

  /** Whether Redis may have lost something, or was out of reach, since the last call. */
  boolean isNewEpoch(long now) {
    byte[] known = epoch;
    epoch = null;
    Optional<byte[]> current = store.get(EPOCH).join();
    if (current.isEmpty()) {
      store.swap(EPOCH, null, random(), EPOCH_LIFETIME).join();
      current = store.get(EPOCH).join();
    }
    epoch = current.orElse(null);
    boolean changed = epoch == null || !Arrays.equals(known, epoch);
    if (changed) {
      epochSeenAt = now;
    }
    return changed;
  }

  /** Takes the lease, or extends it. */
  boolean acquire(long now) {
    boolean settled = Math.abs(now - epochSeenAt) >= settleMillis;
    held =
        (held || settled)
            && (store.swap(LEASE, owner, owner, LEASE_LIFETIME).join()
                || store.swap(LEASE, null, owner, LEASE_LIFETIME).join());
    return held;
  }

  void release() {
    if (held) {
      held = false;
      store.delete(LEASE, owner).join();
    }
  }

  private static byte[] random() {
    return UUID.randomUUID().toString().getBytes(UTF_8);
  }
}
