package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.FairShares;
import inlay.proxy.policy.Reason;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A site's requests that wait for the origin or for a block. Each holds a connection, so on a node
 * with several sites they are bounded: a hung origin would otherwise take all that there are.
 */
public final class WaitingRequests {
  private final AtomicInteger count = new AtomicInteger();
  private volatile long limit = Long.MAX_VALUE;

  /** {@code most} is for all sites together. */
  public void share(FairShares.Member shares, long most) {
    shares.share("waiting requests", most, count::get, allowed -> limit = allowed);
  }

  public int count() {
    return count.get();
  }

  /** Whether a request that would have to wait gets the {@link #refusal} instead. */
  boolean isFull() {
    return count.get() >= Math.max(1, limit);
  }

  void add(CompletableFuture<?> response) {
    count.incrementAndGet();
    response.whenComplete((ready, bug) -> count.decrementAndGet());
  }

  static CompletableFuture<PageSource> refusal() {
    return completedFuture(new PageSource.Unavailable(Reason.ORIGIN_BUSY));
  }
}
