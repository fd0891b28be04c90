package inlay.proxy.dictionary;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.assemble.HitCounter;
import inlay.blocks.dictionary.Dictionaries;
import inlay.blocks.dictionary.DictionaryStore;
import inlay.blocks.dictionary.DictionaryStore.Sources;
import inlay.blocks.dictionary.SharedText;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.store.Failures;
import inlay.proxy.cache.PageCache;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a site's dictionary true to its pages. While pages are being read, it looks for pages that
 * still have all of the dictionary's text, and builds a new dictionary if there are none or the
 * theme has moved on. Every node does this, and the first to write wins.
 */
public final class DictionaryUpdater {
  private static final Logger LOG = LoggerFactory.getLogger(DictionaryUpdater.class);

  private static final long COMPARE_EVERY_MILLIS = Duration.ofMinutes(5).toMillis();
  private static final long IDLE_MILLIS = Duration.ofMinutes(1).toMillis();

  /** The pause after a review is so many times its length, within the bounds below. */
  private static final int PAUSE_FACTOR = 30;

  private static final long MIN_PAUSE_NANOS = Duration.ofSeconds(1).toNanos();
  private static final long MAX_PAUSE_NANOS = Duration.ofSeconds(15).toNanos();

  /** A dictionary, and current pages that between them have all of its text. */
  private record Checked(SiteDictionary dictionary, Sources sources) {}

  /**
   * What a review had to go on. A page's hit counter identifies it without keeping it in memory.
   */
  private record Basis(Set<HitCounter> currentPages, boolean mayBuild) {
    static Basis of(PageSample sample, boolean mayBuild) {
      return new Basis(
          sample.current().stream()
              .map(page -> page.entry().hitCounter())
              .collect(Collectors.toSet()),
          mayBuild);
    }

    /** Whether a tenth of the pages are new, or building has become possible. */
    boolean addsTo(Basis earlier) {
      long added =
          currentPages.stream().filter(page -> !earlier.currentPages.contains(page)).count();
      return 10 * added > currentPages.size() || (mayBuild && !earlier.mayBuild);
    }
  }

  private final DictionaryStore store;
  private final Executor background;

  /** True at first, so that a node knows the site's dictionaries before its first reader comes. */
  private volatile boolean due = true;

  /** Of the last review, if that found nothing to publish and nothing is on offer. */
  private volatile @Nullable Basis failed;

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

  CompletableFuture<Dictionaries> review(Dictionaries known, PageCache cache, long now) {
    boolean comparisonIsDue = Math.abs(now - comparedAt) >= COMPARE_EVERY_MILLIS;
    boolean isOnOffer = known.onOffer(now) != null;
    if (isOnOffer) {
      failed = null;
    }
    if (cache.isDisconnected() || (isOnOffer && !comparisonIsDue)) {
      return completedFuture(known);
    }
    comparedAt = comparisonIsDue ? now : comparedAt;
    // Read first, so that a purge during the review counts against its result.
    long mark = cache.purgeMark();
    PageSample sample = PageSample.of(cache, known.host(), now);
    boolean hasEnough = sample.isEnough(known.checkHasExpired(now));
    boolean mayBuild = hasEnough && known.mayBeReplaced(now);
    if (hasEnough && !mayBuild && !isOnOffer) {
      // The pause between two dictionaries may end when nobody is reading.
      due = true;
    }
    var basis = Basis.of(sample, mayBuild);
    Basis earlier = failed;
    if (!comparisonIsDue && earlier != null && !basis.addsTo(earlier)) {
      return completedFuture(known);
    }

    Optional<SiteDictionary> newest =
        known.newest().filter(any -> sample.host().equals(known.host()));
    Optional<Checked> kept = newest.flatMap(dictionary -> check(dictionary, sample, mark));
    var builder = new DictionaryBuilder(sample, newest, known.age(now));
    // Text that this node lacks has not gone, if another node has just found it on its own pages.
    boolean textHasGone = kept.isEmpty() && (!isOnOffer || store.wasCheckedHere(known));
    Optional<SiteDictionary> built = Optional.empty();
    if (mayBuild && textHasGone) {
      built = builder.replacement();
    } else if (mayBuild && kept.isPresent() && comparisonIsDue) {
      built = builder.improvement();
    }

    Optional<Checked> next =
        built.flatMap(dictionary -> check(dictionary, sample, mark)).or(() -> kept);
    failed = next.isEmpty() ? basis : null;
    return next.map(checked -> store.publish(known, checked.dictionary(), checked.sources()))
        .orElse(completedFuture(known));
  }

  private static Optional<Checked> check(SiteDictionary dictionary, PageSample sample, long mark) {
    return SharedText.pagesWithAllOf(dictionary.text(), sample.current())
        .map(pages -> pages.stream().map(PageSample.Page::subject).toList())
        .map(subjects -> new Checked(dictionary, new Sources(sample.host(), subjects, mark)));
  }
}
