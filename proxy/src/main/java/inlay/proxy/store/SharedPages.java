package inlay.proxy.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.page.Digest;
import inlay.blocks.store.BlobCache;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.http.Request;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * The tier that nodes share and restart from. Any trouble with it is a miss. A page that varies is
 * kept under its key, where it tells the next node what to vary by, and under its variant too.
 */
public final class SharedPages {
  /** Writes past this many bytes in progress are skipped: the page is still in memory. */
  private static final long MAX_BYTES_IN_PROGRESS = 8 << 20;

  private final BlobCache shelf;
  private final MemoryPages memory;
  private final Purges purges;
  private final Executor workers;
  private final AtomicLong inProgress = new AtomicLong();

  public SharedPages(BlobCache shelf, MemoryPages memory, Purges purges, Executor workers) {
    this.shelf = shelf;
    this.memory = memory;
    this.purges = purges;
    this.workers = workers;
  }

  /** What is being looked for, and what it must be to be worth loading. */
  public record Wish(
      CacheKey key,
      Request request,
      Page.Provenance asked,
      BiPredicate<Freshness, Verdict> worthIt) {}

  public CompletableFuture<Optional<Page>> get(Wish wish) {
    return get(wish, Variant.of(wish.request(), memory.variesBy(wish.key())), true)
        .exceptionally(trouble -> Optional.empty());
  }

  private CompletableFuture<Optional<Page>> get(Wish wish, Variant variant, boolean firstTry) {
    return shelf
        .get(name(wish.key(), variant, wish.asked().configHash()))
        .thenCompose(
            value ->
                value.isEmpty()
                    ? completedFuture(Optional.<StoredPage>empty())
                    : CompletableFuture.supplyAsync(() -> StoredPage.unpack(value.get()), workers))
        .thenCompose(
            stored ->
                stored.isEmpty()
                    ? completedFuture(Optional.empty())
                    : use(wish, stored.get(), firstTry));
  }

  private CompletableFuture<Optional<Page>> use(Wish wish, StoredPage stored, boolean firstTry) {
    Page.Copy copy = stored.copy();
    if (!copy.variant().fits(wish.request())) {
      return firstTry
          ? get(wish, Variant.of(wish.request(), copy.variant().names()), false)
          : completedFuture(Optional.empty());
    }
    long mark = purges.adopt(stored.position());
    Verdict verdict = purges.since(mark, Page.subject(wish.key(), copy.tags()));
    if (mark == Purges.UNTRUSTED
        || memory.droppedSince(wish.key().url(), copy.freshness().fetchedAt())
        || !wish.worthIt().test(copy.freshness(), verdict)) {
      return completedFuture(Optional.empty());
    }
    var provenance = new Page.Provenance(mark, wish.asked().startedAt(), wish.asked().configHash());
    return completedFuture(Optional.of(new Page(wish.key(), copy, provenance)));
  }

  /** Writes in the background. */
  public void put(Page page) {
    int weight = page.weight();
    if (!page.freshness().isReusable() || inProgress.get() > MAX_BYTES_IN_PROGRESS) {
      return;
    }
    inProgress.addAndGet(weight);
    var keep = Duration.ofMillis(page.freshness().keepUntil() - page.freshness().fetchedAt() + 1);
    CompletableFuture.supplyAsync(
            () -> new StoredPage(page.copy(), purges.share(page.provenance().mark())).pack(),
            workers)
        .thenCompose(
            value ->
                CompletableFuture.allOf(
                    names(page)
                        .map(name -> shelf.put(name, value, keep))
                        .toArray(CompletableFuture<?>[]::new)))
        .whenComplete((written, trouble) -> inProgress.addAndGet(-weight));
  }

  public void remove(Page page) {
    names(page).forEach(shelf::delete);
  }

  private static Stream<String> names(Page page) {
    return Stream.of(Variant.ONLY, page.copy().variant())
        .map(variant -> name(page.key(), variant, page.provenance().configHash()))
        .distinct();
  }

  private static String name(CacheKey key, Variant variant, String configHash) {
    return Digest.hex(configHash + "\n" + key.id() + variant.id());
  }
}
