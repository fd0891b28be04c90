package inlay.proxy.stream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.page.BlockRef;
import inlay.blocks.store.FairShares;
import inlay.proxy.admin.Json;
import inlay.proxy.http.Request;
import inlay.proxy.http.Response;
import inlay.proxy.metrics.SiteSnapshot;
import io.netty.channel.EventLoop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;

/**
 * A site's open event streams. They outlive a reload.
 *
 * <p>An open page shows what a reload of it would. A push refreshes its {@link Topic} at once. All
 * else that changes a fragment, such as a slot's end, a purge or a push's start, is found by asking
 * each topic's block at every tick, as a hit would. With no stream open there is nothing to ask.
 */
public final class Streams {
  /** An idle stream has a heartbeat after one or two of these; proxies usually wait a minute. */
  private static final long SWEEP_MILLIS = 15_000;

  private record Config(Map<String, Block> blocks, int limit) {}

  /** Why a stream was not opened. */
  enum Refusal {
    /** The node has no room for it, or ended it to make room for another address. */
    LIMIT,
    /** None of its blocks is signed for its host, and streamed. */
    UNKNOWN,
    /** The node is stopping, or cannot look up another node's key. */
    UNAVAILABLE
  }

  final Signatures signatures;
  private final Topics topics;
  private final Map<EventLoop, DeliveryQueue> queues = new ConcurrentHashMap<>();
  private final LongAdder delivered = new LongAdder();
  private final Map<Refusal, Long> refused = new ConcurrentHashMap<>();
  private volatile Config config = new Config(Map.of(), 0);

  /** This site's share of the node's limit on streams. */
  private volatile int allowed = Integer.MAX_VALUE;

  private volatile boolean draining;
  private long sweptAt;

  public Streams(Signatures signatures, Executor workers) {
    this.signatures = signatures;
    this.topics = new Topics(ref -> new Topic(ref, name -> config.blocks().get(name), workers));
  }

  /** {@code blocks} are the streamed ones. A lower limit does not itself close a stream. */
  public void configure(Map<String, Block> blocks, int limit) {
    config = new Config(blocks, limit);
  }

  /** Shares the limit with the node's other sites. Streams end here to make room for theirs. */
  public void share(FairShares.Member shares) {
    int limit = config.limit();
    shares.share(
        "streams",
        limit,
        topics::streams,
        share -> {
          allowed = (int) share;
          if (share < limit) {
            topics.trimTo(share);
          }
        });
  }

  public String sign(BlockRef ref) {
    return signatures.sign(ref);
  }

  /** Says that the pushed fragment with this {@link BlockRef#key} has changed. */
  public void changed(String key) {
    topics.refresh(key);
  }

  public void tick(long now) {
    topics.refreshAll();
    signatures.tick(now);
    if (Math.abs(now - sweptAt) >= SWEEP_MILLIS) {
      sweptAt = now;
      queues.values().forEach(queue -> queue.forEach(Subscriber::sweep));
    }
  }

  /** Ends every stream, and refuses new ones. */
  public void drain() {
    draining = true;
    endAll();
  }

  public void endAll() {
    queues.values().forEach(queue -> queue.forEach(Subscriber::end));
  }

  public SiteSnapshot.Streams load() {
    Map<String, Long> refusals = new TreeMap<>();
    for (Refusal refusal : Refusal.values()) {
      refusals.put(refusal.name().toLowerCase(Locale.ROOT), refused.getOrDefault(refusal, 0L));
    }
    return new SiteSnapshot.Streams(
        topics.streams(), config.limit(), topics.size(), delivered.sum(), refusals);
  }

  /** Answers a request whose subscriptions are all signed. Called on its event loop. */
  CompletableFuture<Response> open(Request request, List<Subscription> signed) {
    // A block that is asked for twice, in two versions, gets a version that no fragment has, so
    // that
    // the newest is sent.
    Map<String, Subscription> byKey = new LinkedHashMap<>();
    signed.stream()
        .filter(each -> config.blocks().containsKey(each.ref().name()))
        .forEach(
            each ->
                byKey.merge(
                    each.ref().key(), each, (one, other) -> new Subscription(one.ref(), "", "?")));
    if (byKey.isEmpty()) {
      return completedFuture(refuse(Refusal.UNKNOWN));
    }
    DeliveryQueue queue =
        queues.computeIfAbsent(request.loop(), loop -> new DeliveryQueue(loop, delivered));
    if (draining) {
      return completedFuture(refuse(Refusal.UNAVAILABLE));
    }
    List<BlockRef> refs = byKey.values().stream().map(Subscription::ref).toList();
    StreamsByAddress.Lease lease =
        topics
            .acquire(request.head().client().network(), refs, Math.min(allowed, config.limit()))
            .orElse(null);
    if (lease == null) {
      return completedFuture(refuse(Refusal.LIMIT));
    }
    String[] versions = byKey.values().stream().map(Subscription::version).toArray(String[]::new);
    var subscriber = new Subscriber(request, queue, topics, lease, versions);
    lease
        .revoked()
        .thenRunAsync(
            () -> {
              refused.merge(Refusal.LIMIT, 1L, Long::sum);
              subscriber.end();
            },
            request.loop());
    // A topic can be a tick behind the page, and would otherwise send it the fragment before.
    return CompletableFuture.allOf(
            lease.topics().stream().map(Topic::refresh).toArray(CompletableFuture<?>[]::new))
        .thenApply(current -> StreamEndpoint.response(subscriber.pipe));
  }

  Response refuse(Refusal refusal) {
    refused.merge(refusal, 1L, Long::sum);
    return switch (refusal) {
      case UNKNOWN ->
          Json.error(403, "expected a streamed block, signed as in a page of this host");
      case LIMIT ->
          Json.error(503, "this node has no room for another stream").with("Retry-After", "30");
      case UNAVAILABLE ->
          Json.error(503, "this node cannot open a stream just now").with("Retry-After", "5");
    };
  }

  public boolean isAnyOpen() {
    return topics.streams() > 0;
  }
}
