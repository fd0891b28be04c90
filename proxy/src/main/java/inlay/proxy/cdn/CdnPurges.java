package inlay.proxy.cdn;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Digest;
import inlay.blocks.store.Tables;
import inlay.proxy.metrics.SiteSnapshot;
import inlay.proxy.purge.PurgeLog;
import inlay.proxy.purge.Target;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Gets a site's purges and pushes to its CDN. It outlives reloads. Each of several Varnish servers
 * has a {@link Forwarder} of its own, so that one which is down holds up no other.
 */
public final class CdnPurges implements AutoCloseable {
  private static final long CLOSE_WITHIN_MILLIS = 1_000;

  private final PurgeLog log;
  private final Tables tables;
  private final boolean shared;
  private final InstantSource clock;
  private final Executor workers;
  private volatile Map<String, Forwarder> forwarders = Map.of();

  /** {@code shared} if other nodes have the same log and tables. */
  public CdnPurges(
      PurgeLog log, Tables tables, boolean shared, InstantSource clock, Executor workers) {
    this.log = log;
    this.tables = tables;
    this.shared = shared;
    this.clock = clock;
    this.workers = workers;
    log.onApplied(applied -> forwarders.values().forEach(each -> each.purged(applied)));
  }

  /**
   * Calls must not overlap.
   *
   * @param shapingPages changes whenever a setting does that may alter a page
   */
  public void configure(Optional<CdnSettings> settings, String shapingPages) {
    Map<String, Forwarder> old = new HashMap<>(forwarders);
    Map<String, Forwarder> next = new LinkedHashMap<>();
    for (CdnSettings cdn : settings.stream().toList()) {
      var edition =
          new ForwardingState.Edition(cdn.tags().site(), Digest.hex(shapingPages + cdn.describe()));
      for (PurgeApi api : cdn.apis()) {
        var terms = new Forwarder.Terms(api, cdn.limits(), cdn.timeout(), cdn.tags(), edition);
        Forwarder forwarder = old.remove(api.name());
        if (forwarder == null) {
          var store = new ForwardingStore(tables, shared, api.name());
          forwarder = new Forwarder(terms, store, log, clock, workers);
        }
        forwarder.configure(terms);
        next.put(api.name(), forwarder);
      }
    }
    forwarders = next;
    old.values().forEach(Forwarder::close);
  }

  /** Called after a block was pushed or deleted. Its sender is answered once this completes. */
  public CompletableFuture<?> pushed(BlockRef block) {
    return forEach(forwarder -> forwarder.pushed(tags -> tags.forPush(block)));
  }

  /** An invalidation goes the way of a push: outside the purge log, and after purges. */
  void invalidated(Target.ExactUrl url) {
    forEach(forwarder -> forwarder.pushed(tags -> tags.forInvalidation(url)));
  }

  /** Called a few times a second. */
  public void tick(long now) {
    forwarders.values().forEach(forwarder -> forwarder.tick(now));
  }

  /** Whether a page that leaves now will be purged at the CDN when it should be. */
  boolean areArriving(long now) {
    for (Forwarder forwarder : forwarders.values()) {
      if (!forwarder.isReliable(now)) {
        return false;
      }
    }
    return log.disconnectedSince() == 0;
  }

  public List<SiteSnapshot.Cdn> snapshot() {
    long now = clock.millis();
    return forwarders.values().stream().map(forwarder -> forwarder.snapshot(now)).toList();
  }

  @Override
  public void close() {
    forEach(Forwarder::close)
        .handle((done, failure) -> true)
        .completeOnTimeout(false, CLOSE_WITHIN_MILLIS, MILLISECONDS)
        .join();
  }

  private CompletableFuture<?> forEach(Function<Forwarder, CompletableFuture<?>> action) {
    return CompletableFuture.allOf(
        forwarders.values().stream().map(action).toArray(CompletableFuture<?>[]::new));
  }
}
