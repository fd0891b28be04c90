package inlay.proxy.cookies;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.FairShares;
import inlay.proxy.http.ClientInfo;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Finds the Cookie headers that readers at many addresses share. Such a header holds a choice, like
 * a language, and identifies nobody. The cookies of a header are counted together, so that mixing
 * shared values cannot multiply a page's copies. Both tables admit by frequency, so junk does not
 * push out what readers really send.
 */
final class SharedCookies {
  /** More than one phone is likely to have within {@link #WINDOW}. */
  static final int ADDRESSES = 8;

  static final int MAX_SHARED = 64;
  private static final int MAX_CANDIDATES = 4_000;
  private static final int MAX_LENGTH = 1_024;
  private static final Duration WINDOW = Duration.ofHours(1);
  private static final Duration KEPT_UNUSED = Duration.ofDays(1);

  private final Cache<String, Set<String>> candidates;
  private final Cache<String, Boolean> shared;

  SharedCookies(InstantSource clock) {
    candidates = table(clock).maximumSize(MAX_CANDIDATES).expireAfterWrite(WINDOW).build();
    shared = table(clock).maximumSize(MAX_SHARED).expireAfterAccess(KEPT_UNUSED).build();
  }

  private static Caffeine<Object, Object> table(InstantSource clock) {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()));
  }

  void share(FairShares.Member shares) {
    shares.share("Cookie headers", List.of(candidates));
  }

  boolean contains(String header) {
    return shared.getIfPresent(header) != null;
  }

  /** Counts a reader who sent a header that is not yet shared. */
  void count(String header, ClientInfo client) {
    if (header.length() > MAX_LENGTH) {
      return;
    }
    Set<String> networks = candidates.get(header, first -> new HashSet<>());
    synchronized (networks) {
      networks.add(client.network());
      if (networks.size() >= ADDRESSES) {
        shared.put(header, true);
        candidates.invalidate(header);
      }
    }
  }
}
