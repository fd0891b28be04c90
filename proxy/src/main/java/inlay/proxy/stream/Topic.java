package inlay.proxy.stream;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One block with its parameters on one site, and those who follow it. It holds what a hit would
 * show now. Readings of the block never overlap, so an older one cannot replace a newer.
 */
final class Topic {
  final BlockRef ref;

  /** Guarded by the lock of {@link Topics}. */
  int subscriberCount;

  /** Each set belongs to its queue's event loop. */
  private final Map<DeliveryQueue, Set<Subscriber>> subscribers = new ConcurrentHashMap<>(2);

  private final Function<String, @Nullable Block> blocks;
  private final Executor workers;
  private volatile @Nullable FragmentEvent newest;
  private @Nullable CompletableFuture<Boolean> nextReading;
  private boolean reading;

  /** {@code blocks} gives a block by name under the settings in force, if it is streamed. */
  Topic(BlockRef ref, Function<String, @Nullable Block> blocks, Executor workers) {
    this.ref = ref;
    this.blocks = blocks;
    this.workers = workers;
  }

  @Nullable FragmentEvent newest() {
    return newest;
  }

  int bytes() {
    FragmentEvent event = newest;
    return event == null ? 0 : event.bytes.length;
  }

  Set<Subscriber> subscribersOn(DeliveryQueue queue) {
    return subscribers.computeIfAbsent(queue, first -> new LinkedHashSet<>());
  }

  /** Reads the block again. Completes after a reading that began no sooner than this call. */
  CompletableFuture<Boolean> refresh() {
    CompletableFuture<Boolean> done;
    synchronized (this) {
      done = requireNonNullElseGet(nextReading, CompletableFuture::new);
      nextReading = done;
      if (reading) {
        return done;
      }
      reading = true;
    }
    readNext();
    return done;
  }

  private void readNext() {
    CompletableFuture<Boolean> done;
    synchronized (this) {
      done = nextReading;
      nextReading = null;
      reading = done != null;
    }
    if (done != null) {
      completedFuture(blocks.apply(ref.name()))
          .thenCompose(
              block ->
                  block == null
                      ? completedFuture(true)
                      : block.follow(ref).thenCompose(this::publish))
          .whenComplete(
              (published, failure) -> {
                done.complete(true);
                readNext();
              });
    }
  }

  private CompletableFuture<Boolean> publish(Fragment fragment) {
    FragmentEvent old = newest;
    if (old != null && old.version.equals(fragment.version())) {
      return completedFuture(true);
    }
    return CompletableFuture.supplyAsync(
        () -> {
          newest = new FragmentEvent(ref, fragment);
          subscribers.forEach((queue, onLoop) -> queue.addAll(onLoop));
          return true;
        },
        workers);
  }
}
