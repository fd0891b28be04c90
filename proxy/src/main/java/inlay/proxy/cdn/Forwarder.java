package inlay.proxy.cdn;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import inlay.blocks.store.Failures;
import inlay.blocks.store.Position;
import inlay.blocks.store.SiteLog;
import inlay.proxy.metrics.SiteSnapshot;
import inlay.proxy.purge.AppliedPurge;
import inlay.proxy.purge.PurgeLog;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * Forwards a site's purges and pushes to one API. It has no thread: it runs in rounds, one at a
 * time, which a purge, a push or the node's tick starts.
 *
 * <p>In a round the node reports how far it has applied the purge log, and reads the {@link
 * ForwardingState}. Unless another node holds the lease, it moves the cursor, takes the lease,
 * calls the CDN and stores the results. A node that dies or loses the lease leaves its tags in the
 * stored backlog, so a purge may be sent once more than needed, but is not lost. While the store
 * fails, a {@link DirectSender} stands in.
 */
final class Forwarder {
  private static final long REPORT_EVERY_MILLIS = 5_000;

  /** Ends before other nodes stop waiting for this one, by the clocks' greatest difference. */
  private static final long TRUSTED_FOR_MILLIS = ForwardingStore.REPORT_LASTS_MILLIS - 5_000;

  private static final long STUCK_AFTER_MILLIS = 60_000;
  private static final long LEASE_MARGIN_MILLIS = 2_000;

  /** What a reload may change. */
  record Terms(
      PurgeApi api,
      CallLimits limits,
      Duration timeout,
      CdnTags tags,
      ForwardingState.Edition edition) {}

  private final SiteLog logger = SiteLog.of(Forwarder.class);
  private final String node = UUID.randomUUID().toString();
  private final ForwardingStore store;
  private final PurgeLog log;
  private final InstantSource clock;
  private final Executor workers;
  private final CdnCaller caller;
  private final DirectSender direct;
  private final AtomicBoolean running = new AtomicBoolean();

  /** Purges applied here that may not be in the stored backlog yet. */
  private final TagSet recent = new TagSet();

  /** Pushes to store when that works again, since other nodes get them only then. */
  private final TagSet unstoredPushes = new TagSet();

  // Only rounds use these.

  private CdnBacklog stored = new CdnBacklog();
  private boolean storeFailing;

  private volatile Terms terms;
  private volatile boolean wanted;
  private volatile boolean busy = true;
  private volatile boolean closed;
  private volatile Position reported = Position.NOWHERE;
  private volatile long roundAt;
  private volatile long trustedSince;
  private volatile ForwardingProgress progress = ForwardingProgress.NONE;

  Forwarder(
      Terms terms, ForwardingStore store, PurgeLog log, InstantSource clock, Executor workers) {
    this.terms = terms;
    this.store = store;
    this.log = log;
    this.clock = clock;
    this.workers = workers;
    this.caller = new CdnCaller(clock);
    this.direct = new DirectSender(caller);
    log.unsent().forEach(purge -> direct.add(terms.tags().forPurge(purge), terms.tags()));
  }

  void configure(Terms next) {
    terms = next;
    busy = true;
  }

  void purged(AppliedPurge applied) {
    CdnTags tags = terms.tags();
    Set<String> names = tags.forPurge(applied.purge());
    if (applied.pending().getAsBoolean()) {
      direct.add(names, tags);
    } else {
      recent.add(names, tags);
    }
    wake();
  }

  /** Completes once the push is sure to reach the CDN, or the store has failed. */
  CompletableFuture<?> pushed(Function<CdnTags, List<String>> naming) {
    CdnTags tags = terms.tags();
    List<String> names = naming.apply(tags);
    return store
        .addPush(names)
        .whenComplete(
            (added, failure) -> {
              if (failure != null) {
                direct.add(names, tags);
                unstoredPushes.add(names, tags);
              }
              wake();
            })
        .handle((added, failure) -> true);
  }

  void tick(long now) {
    boolean reportDue = store.isShared() && Math.abs(now - roundAt) >= REPORT_EVERY_MILLIS;
    if (busy || reportDue || !reported.equals(log.lastRead())) {
      wake();
    }
  }

  /** Whether a page that leaves this node now will be purged at the CDN when it should be. */
  boolean isReliable(long now) {
    return (!store.isShared() || Math.abs(now - trustedSince) < TRUSTED_FOR_MILLIS)
        && progress.lagMillis(now) < STUCK_AFTER_MILLIS;
  }

  SiteSnapshot.Cdn snapshot(long now) {
    return progress.snapshot(terms.api().name(), caller.counts(), now);
  }

  /** Completes once other nodes no longer wait for this one. */
  CompletableFuture<?> close() {
    closed = true;
    return store.withdraw(node);
  }

