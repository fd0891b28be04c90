package inlay.proxy.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.FairShares;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The URLs that unsafe requests such as POST have lately invalidated on this node. */
final class Invalidations {
  private static final long MAX_BYTES = 2 << 20;
  private static final Duration TIME_TO_FOLLOW_A_REDIRECT = Duration.ofMinutes(1);

  /** A time on the scale of {@link Ticket#startedAt}, and on that of lifetimes. */
  record Moment(long nanos, long millis) {}

  /** A client that was sent to a URL. Clients that share an address often differ in browser. */
  private record Redirect(Url url, String address, int userAgent) {
    static Redirect of(Url url, RequestHead request) {
      return new Redirect(
          url,
          request.client().address(),
          Objects.hashCode(request.header(HttpHeaderNames.USER_AGENT)));
    }
  }

  private final Cache<Url, Moment> latest =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_BYTES)
          .weigher((Url url, Moment moment) -> weight(url))
          .build();
  private final Cache<Redirect, Boolean> redirects =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .expireAfterWrite(TIME_TO_FOLLOW_A_REDIRECT)
          .maximumWeight(MAX_BYTES)
          .weigher((Redirect redirect, Boolean present) -> weight(redirect.url()))
          .build();

  void share(FairShares.Member shares) {
    shares.share("invalidations", List.of(latest, redirects));
  }

  void add(Url url, long now) {
    latest.put(url, new Moment(System.nanoTime(), now));
  }

  Optional<Moment> latest(Url url) {
    return Optional.ofNullable(latest.getIfPresent(url));
  }

  /** Marks an entry whose fetch began before the last invalidation of its URL. */
  CacheEntry mark(CacheEntry entry) {
    latest(entry.key().url())
        .filter(moment -> !entry.isInvalidated() && moment.nanos() - entry.startedAt() > 0)
        .ifPresent(moment -> entry.invalidate(moment.millis()));
    return entry;
  }

  void addRedirect(Url url, RequestHead sender) {
    redirects.put(Redirect.of(url, sender), true);
  }

  /** Whether an unsafe request of this client's has just been redirected to the URL. */
  boolean wasRedirected(Url url, RequestHead request) {
    return redirects.getIfPresent(Redirect.of(url, request)) != null;
  }

  private static int weight(Url url) {
    return 250 + url.host().length() + url.target().length();
  }
}
