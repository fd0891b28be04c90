package inlay.proxy.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.page.Digest;
import inlay.blocks.store.BlobCache;
import inlay.blocks.store.Position;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The pages in Redis, or on disk without it, which other nodes and later starts load. Any trouble
 * with it is a miss. A page that varies is stored twice: under its variant, and under its bare key,
 * where it tells a node that has not seen the page which headers it varies by.
 */
public final class SecondTier {
  /** Writes past this many bytes in progress are skipped: the page is still in memory. */
  private static final long MAX_BYTES_IN_PROGRESS = 8 << 20;

  private final BlobCache blobs;
  private final Executor workers;
  private final AtomicLong inProgress = new AtomicLong();

  public SecondTier(BlobCache blobs, Executor workers) {
    this.blobs = blobs;
    this.workers = workers;
  }

  /** The variant that fits the ticket's request, in whatever state it is. */
  CompletableFuture<Optional<PackedPage>> get(
      Ticket ticket, List<String> variesBy, String configHash) {
    Predicate<PackedPage> fits = page -> page.response().variant().fits(ticket.request());
    return read(ticket, variesBy, configHash)
        .thenCompose(
            found ->
                found.isEmpty() || fits.test(found.get())
                    ? completedFuture(found)
                    : read(ticket, found.get().response().variant().names(), configHash))
        .handle((found, trouble) -> trouble == null ? found.filter(fits) : Optional.empty());
  }

  private CompletableFuture<Optional<PackedPage>> read(
      Ticket ticket, List<String> variesBy, String configHash) {
    return blobs
        .get(name(ticket.key(), Variant.of(ticket.request(), variesBy), configHash))
        .thenCompose(
            value ->
                value.isEmpty()
                    ? completedFuture(Optional.empty())
                    : CompletableFuture.supplyAsync(() -> PackedPage.unpack(value.get()), workers));
  }

  /** Writes in the background. {@code position} is where the purge log was when the fetch began. */
  CompletableFuture<?> put(CacheEntry entry, Position position) {
    Freshness freshness = entry.freshness();
    if (!freshness.isReusable() || inProgress.get() > MAX_BYTES_IN_PROGRESS) {
      return completedFuture(false);
    }
    inProgress.addAndGet(entry.weight());
    var keep = Duration.ofMillis(freshness.keepUntil() - freshness.fetchedAt() + 1);
    return CompletableFuture.supplyAsync(new PackedPage(entry.response(), position)::pack, workers)
        .thenCompose(
            value ->
                CompletableFuture.allOf(
                    names(entry)
                        .map(name -> blobs.put(name, value, keep))
                        .toArray(CompletableFuture<?>[]::new)))
        .handle((written, trouble) -> inProgress.addAndGet(-entry.weight()));
  }

  void remove(CacheEntry entry) {
    names(entry).forEach(blobs::delete);
  }

  private static Stream<String> names(CacheEntry entry) {
    return Stream.of(Variant.ONLY, entry.response().variant())
        .map(variant -> name(entry.key(), variant, entry.configHash()))
        .distinct();
  }

  private static String name(CacheKey key, Variant variant, String configHash) {
    return Digest.hex(configHash + "\n" + key.id() + variant.id());
  }
}
