package inlay.blocks.fragment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.store.BlobCache;
import inlay.blocks.store.ClockDeadline;
import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * Makes sure that each slot's fragment is rendered once for all nodes: the node that takes the
 * lease renders, and the others poll for its result. If the shared store fails, or the lease's
 * holder is too slow, a node renders for itself.
 *
 * @param values holds leases and modes
 * @param cache holds the fragments
 */
public record SharedFragments(
    KeyValueStore values, BlobCache cache, Purges purges, InstantSource clock, Executor workers) {
  private static final Duration LEASE = Duration.ofSeconds(3);
  private static final long POLL_MILLIS = 15;

  CompletableFuture<Fragment> findOrRender(FragmentRenderer renderer, BlockSlot slot) {
    return renderer
        .proposeMode(slot)
        .thenCompose(proposal -> agreeOnMode(renderer.key(slot, "mode"), proposal, slot.ttl()))
        .thenCompose(
            mode -> findOrRender(renderer, slot, mode, ClockDeadline.in(LEASE.toMillis(), clock)));
  }

  /** Returns what any node has already rendered for a slot. */
  CompletableFuture<Optional<Fragment>> find(FragmentRenderer renderer, BlockSlot slot) {
    return agreedMode(renderer.key(slot, "mode"))
        .thenCompose(mode -> load(renderer.key(slot, mode.orElse(RenderRequest.NO_MODE))));
  }

  /** The first proposal for a slot holds for all nodes. */
  private CompletableFuture<String> agreeOnMode(String key, String proposal, Duration ttl) {
    if (proposal.equals(RenderRequest.NO_MODE)) {
      return completedFuture(proposal);
    }
    return values
        .swap(key, null, proposal.getBytes(UTF_8), ttl)
        .exceptionally(unreachable -> true)
        .thenCompose(first -> first ? completedFuture(Optional.<String>empty()) : agreedMode(key))
        .thenApply(mode -> mode.orElse(proposal));
  }

  private CompletableFuture<Optional<String>> agreedMode(String key) {
    return values
        .get(key)
        .exceptionally(unreachable -> Optional.empty())
        .thenApply(value -> value.map(mode -> new String(mode, UTF_8)));
  }

  private CompletableFuture<Fragment> findOrRender(
      FragmentRenderer renderer, BlockSlot slot, String mode, ClockDeadline giveUp) {
    return loadOr(renderer.key(slot, mode), () -> renderUnderLease(renderer, slot, mode, giveUp));
  }

  private CompletableFuture<Fragment> renderUnderLease(
      FragmentRenderer renderer, BlockSlot slot, String mode, ClockDeadline giveUp) {
    String key = renderer.key(slot, mode);
    String lease = key + ":lease";
    // Lets this attempt release only its own lease, which may have expired or never been granted.
    byte[] token = UUID.randomUUID().toString().getBytes(UTF_8);
    return values
        .swap(lease, null, token, LEASE)
        .exceptionally(unreachable -> true)
        .thenCompose(
            taken -> {
              if (!taken && !giveUp.hasPassed()) {
                return completedFuture(slot)
                    .thenComposeAsync(
                        same -> findOrRender(renderer, same, mode, giveUp),
                        CompletableFuture.delayedExecutor(POLL_MILLIS, MILLISECONDS, workers));
              }
              // The previous holder may have finished since the last read.
              return loadOr(key, () -> renderAndStore(renderer, slot, mode))
                  .whenComplete((fragment, failure) -> values.delete(lease, token));
            });
  }

  private CompletableFuture<Fragment> renderAndStore(
      FragmentRenderer renderer, BlockSlot slot, String mode) {
    String key = renderer.key(slot, mode);
    long mark = purges.now();
    return renderer
        .render(slot, mode, purges.share(mark))
        .thenCompose(
            made -> {
              Fragment fragment = made.toFragment(key, mark);
              return cache
                  .put(key, made.pack(), slot.ttl())
                  .handle((stored, unreachable) -> fragment);
            });
  }

  private CompletableFuture<Fragment> loadOr(
      String key, Supplier<CompletableFuture<Fragment>> otherwise) {
    return load(key)
        .thenCompose(found -> found.map(CompletableFuture::completedFuture).orElseGet(otherwise));
  }

  private CompletableFuture<Optional<Fragment>> load(String key) {
    return cache
        .get(key)
        .exceptionally(unreachable -> Optional.empty())
        .thenApplyAsync(
            value ->
                value
                    .flatMap(StoredFragment::unpack)
                    .map(stored -> stored.toFragment(key, purges.adopt(stored.position())))
                    .filter(found -> found.stamp().verdict(purges) == Verdict.VALID),
            workers);
  }
}
