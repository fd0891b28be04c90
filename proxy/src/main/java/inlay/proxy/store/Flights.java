package inlay.proxy.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.proxy.policy.Reason;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lets many readers share one fetch of a key, and remembers the keys for which that is no use. */
public final class Flights<T> {
  /** However fast purges come, a key has at most this many fetches under way. */
  private static final int MAX_GENERATIONS = 4;

  private static final Duration UNSHAREABLE_FOR = Duration.ofMinutes(2);

  /** One fetch. Whoever made it runs it, and completes its result. */
  public record Flight<T>(
      Page.Provenance provenance, int generation, CompletableFuture<T> result) {}

  /** A flight, and whether the caller has to run it. */
  public record Seat<T>(Flight<T> flight, boolean leads) {}

  private final Map<String, Flight<T>> flying = new ConcurrentHashMap<>();
  private final Cache<String, Boolean> unshareable;

  private final Cache<String, Reason> passes;

  public Flights(InstantSource clock) {
    this.passes =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(() -> MILLISECONDS.toNanos(clock.millis()))
            .expireAfterWrite(UNSHAREABLE_FOR)
            .maximumWeight(2 << 20)
            .weigher((String id, Reason why) -> 120 + id.length())
            .build();
    this.unshareable =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(() -> MILLISECONDS.toNanos(clock.millis()))
            .expireAfterWrite(UNSHAREABLE_FOR)
            .maximumWeight(2 << 20)
            .weigher((String id, Boolean yes) -> 120 + id.length())
            .build();
  }

  /** Joins the fetch under way if it is still {@code good}, else begins another. */
  public Seat<T> board(String id, Page.Provenance now, Predicate<Page.Provenance> good) {
    var leads = new AtomicBoolean();
    Flight<T> flight =
        flying.compute(
            id,
            (same, current) -> {
              if (current != null
                  && (current.generation() >= MAX_GENERATIONS || good.test(current.provenance()))) {
                return current;
              }
              leads.set(true);
              return new Flight<>(
                  now, current == null ? 1 : current.generation() + 1, new CompletableFuture<>());
            });
    return new Seat<>(flight, leads.get());
  }

  /** A fetch that nobody else can join. */
  public Seat<T> alone(Page.Provenance now) {
    return new Seat<>(new Flight<>(now, 1, new CompletableFuture<>()), true);
  }

  public void land(String id, Flight<T> flight, T result) {
    flying.remove(id, flight);
    flight.result().complete(result);
  }

  public boolean isUnshareable(String id) {
    return unshareable.getIfPresent(id) != null;
  }

  public void setUnshareable(String id, boolean yes) {
    if (yes) {
      unshareable.put(id, true);
    } else {
      unshareable.invalidate(id);
    }
  }

  /** Why the key's readers send their own requests for now, or null if they do not. */
  public @Nullable Reason hitForPass(String id) {
    return passes.getIfPresent(id);
  }

  public void setHitForPass(String id, Reason reason) {
    passes.put(id, reason);
  }

  public void clearHitForPass(String id) {
    passes.invalidate(id);
  }
}
