package inlay.proxy.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.FairShares;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Variant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pages in this node's memory, bounded in bytes. Caffeine admits by frequency, so a crawler
 * cannot push out the hot pages. A URL's variants are one entry, so they are bounded and dropped
 * together. Nothing expires here: an old page is what readers get when the origin fails.
 */
public final class MemoryTier {
  public static final int MAX_VARIANTS = 32;

  private static final long SMALL_PAGE_BYTES = 2 << 10;

  private final Cache<Url, List<CacheEntry>> pages;
  private final Invalidations invalidations = new Invalidations();
  private final LongAdder evictions = new LongAdder();

  public MemoryTier(MemoryBudget budget) {
    this(budget, budget.total());
  }

  /** The tables start with room for {@code expectedBytes} of pages, and grow from there. */
  public MemoryTier(MemoryBudget budget, long expectedBytes) {
    long budgetBytes = budget.forPages();
    this.pages =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            // Without a capacity, Caffeine counts no reads until it is half full.
            .initialCapacity(
                (int) Math.min(Math.min(budgetBytes, expectedBytes) / SMALL_PAGE_BYTES, 1 << 20))
            .maximumWeight(budgetBytes)
            .weigher(
                (Url url, List<CacheEntry> variants) ->
                    (int)
                        Math.min(
                            Integer.MAX_VALUE,
                            variants.stream().mapToLong(CacheEntry::weight).sum()))
            .evictionListener((url, variants, cause) -> evictions.increment())
            .build();

    budget.onPagesResized(pages.policy().eviction().orElseThrow()::setMaximum);
  }

  /** The page for a request, in whatever state it is. */
  @Nullable CacheEntry get(CacheKey key, RequestHead request) {
    return select(pages.getIfPresent(key.url()), key, request);
  }

  /** As {@link #get}, but it counts as no use of the URL. */
  Optional<CacheEntry> peek(CacheKey key, RequestHead request) {
    return Optional.ofNullable(select(variantsOf(key.url()), key, request));
  }

  /** The page that a fetch is to replace. */
  Optional<CacheEntry> previous(Ticket ticket) {
    return peek(ticket.key(), ticket.request())
        .filter(entry -> entry.startedAt() - ticket.startedAt() <= 0);
  }

  private static @Nullable CacheEntry select(
      @Nullable List<CacheEntry> variants, CacheKey key, RequestHead request) {
    for (int i = 0; variants != null && i < variants.size(); i++) {
      CacheEntry page = variants.get(i);
      if (page.isFor(key) && page.response().variant().fits(request)) {
        return page;
      }
    }
    return null;
  }

  /** Every variant of a URL, without counting as a use of it. */
  List<CacheEntry> variantsOf(Url url) {
    return Objects.requireNonNullElse(pages.policy().getIfPresentQuietly(url), List.of());
  }

  /** The headers that the origin last said this key varies by. */
  List<String> variesBy(CacheKey key) {
    return variantsOf(key.url()).stream()
        .filter(page -> page.isFor(key))
        .findFirst()
        .map(page -> page.response().variant().names())
        .orElse(List.of());
  }

  /** Gives false, and keeps nothing, if a later fetch has overtaken the page. */
  boolean put(CacheEntry page) {
    boolean kept = insert(invalidations.mark(page));
    // Again, in case an invalidation came before the page could be found here.
    invalidations.mark(page);
    return kept;
  }

  private boolean insert(CacheEntry page) {
    long startedAt = page.startedAt();
    List<CacheEntry> after =
        pages
            .asMap()
            .compute(
                page.key().url(),
                (url, variants) -> {
                  List<CacheEntry> kept = new ArrayList<>(variants == null ? List.of() : variants);
                  boolean overtaken =
                      kept.stream()
                          .anyMatch(old -> replaces(page, old) && old.startedAt() - startedAt > 0);
                  if (overtaken) {
                    return variants;
                  }
                  kept.removeIf(old -> replaces(page, old));
                  if (kept.size() == MAX_VARIANTS) {
                    // A copy for a cookie's value goes first, and never replaces one for all
                    // readers.
                    List<CacheEntry> byCookie =
                        kept.stream().filter(MemoryTier::isKeyedByCookie).toList();
                    if (byCookie.isEmpty() && isKeyedByCookie(page)) {
                      return variants;
                    }
                    kept.remove(
                        Collections.min(
                            byCookie.isEmpty() ? kept : byCookie,
                            Comparator.comparingLong(CacheEntry::lastUsedAt)));
                  }
                  kept.add(page);
                  return List.copyOf(kept);
                });
    return after != null && after.contains(page);
  }

  private static boolean isKeyedByCookie(CacheEntry page) {
    return page.key().headers().has("Cookie") || page.key().isForMembers();
  }

  private static boolean replaces(CacheEntry page, CacheEntry old) {
    Variant variant = page.response().variant();
    Variant oldVariant = old.response().variant();
    return (page.isFor(old.key()) || old.isFor(page.key()))
        && (!variant.names().equals(oldVariant.names()) || variant.id().equals(oldVariant.id()));
  }

  /** Does nothing if {@code old} has left memory. */
  void replace(CacheEntry old, CacheEntry page) {
    pages
        .asMap()
        .computeIfPresent(
            old.key().url(),
            (url, variants) ->
                variants.stream().map(other -> other.equals(old) ? page : other).toList());
  }

  void remove(CacheEntry page) {
    pages
        .asMap()
        .computeIfPresent(
            page.key().url(),
            (url, variants) -> {
              List<CacheEntry> kept =
                  variants.stream().filter(other -> !other.equals(page)).toList();
              return kept.isEmpty() ? null : kept;
            });
  }

  /** The pages' own share is claimed by {@link MemoryBudget}. */
  public void share(FairShares.Member shares) {
    invalidations.share(shares);
  }

  Invalidations invalidations() {
    return invalidations;
  }

  /** The pages of the URLs that are read most. */
  List<CacheEntry> hottest(int urls) {
    return pages.policy().eviction().orElseThrow().hottest(urls).values().stream()
        .flatMap(List::stream)
        .toList();
  }

  /** Every page, in no order, without counting as a use of any. */
  Stream<CacheEntry> all() {
    return pages.asMap().values().stream().flatMap(List::stream);
  }

  public long urls() {
    return pages.estimatedSize();
  }

  public long bytes() {
    return pages.policy().eviction().orElseThrow().weightedSize().orElse(0);
  }

  public long evictions() {
    return evictions.sum();
  }
}
