package inlay.proxy.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Variant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * The pages in this node's memory, bounded in bytes. Caffeine admits by frequency, so a crawler
 * cannot push out the hot pages. A URL's variants are one entry, so they are bounded and dropped
 * together. Nothing expires here: an old page is what readers get when the origin fails.
 */
public final class MemoryPages {
  public static final int MAX_VARIANTS = 32;

  private static final long SMALL_PAGE_BYTES = 2 << 10;
  private static final long MAX_DROP_BYTES = 2 << 20;

  private static final long LEND_STEP_BYTES = 1 << 20;

  private record Drop(long nanos, long millis) {}

  private final Cache<Url, List<Page>> pages;
  private final Cache<Url, Drop> drops;
  private final LongAdder evictions = new LongAdder();
  private final long budget;
  private long lent;

  public MemoryPages(long budgetBytes) {
    this.budget = budgetBytes;
    this.pages =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            // Without a capacity, Caffeine counts no reads until it is half full.
            .initialCapacity((int) Math.min(budgetBytes / SMALL_PAGE_BYTES, 1 << 20))
            .maximumWeight(budgetBytes)
            .weigher(
                (Url url, List<Page> variants) ->
                    (int)
                        Math.min(
                            Integer.MAX_VALUE, variants.stream().mapToLong(Page::weight).sum()))
            .evictionListener((url, variants, cause) -> evictions.increment())
            .build();
    this.drops =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_DROP_BYTES)
            .weigher((Url url, Drop drop) -> 250 + url.target().length())
            .build();
  }

  /** Leaves this much of the budget to something else, but keeps a tenth. One thread calls it. */
  public void lend(long bytes) {
    if (Math.abs(bytes - lent) >= LEND_STEP_BYTES) {
      lent = bytes;
      pages.policy().eviction().orElseThrow().setMaximum(Math.max(budget / 10, budget - bytes));
    }
  }

  /** The page for a request, in whatever state it is. */
  public @Nullable Page get(CacheKey key, Request request) {
    List<Page> variants = pages.getIfPresent(key.url());
    for (int i = 0; variants != null && i < variants.size(); i++) {
      Page page = variants.get(i);
      if (page.key().sameVariant(key) && page.copy().variant().fits(request)) {
        return page;
      }
    }
    return null;
  }

  /** Every variant of a URL, without counting as a use of it. */
  public List<Page> peek(Url url) {
    return Objects.requireNonNullElse(pages.policy().getIfPresentQuietly(url), List.of());
  }

  public boolean holds(Page page) {
    return peek(page.key().url()).contains(page);
  }

  public boolean holdsTemplateOf(Page page) {
    return peek(page.key().url()).stream()
        .anyMatch(held -> held.copy().template().equals(page.copy().template()));
  }

  /** The fields that the origin last said this key varies by. */
  public List<String> variesBy(CacheKey key) {
    return peek(key.url()).stream()
        .filter(page -> page.key().sameVariant(key))
        .findFirst()
        .map(page -> page.copy().variant().names())
        .orElse(List.of());
  }

  /** Keeps the page unless a fetch that began later has already brought its like. */
  public void put(Page page) {
    long startedAt = page.provenance().startedAt();
    pages
        .asMap()
        .compute(
            page.key().url(),
            (url, variants) -> {
              List<Page> kept = new ArrayList<>(variants == null ? List.of() : variants);
              boolean overtaken =
                  kept.stream()
                      .anyMatch(
                          old ->
                              replaces(page, old) && old.provenance().startedAt() - startedAt > 0);
              if (overtaken || droppedAfter(url, startedAt)) {
                return variants;
              }
              kept.removeIf(old -> replaces(page, old));
              if (kept.size() == MAX_VARIANTS) {
                kept.remove(Collections.min(kept, Comparator.comparingLong(Page::lastUsedAt)));
              }
              kept.add(page);
              return List.copyOf(kept);
            });
  }

  private static boolean replaces(Page page, Page old) {
    Variant variant = page.copy().variant();
    Variant oldVariant = old.copy().variant();
    return page.key().sameVariant(old.key())
        && (!variant.names().equals(oldVariant.names()) || variant.id().equals(oldVariant.id()));
  }

  public void remove(Page page) {
    pages
        .asMap()
        .computeIfPresent(
            page.key().url(),
            (url, variants) -> {
              List<Page> kept = variants.stream().filter(other -> !other.equals(page)).toList();
              return kept.isEmpty() ? null : kept;
            });
  }

  /** Forgets a URL on this node, and remembers when, so that no older copy can come back. */
  public void drop(Url url, long now) {
    drops.put(url, new Drop(System.nanoTime(), now));
    pages.invalidate(url);
  }

  public boolean droppedAfter(Url url, long nanos) {
    Drop drop = drops.getIfPresent(url);
    return drop != null && drop.nanos() - nanos > 0;
  }

  boolean droppedSince(Url url, long millis) {
    Drop drop = drops.getIfPresent(url);
    return drop != null && drop.millis() >= millis;
  }

  /** The pages of the URLs that are read most. */
  public List<Page> hottest(int urls) {
    return pages.policy().eviction().orElseThrow().hottest(urls).values().stream()
        .flatMap(List::stream)
        .toList();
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
