package inlay.proxy.flow;

import inlay.proxy.http.Request;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.MediaType;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Bounds the memory of the origin's bodies that are read whole, until their readers have taken
 * them. Past the budget, a large body streams through as one over the size limit does. A long page
 * may go a third over it, and an ordinary one is always let in, so slow readers cannot stop
 * caching.
 */
public final class Buffers {
  private static final long ORDINARY = 256 << 10;
  private static final long LONG = 1 << 20;

  private final long budget;
  private final AtomicLong held = new AtomicLong();

  public Buffers(long budget) {
    this.budget = budget;
  }

  /** Reads a body whole for {@code use}, or gives it nothing if there is no room. */
  <T> CompletableFuture<T> read(
      Request cause,
      OriginResponse response,
      int limit,
      Function<Optional<byte[]>, CompletableFuture<T>> use) {
    if (response.length() > limit) {
      return use.apply(Optional.empty());
    }
    boolean page = MediaType.of(response.headers()).isCompressible();
    var mine = new AtomicLong();
    Runnable release = () -> held.addAndGet(-mine.getAndSet(0));
    return response
        .body()
        .collect(
            size -> {
              long wanted = Math.max(size, response.length());
              boolean fits = size <= limit && hasRoom(mine.get(), wanted, page);
              long counted = fits ? wanted : size;
              held.addAndGet(counted - mine.getAndSet(counted));
              return fits;
            })
        .thenCompose(
            body -> {
              if (body.isEmpty()) {
                response.body().whenEmptied(release);
              }
              return use.apply(body);
            })
        .whenComplete((result, failure) -> cause.onLoop(() -> cause.waiter().whenOver(release)));
  }

  private boolean hasRoom(long mine, long wanted, boolean page) {
    long others = held.get() - mine;
    long room = wanted <= LONG ? budget + budget / 3 : budget;
    return wanted == mine || others == 0 || others + wanted <= room || (page && wanted <= ORDINARY);
  }
}
