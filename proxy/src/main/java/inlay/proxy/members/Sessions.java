package inlay.proxy.members;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.Failures;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import inlay.blocks.store.SiteLog;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.OriginRequestHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Remembers whose each session is, by a hash of its cookie. An answer is judged by the purges since
 * it was asked for, as a page is, so a purge of any strength ends it on every node, even while it
 * is on its way. Admission is by frequency, so made-up sessions push out no member who is reading.
 */
public final class Sessions {
  private static final long MAX_BYTES = 32 << 20;

  /**
   * How long a session bypasses after an answer that could not be read; also the pause between
   * warnings.
   */
  private static final long RETRY_MILLIS = 60_000;

  private record Known(Optional<Member> member, PurgeStamp stamp, long from, long until) {
    int weight() {
      return 400 + 8 * stamp.subject().tags().size() + member.map(Member::weight).orElse(0);
    }
  }

  private final SiteLog logger = SiteLog.of(Sessions.class);
  private final Cache<String, Known> known =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_BYTES)
          .weigher((String hash, Known session) -> session.weight())
          .build();

  private final SessionEndpoints endpoints;
  private final Purges purges;
  private final InstantSource clock;
  private volatile long quietUntil;

  Sessions(SessionEndpoints endpoints, Purges purges, InstantSource clock) {
    this.endpoints = endpoints;
    this.purges = purges;
    this.clock = clock;
  }

  /**
   * Gives nothing for a session that must bypass, as all do while a sign-out could go unheard.
   * Fails if the origin or its queue does. Must be called on the reader's event loop.
   */
  public CompletableFuture<Optional<Member>> find(
      Session session, Device device, Request reader, InternalClient client, long now) {
    if (purges.disconnectedSince() != 0) {
      return completedFuture(Optional.empty());
    }
    String hash = session.hash(device);
    Known last = known.getIfPresent(hash);
    if (last != null && now >= last.from && now < last.until && isUnpurged(last)) {
      return completedFuture(last.member);
    }
    long mark = purges.now();
    HttpHeaders headers = OriginRequestHeaders.anonymous(device);
    session.addTo(Headers.NONE, client.origin()).forEach(headers::set);
    Url url = session.rest().url().withTarget(session.endpoint().target());
    return client
        .getFor(reader, url, headers, SessionAnswer.MAX_BYTES)
        .thenApply(response -> SessionAnswer.read(response, session, client.origin()))
        .exceptionally(thrown -> unreadable(thrown, session))
        .thenApply(
            answer -> {
              var stamp = new PurgeStamp(PurgeSubject.tagged(answer.tags()), mark);
              var fresh = new Known(answer.member(), stamp, now, now + answer.lifetimeMillis());
              known.put(hash, fresh);
              return isUnpurged(fresh) ? fresh.member : Optional.empty();
            });
  }

  private boolean isUnpurged(Known session) {
    return session.stamp.verdict(purges) == Purges.Verdict.VALID;
  }

  /**
   * An answer that is wrong or too large makes the session bypass. Any other failure, such as a
   * timeout, is thrown again.
   */
  private SessionAnswer unreadable(Throwable thrown, Session session) {
    Throwable fault = Failures.cause(thrown);
    if (!(fault instanceof IllegalArgumentException || fault instanceof IllegalStateException)) {
      throw new CompletionException(fault);
    }
    // Forgetting the endpoint makes all members bypass until it is announced again. Anyone can
    // cause a bad answer, with a cookie that a firewall refuses, so this is rate-limited.
    if (clock.millis() >= quietUntil) {
      quietUntil = clock.millis() + RETRY_MILLIS;
      endpoints.forget(session.rest().host(), session.endpoint());
      logger.warn(
          "Signed-in readers bypass the cache, because of the answer from {}: {}",
          session.endpoint().target(),
          fault.getMessage());
    }
    return new SessionAnswer(Optional.empty(), RETRY_MILLIS, List.of());
  }

  /** For a session that has ended, or whose page says that it is in another group by now. */
  public void forget(Session session) {
    for (Device device : Device.values()) {
      known.invalidate(session.hash(device));
    }
  }

  public void share(FairShares.Member shares) {
    shares.share("sessions", List.of(known));
  }
}
