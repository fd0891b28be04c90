package inlay.proxy.dictionary;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.dictionary.Dictionaries;
import inlay.blocks.dictionary.DictionaryStore;
import inlay.blocks.dictionary.DictionaryStore.Sources;
import inlay.blocks.dictionary.SharedText;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.store.Failures;
import inlay.proxy.cache.PageCache;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a site's dictionary true to its pages. While pages are being read, it looks for pages that
 * still have all of the dictionary's text, and builds a new dictionary if there are none or the
 * theme has moved on. Every node does this, and the first to write wins.
 */
public final class DictionaryUpdater {
  private static final Logger LOG = LoggerFactory.getLogger(DictionaryUpdater.class);

  private static final int MIN_DICTIONARY_BYTES = 256;
  private static final long COMPARE_EVERY_MILLIS = Duration.ofMinutes(5).toMillis();
  private static final long IDLE_MILLIS = Duration.ofMinutes(1).toMillis();

  /** The pause after a review is so many times its length, within the bounds below. */
  private static final int PAUSE_FACTOR = 30;

  private static final long MIN_PAUSE_NANOS = Duration.ofSeconds(1).toNanos();
  private static final long MAX_PAUSE_NANOS = Duration.ofSeconds(15).toNanos();

  private final DictionaryStore store;
  private final Executor background;
  private volatile boolean due;
  private volatile long pausedUntil = System.nanoTime();
  private volatile long comparedAt;
  private CompletableFuture<?> review = completedFuture(true);
  private long releasedAt;

  public DictionaryUpdater(DictionaryStore store, Executor background) {
    this.store = store;
    this.background = background;
  }

  /** A site that nobody reads costs no reviews. */
  void pageWasRead() {
    if (!due) {
      due = true;
    }
  }

  /** Called a few times a second, from one thread. */
  public void tick(PageCache cache, long now) {
    if (Math.abs(now - releasedAt) >= IDLE_MILLIS) {
      releasedAt = now;
      store.releaseIdle();
    }
    if (due && review.isDone() && System.nanoTime() - pausedUntil >= 0) {
      due = false;
      review =
          store
              .refresh()
              .thenComposeAsync(known -> pacedReview(known, cache, now), background)
              .whenComplete(
                  (done, failure) -> {
                    if (failure != null) {
                      LOG.debug("Could not update the dictionary: {}", Failures.reason(failure));
                    }
                  });
    }
  }

  private CompletableFuture<Dictionaries> pacedReview(
      Dictionaries known, PageCache cache, long now) {
    long start = System.nanoTime();
    try {
      return review(known, cache, now);
    } finally {
      long pause = (System.nanoTime() - start) * PAUSE_FACTOR;
      pausedUntil = System.nanoTime() + Math.max(MIN_PAUSE_NANOS, Math.min(pause, MAX_PAUSE_NANOS));
    }
  }

  private CompletableFuture<Dictionaries> review(Dictionaries known, PageCache cache, long now) {
    boolean comparisonIsDue = Math.abs(now - comparedAt) >= COMPARE_EVERY_MILLIS;
    if (cache.isDisconnected() || (known.onOffer(now) != null && !comparisonIsDue)) {
      return completedFuture(known);
    }
    comparedAt = comparisonIsDue ? now : comparedAt;
    // Read first, so that a purge during the review counts against its result.
    long mark = cache.purgeMark();
    PageSample sample = PageSample.of(cache, known.host(), now);
    Optional<SiteDictionary> current =
        known.newest().filter(any -> sample.host().equals(known.host()));
    Optional<Sources> sources = current.flatMap(dictionary -> sources(dictionary, sample, mark));
    if (sample.count() >= PageSample.ENOUGH && (sources.isEmpty() || comparisonIsDue)) {
      if (known.mayBeReplaced(now)) {
        Optional<SiteDictionary> next = build(sample, current, sources.isPresent(), known.age(now));
        Optional<Sources> ofNext = next.flatMap(dictionary -> sources(dictionary, sample, mark));
        if (ofNext.isPresent()) {
          return store.publish(known, next.orElseThrow(), ofNext.get());
        }
      } else if (sources.isEmpty()) {
        due = true;
      }
    }
    return sources
        .map(pages -> store.publish(known, current.orElseThrow(), pages))
        .orElse(completedFuture(known));
  }

  private static Optional<Sources> sources(
      SiteDictionary dictionary, PageSample sample, long mark) {
    return SharedText.pagesWithAllOf(dictionary.text(), sample.pages())
        .map(pages -> pages.stream().map(PageSample.Page::subject).toList())
        .map(subjects -> new Sources(sample.host(), subjects, mark));
  }

  /**
   * Unless the theme has moved on, a dictionary only loses text. What replaced that text, such as a
   * date or a headline, would soon go too, and each browser would have to download another.
   */
  private static Optional<SiteDictionary> build(
      PageSample sample, Optional<SiteDictionary> current, boolean stillPublic, Duration age) {
    var shared = new SharedText(sample.pages());
    double tolerated = age.toDays() == 0 ? 0.5 : 0.25;
    Optional<byte[]> stillUseful =
        current
            .map(SiteDictionary::text)
            .filter(text -> shared.shareMissingFrom(text) <= tolerated);
    if (stillUseful.isPresent() && stillPublic) {
      return Optional.empty();
    }
    return Optional.of(stillUseful.map(shared::within).orElse(shared).toDictionary())
        .filter(text -> text.length >= MIN_DICTIONARY_BYTES)
        .map(SiteDictionary::new);
  }
}
