package inlay.blocks.store;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Policy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Makes the sites of a node share each limit that one site would have alone, such as the memory for
 * pages. The division is max-min fair: a site may use what the others leave, and when there is not
 * enough, those that use most give way. So none is ever pushed below an equal share.
 *
 * <p>Limits follow use at each {@link #rebalance}, so nothing here is on a request's path. Between
 * two, sites that grow at once can pass the total by what they take in that time.
 */
public final class FairShares {
  /**
   * A limit is left as it is while it is at most this fraction too low, since setting one costs.
   */
  private static final int TOLERANCE = 32;

  private final Map<String, List<Claim>> byKind = new HashMap<>();

  private static final class Claim {
    final long ceiling;
    final LongSupplier used;
    final LongConsumer setLimit;
    long limit = Long.MAX_VALUE;
    long lastUsed;

    Claim(long ceiling, LongSupplier used, LongConsumer setLimit) {
      this.ceiling = ceiling;
      this.used = used;
      this.setLimit = setLimit;
      measure();
    }

    void measure() {
      lastUsed = Math.min(ceiling, used.getAsLong());
    }

    void limitTo(long level) {
      long wanted = Math.min(level, ceiling);
      boolean tooLow = wanted == ceiling ? limit < wanted : wanted - limit > wanted / TOLERANCE;
      if (wanted < limit || tooLow) {
        limit = wanted;
        setLimit.accept(wanted);
      }
    }
  }

  public Member join() {
    return new Member();
  }

  /** Called a few times a second. */
  public synchronized void rebalance() {
    for (List<Claim> claims : byKind.values()) {
      long total = 0;
      long[] used = new long[claims.size()];
      int next = 0;
      for (Claim claim : claims) {
        total = Math.max(total, claim.ceiling);
        used[next++] = claim.lastUsed;
      }
      long level = level(total, used);
      claims.forEach(claim -> claim.limitTo(level));
    }
  }

  /** The highest limit for all that keeps the sum within the total, if the largest grows to it. */
  static long level(long total, long[] used) {
    Arrays.sort(used);
    long left = total;
    for (int i = 0; i < used.length - 1; i++) {
      long equalShare = left / (used.length - i);
      if (used[i] > equalShare) {
        return equalShare;
      }
      left -= used[i];
    }
    return left;
  }

  private static Policy.Eviction<?, ?> bound(Cache<?, ?> cache) {
    return cache.policy().eviction().orElseThrow();
  }

  /** In the unit of the cache's bound, which is a weight or a number of entries. */
  private static long used(Cache<?, ?> cache) {
    return bound(cache).weightedSize().orElseGet(cache::estimatedSize);
  }

  /** One site's claims. A new claim of a kind replaces the last. */
  public final class Member implements AutoCloseable {
    private final Map<String, Claim> claims = new HashMap<>();

    private Member() {}

    /** Reads what the site uses, for the next {@link #rebalance}. */
    public void measure() {
      synchronized (FairShares.this) {
        claims.values().forEach(Claim::measure);
      }
    }

    /**
     * Claims a share. The two functions must be quick, and must not call this class.
     *
     * @param ceiling the most that this site may have; the highest of a kind is the node's total
     */
    public void share(String kind, long ceiling, LongSupplier used, LongConsumer setLimit) {
      synchronized (FairShares.this) {
        var claim = new Claim(ceiling, used, setLimit);
        List<Claim> all = byKind.computeIfAbsent(kind, first -> new ArrayList<>());
        all.remove(claims.put(kind, claim));
        all.add(claim);
      }
    }

    /** Claims a share for caches with equal bounds, which no share has lowered yet. */
    public void share(String kind, List<Cache<?, ?>> caches) {
      share(
          kind,
          caches.stream().mapToLong(cache -> bound(cache).getMaximum()).sum(),
          () -> caches.stream().mapToLong(FairShares::used).sum(),
          limit -> caches.forEach(cache -> bound(cache).setMaximum(limit / caches.size())));
    }

    /** Claims a share that does not follow use: the total is divided equally, within ceilings. */
    public void divide(String kind, long ceiling, LongConsumer setLimit) {
      share(kind, ceiling, () -> ceiling, setLimit);
    }

    @Override
    public void close() {
      synchronized (FairShares.this) {
        claims.forEach((kind, claim) -> requireNonNull(byKind.get(kind)).remove(claim));
        claims.clear();
      }
    }
  }
}
