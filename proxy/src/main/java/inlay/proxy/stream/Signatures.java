package inlay.proxy.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Digest;
import inlay.blocks.page.Hmac;
import inlay.blocks.store.KeyValueStore;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Signs each streamed block as a page names it, with its parameters, scheme and host. A stream
 * takes only signed blocks, so a client can make nothing render, and read no push, that is not in a
 * page of that host.
 *
 * <p>Each node signs with a key of its own, and a signature begins with that key's ID. A page can
 * reach its reader through any node, so keys are copied to the shared store.
 */
public final class Signatures {

  private static final int ID_LENGTH = 6;
  private static final int MAC_BYTES = 9;
  private static final Pattern FORM = Pattern.compile("[0-9a-f]{6}[\\w-]{12}");
  private static final int MAX_KEYS_PER_STREAM = 16;
  private static final long PUBLISH_EVERY_MILLIS = 30_000;

  /** Longer than a page stays stored after the node that signed it has gone. */
  private static final Duration KEY_LIFETIME = Duration.ofDays(400);

  private final byte[] ownKey;
  private final String ownId;
  private final KeyValueStore shared;
  private final Cache<String, byte[]> otherKeys = Caffeine.newBuilder().maximumSize(1_000).build();
  private volatile boolean inUse;
  private long publishedAt;

  public Signatures(String key, KeyValueStore shared) {
    this.ownKey = key.getBytes(UTF_8);
    this.ownId = Digest.hex(key).substring(0, ID_LENGTH);
    this.shared = shared;
  }

  public String sign(BlockRef ref) {
    if (!inUse) {
      inUse = true;
      publish();
    }
    return ownId + mac(ownKey, ref.siteKey());
  }

  /** Publishes the key again from time to time, since the store may have been away, or lost it. */
  void tick(long now) {
    if (inUse && Math.abs(now - publishedAt) >= PUBLISH_EVERY_MILLIS) {
      publishedAt = now;
      publish();
    }
  }

  /** The subscriptions that are signed. Fails if a key cannot be looked up just now. */
  CompletableFuture<List<Subscription>> signed(List<Subscription> asked) {
    List<Subscription> wellFormed =
        asked.stream().filter(each -> FORM.matcher(each.signature()).matches()).toList();
    CompletableFuture<?>[] lookups =
        wellFormed.stream()
            .map(Signatures::keyId)
            .distinct()
            .filter(id -> key(id) == null)
            .limit(MAX_KEYS_PER_STREAM)
            .map(
                id ->
                    shared
                        .get(storeKey(id))
                        .thenAccept(found -> found.ifPresent(key -> otherKeys.put(id, key))))
            .toArray(CompletableFuture<?>[]::new);
    return CompletableFuture.allOf(lookups)
        .thenApply(all -> wellFormed.stream().filter(this::isSigned).toList());
  }

  private boolean isSigned(Subscription subscription) {
    byte[] key = key(keyId(subscription));
    return key != null
        && MessageDigest.isEqual(
            mac(key, subscription.ref().siteKey()).getBytes(UTF_8),
            subscription.signature().substring(ID_LENGTH).getBytes(UTF_8));
  }

  private byte @Nullable [] key(String id) {
    return id.equals(ownId) ? ownKey : otherKeys.getIfPresent(id);
  }

  private void publish() {
    shared.swap(storeKey(ownId), null, ownKey, KEY_LIFETIME);
  }

  private static String keyId(Subscription subscription) {
    return subscription.signature().substring(0, ID_LENGTH);
  }

  private static String storeKey(String id) {
    return "stream-key:" + id;
  }

  private static String mac(byte[] key, String text) {
    return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(new Hmac(key).of(text), MAC_BYTES));
  }
}