  private void wake() {
    wanted = true;
    if (!closed && running.compareAndSet(false, true)) {
      wanted = false;
      completedFuture(null)
          .thenComposeAsync(start -> round(), workers)
          .whenComplete(
              (done, bug) -> {
                if (bug != null && !closed) {
                  logger.error("Could not forward purges", bug);
                }
                running.set(false);
                if (wanted) {
                  wake();
                }
              });
    }
  }

  private CompletableFuture<Void> round() {
    long began = clock.millis();
    Set<String> applied = recent.take();
    Set<String> pushes = unstoredPushes.take();
    roundAt = began;
    reported = log.lastRead();
    busy = false;
    // Read after that, so that a reload is either seen here or brings another round.
    Terms current = terms;
    return throughStore(current, pushes, began)
        .handle(
            (taken, failure) -> {
              if (failure != null && !storeFailing && log.disconnectedSince() == 0) {
                logger.warn(
                    "Cannot store what {} has yet to purge, so this node sends it directly: {}",
                    current.api().name(),
                    Failures.reason(failure));
              }
              storeFailing = failure != null;
              if (failure != null) {
                direct.add(applied, current.tags());
                direct.backlog().takeOver(stored, current.tags().site(), began);
              } else if (!taken) {
                recent.add(applied, current.tags());
              }
              if (failure != null || !taken) {
                unstoredPushes.add(pushes, current.tags());
                busy = true;
              }
              return current;
            })
        .thenCompose(same -> direct.send(current, clock.millis()))
        .thenAccept(
            called -> {
              publishProgress();
              if (called) {
                wanted = true;
              }
            });
  }

  /** Completes with whether the stored state has taken all that this node knew of. */
  private CompletableFuture<Boolean> throughStore(Terms current, Set<String> pushes, long began) {
    if (log.disconnectedSince() != 0) {
      return failedFuture(new IllegalStateException("the purge log cannot be read"));
    }
    var own = new ForwardingStore.NodeReport(reported, current.edition(), began);
    return store
        .report(node, own)
        .thenCompose(written -> store.read(began))
        .thenCompose(
            contents -> {
              ForwardingState state = ForwardingState.decode(contents.state());
              if (store.isShared() && state.isLeasedToAnother(node, clock.millis())) {
                observe(state, began);
                return completedFuture(false);
              }
              contents.nodes().add(own);
              contents.pushed().addAll(pushes);
              return readLog(state, current.tags())
                  .thenComposeAsync(read -> forward(current, state, contents, began), workers);
            });
  }

  private CompletableFuture<Boolean> readLog(ForwardingState state, CdnTags tags) {
    return state.cursor().equals(reported)
        ? completedFuture(true)
        : log.read(state.cursor())
            .thenComposeAsync(
                excerpt ->
                    state.take(excerpt, tags, clock.millis())
                        ? readLog(state, tags)
                        : completedFuture(true),
                workers);
  }

  private CompletableFuture<Boolean> forward(
      Terms current, ForwardingState state, ForwardingStore.Contents contents, long began) {
    long now = clock.millis();
    String site = current.tags().site();
    CdnBacklog backlog = state.backlog();
    long readByAll = contents.readByAll(state.cursor().epoch());
    backlog.addPush(contents.pushed(), site, now);
    state.noteEditions(contents.editions(), site, now);
    List<List<String>> calls = backlog.takeCalls(current.limits(), site, readByAll, now);
    state.release();
    if (!calls.isEmpty()) {
      state.lease(node, current.timeout().toMillis() + LEASE_MARGIN_MILLIS, now);
    }
    String leased = state.encode();
    return store
        .write(contents.state(), leased, contents.taken())
        .thenCompose(
            written -> {
              if (written) {
                observe(state, began);
              }
              if (!written || calls.isEmpty()) {
                return completedFuture(written);
              }
              return caller
                  .call(current, backlog, calls, readByAll)
                  .thenCompose(
                      made -> {
                        state.release();
                        observe(state, began);
                        wanted = true;
                        return store.write(leased, state.encode(), List.of());
                      });
            });
  }

  /**
   * The node's report was stored before this state was read. So if the node has applied all up to
   * the cursor, no purge is finished at the CDN without it, for as long as the report lasts.
   */
  private void observe(ForwardingState state, long reportedAt) {
    Position applied = log.lastRead();
    boolean upToDate =
        applied.epoch().equals(state.cursor().epoch())
            && applied.number() >= state.cursor().number();
    if (upToDate) {
      trustedSince = reportedAt;
    } else {
      busy = true;
    }
    stored = state.backlog();
    publishProgress();
  }

  private void publishProgress() {
    progress = ForwardingProgress.of(stored, direct.backlog());
    if (progress.tags() > 0) {
      busy = true;
    }
  }
}
