package inlay.proxy.cache;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/**
 * Lets many requests share one fetch of a key. The first to acquire the lock leads: it runs the
 * fetch and releases the lock with the result, which all the others wait for.
 */
public final class CacheLock<T> {
  /** However fast purges come, a running fetch is superseded by at most this many in a row. */
  private static final int MAX_GENERATIONS = 4;

  /**
   * One fetch.
   *
   * @param generation 1, or one more than that of the running fetch that it superseded
   * @param overdue completes when the fetch has taken so long that a stale page is better
   */
  public record Fetch<T>(
      Ticket ticket,
      int generation,
      CompletableFuture<T> result,
      CompletableFuture<Boolean> overdue) {
    Fetch(Ticket ticket, int generation) {
      this(ticket, generation, new CompletableFuture<>(), new CompletableFuture<>());
    }
  }

  /** A share in a fetch. The leader has to run it and call {@link #release}. */
  public record Permit<T>(String id, Fetch<T> fetch, boolean leader) {}

  private final Map<String, Fetch<T>> fetches = new ConcurrentHashMap<>();

  /**
   * Joins the fetch under way if its ticket is still {@code valid}, and otherwise leads another.
   */
  public Permit<T> acquire(String id, Ticket ticket, Predicate<Ticket> valid) {
    var leader = new AtomicBoolean();
    Fetch<T> fetch =
        fetches.compute(
            id,
            (same, current) -> {
              if (current != null
                  && (current.generation() >= MAX_GENERATIONS || valid.test(current.ticket()))) {
                return current;
              }
              leader.set(true);
              return new Fetch<>(ticket, current == null ? 1 : current.generation() + 1);
            });
    return new Permit<>(id, fetch, leader.get());
  }

  /** Leads a fetch that nobody else can join. */
  public Permit<T> unshared(Ticket ticket) {
    return new Permit<>("", new Fetch<>(ticket, 1), true);
  }

  public void release(Permit<T> permit, T result) {
    fetches.remove(permit.id(), permit.fetch());
    permit.fetch().result().complete(result);
  }
}
