package inlay.proxy.cache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.FairShares;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Reason;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Remembers for two minutes the keys whose last response could not be shared, so that their
 * requests do not queue behind one another. The two kinds of marker have the names that Varnish
 * gives them.
 */
public final class UncacheableKeys {
  private static final Duration LIFETIME = Duration.ofMinutes(2);
  private static final long MAX_BYTES = 2 << 20;

  /** What the key's requests do in place of sharing a fetch. */
  public sealed interface Marker {}

  /** Each makes a neutral fetch of its own, which may be stored. */
  public record HitForMiss() implements Marker {}

  /** Each goes to the origin as it came, and nothing is stored. */
  public record HitForPass(Reason reason) implements Marker {}

  private final Cache<String, Marker> markers;

  public UncacheableKeys(InstantSource clock) {
    this.markers =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(() -> MILLISECONDS.toNanos(clock.millis()))
            .expireAfterWrite(LIFETIME)
            .maximumWeight(MAX_BYTES)
            .weigher((String id, Marker marker) -> 120 + id.length())
            .build();
  }

  public @Nullable Marker get(CacheKey key) {
    return markers.getIfPresent(key.id());
  }

  public void put(CacheKey key, Marker marker) {
    markers.put(key.id(), marker);
  }

  public void clear(CacheKey key) {
    markers.invalidate(key.id());
  }

  /** For a purge, since the change behind it may have made any page storable. */
  public void clearAll() {
    markers.invalidateAll();
  }

  public void share(FairShares.Member shares) {
    shares.share("uncacheable keys", List.of(markers));
  }
}
