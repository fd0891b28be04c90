package inlay.proxy.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.dictionary.Dictionaries;
import inlay.blocks.dictionary.DictionaryStore;
import inlay.blocks.page.Digest;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.store.BlobCache;
import inlay.blocks.store.Position;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Variant;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The pages in Redis, or on disk without it, which other nodes and later starts load. Any trouble
 * with it is a miss. A page that varies is stored twice: under its variant, and under its bare key,
 * where it tells a node that has not seen the page which headers it varies by.
 *
 * <p>HTML is stored as zstd frames of the site's newest dictionary, if it has one. Any other text
 * is stored as deflate, which is how readers get it.
 *
 * <p>A URL's variants cannot be listed, so an invalidation is stored as a time under the URL.
 */
public final class SecondTier {
  /** Writes past this many bytes in progress are skipped: the page is still in memory. */
  private static final long MAX_BYTES_IN_PROGRESS = 8 << 20;

  /** Longer than any page is kept. */
  private static final Duration INVALIDATIONS_KEPT = Duration.ofDays(4);

  private static final Comparator<PackedPage> BY_FETCH_TIME =
      Comparator.comparingLong(page -> page.response().freshness().fetchedAt());

  private final BlobCache blobs;
  private final DictionaryStore dictionaries;
  private final Executor workers;
  private final AtomicLong inProgress = new AtomicLong();

  public SecondTier(BlobCache blobs, DictionaryStore dictionaries, Executor workers) {
    this.dictionaries = dictionaries;
    this.blobs = blobs;
    this.workers = workers;
  }

  /** The page that fits the ticket's request, in whatever state it is. */
  CompletableFuture<Optional<PackedPage>> get(
      Ticket ticket, List<String> variesBy, String configHash) {
    CacheKey key = ticket.key();
    CompletableFuture<Optional<PackedPage>> own = get(key, ticket.request(), variesBy, configHash);
    if (key.device() == Device.ANY || !key.device().takesCommonPage()) {
      return own;
    }
    return get(key.forAnyDevice(), ticket.request(), variesBy, configHash)
        .thenApply(
            found ->
                found.filter(page -> ResponseHeaders.isForAnyDevice(page.response().headers())))
        .thenCombine(
            own, (one, other) -> Stream.concat(one.stream(), other.stream()).max(BY_FETCH_TIME));
  }

  private CompletableFuture<Optional<PackedPage>> get(
      CacheKey key, RequestHead request, List<String> variesBy, String configHash) {
    Predicate<PackedPage> fits = page -> page.response().variant().fits(request);
    Function<List<String>, CompletableFuture<Optional<PackedPage>>> readVariant =
        names -> read(name(key, Variant.of(request, names), configHash));
    return readVariant
        .apply(variesBy)
        .thenCompose(
            found ->
                found.isEmpty() || fits.test(found.get())
                    ? completedFuture(found)
                    : readVariant.apply(found.get().response().variant().names()))
        .handle((found, trouble) -> trouble == null ? found.filter(fits) : Optional.empty());
  }

  private CompletableFuture<Optional<PackedPage>> read(String name) {
    return blobs
        .get(name)
        .thenCompose(value -> value.map(this::unpack).orElse(completedFuture(Optional.empty())));
  }

  /** Another node may have used a dictionary that this one has not read yet. */
  private CompletableFuture<Optional<PackedPage>> unpack(byte[] value) {
    Function<Dictionaries, Optional<PackedPage>> read =
        known -> PackedPage.unpack(value, known::withId);
    return completedFuture(dictionaries.known())
        .thenApplyAsync(read, workers)
        .thenCompose(
            page ->
                page.isPresent()
                    ? completedFuture(page)
                    : dictionaries.refresh().thenApplyAsync(read, workers));
  }

  /** Writes in the background. {@code position} is where the purge log was when the fetch began. */
  void put(CacheEntry entry, Position position) {
    Freshness freshness = entry.freshness();
    if (!freshness.isReusable() || inProgress.get() > MAX_BYTES_IN_PROGRESS) {
      return;
    }
    int weight = entry.weight();
    inProgress.addAndGet(weight);
    SiteDictionary dictionary =
        entry.isCompressedHtml() ? dictionaries.known().newest().orElse(null) : null;
    var keep = Duration.ofMillis(freshness.keepUntil() - freshness.fetchedAt() + 1);
    CompletableFuture.supplyAsync(
            () -> new PackedPage(entry.response(), position).pack(dictionary), workers)
        .thenCompose(
            value ->
                CompletableFuture.allOf(
                    names(entry)
                        .map(name -> blobs.put(name, value, keep))
                        .toArray(CompletableFuture<?>[]::new)))
        .handle((written, trouble) -> inProgress.addAndGet(-weight));
  }

  void invalidate(Url url, long now) {
    blobs.put(
        invalidationName(url),
        ByteBuffer.allocate(Long.BYTES).putLong(now).array(),
        INVALIDATIONS_KEPT);
  }

  /** When any node last invalidated the URL, or 0. */
  CompletableFuture<Long> invalidatedAt(Url url) {
    return blobs
        .get(invalidationName(url))
        .thenApply(value -> value.map(time -> ByteBuffer.wrap(time).getLong()).orElse(0L));
  }

  private static String invalidationName(Url url) {
    return Digest.hex("invalidated\n" + url.host() + url.target());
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
