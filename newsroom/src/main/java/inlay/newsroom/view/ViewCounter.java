package inlay.newsroom.view;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import inlay.blocks.store.Batches;
import inlay.blocks.store.SeenViews;
import inlay.blocks.store.Tables;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.StoryUrl;
import inlay.newsroom.view.ViewTotals.Count;
import inlay.newsroom.view.Visits.RequestedUrl;
import inlay.newsroom.view.Visits.Visit;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Turns visits into views, in batches. A batch takes three steps: find each visit's story, leave
 * out what {@link SeenViews} already has, and add the rest to {@link ViewTotals}. A step that fails
 * stays at the head of the queue for the next flush. Each is idempotent, so a lost response from
 * the store neither loses views nor doubles them.
 */
public final class ViewCounter {
  /** Keeps each call to Redis to a few milliseconds. */
  private static final int VISITS_PER_BATCH = 1000;

  private static final long MINUTE_MILLIS = 60_000;

  /** A batch is given up before its receipt expires, since a later retry could count it twice. */
  private static final Duration RETRY_FOR = ViewTotals.RECEIPTS_KEPT.minusMinutes(10);

  /**
   * The settings that counting depends on.
   *
   * @param regions with the period over which each is ranked
   * @param keyed removes the tracking parameters from a path and query
   */
  public record Rules(ZoneId zone, Map<String, Duration> regions, UnaryOperator<String> keyed) {}

  /** A batch's visits are from one minute, and so from one slot and one day. */
  private record VisitBatch(long id, Instant minute) {
    long slot() {
      return Buckets.slotOf(minute.toEpochMilli());
    }
  }

  private record BatchStep(VisitBatch batch, Supplier<CompletableFuture<?>> action) {}

  private record View(String story, Visit visit) {
    long hash() {
      return Visits.hash(visit.reader(), story);
    }

    Count count() {
      return new Count(story, visit.region().strip().toLowerCase(Locale.ROOT), 1);
    }
  }

  /** For all sites, so that made-up agents fill one table and not one for each. */
  private static final Bots BOTS = new Bots();

  private final Visits visits;
  private final SeenViews seen;
  private final Catalogue catalogue;
  private final InstantSource clock;
  private final SecureRandom random = new SecureRandom();
  private final LongAdder counted = new LongAdder();

  // Only the flush under way touches these two.
  private final Queue<BatchStep> steps = new ArrayDeque<>();
  private final ViewTotals totals;

  private CompletableFuture<Void> flushing = completedFuture(null);
  private volatile Rules rules = new Rules(ZoneOffset.UTC, Map.of(), UnaryOperator.identity());

  public ViewCounter(Visits visits, SeenViews seen, Tables tables, InstantSource clock) {
    this.visits = visits;
    this.seen = seen;
    this.catalogue = new Catalogue(tables, clock);
    this.totals = new ViewTotals(tables);
    this.clock = clock;
  }

  /** Uses these settings from now on, also for the visits that are waiting. */
  public void configure(Rules rules) {
    this.rules = rules;
  }

  /** How many views this node has counted. */
  public long counted() {
    return counted.sum();
  }

  /**
   * Counts the waiting visits, after any flush under way. They stay in their bounded buffer until
   * the steps that failed earlier have succeeded.
   */
  public synchronized CompletableFuture<Void> flush() {
    flushing =
        flushing
            .exceptionally(failure -> null)
            .thenCompose(previous -> runSteps())
            .thenRun(this::batchVisits)
            .thenCompose(batched -> runSteps())
            .thenCompose(done -> totals.trimBefore(Buckets.slotOf(clock.millis())));
    return flushing;
  }

  private CompletableFuture<Void> runSteps() {
    long oldestSlot = Buckets.slotOf(clock.millis() - RETRY_FOR.toMillis());
    steps.removeIf(step -> step.batch().slot() < oldestSlot);
    if (steps.isEmpty()) {
      return completedFuture(null);
    }
    return steps.element().action().get().thenRun(steps::remove).thenCompose(done -> runSteps());
  }

  private void batchVisits() {
    Map<Long, List<Visit>> byMinute =
        visits.take().stream()
            .filter(visit -> !BOTS.isBot(visit.agent()))
            .collect(groupingBy(visit -> visit.millis() / MINUTE_MILLIS, TreeMap::new, toList()));
    byMinute.forEach(
        (minute, all) -> {
          for (List<Visit> some : Batches.of(all, VISITS_PER_BATCH)) {
            var batch =
                new VisitBatch(random.nextLong(), Instant.ofEpochMilli(minute * MINUTE_MILLIS));
            steps.add(new BatchStep(batch, () -> findStories(batch, some)));
          }
        });
  }

  private CompletableFuture<Void> findStories(VisitBatch batch, List<Visit> some) {
    Map<RequestedUrl, StoryUrl> urls = new HashMap<>();
    for (Visit visit : some) {
      urls.computeIfAbsent(
          visit.url(), url -> StoryUrl.of(url.host(), rules.keyed().apply(url.target())));
    }
    return catalogue
        .identify(List.copyOf(urls.values()))
        .thenAccept(
            stories -> {
              List<View> views = new ArrayList<>();
              for (Visit visit : some) {
                String story = stories.get(urls.get(visit.url()));
                if (story != null) {
                  views.add(new View(story, visit));
                }
              }
              if (!views.isEmpty()) {
                steps.add(new BatchStep(batch, () -> dropRepeats(batch, views)));
              }
            });
  }

  private CompletableFuture<Void> dropRepeats(VisitBatch batch, List<View> views) {
    return seen.addAll(batch.slot(), batch.id(), views.stream().mapToLong(View::hash).toArray())
        .thenApply(added -> added.stream().mapToObj(views::get).map(View::count).toList())
        .thenAccept(counts -> steps.add(new BatchStep(batch, () -> addToTotals(batch, counts))));
  }

  private CompletableFuture<Void> addToTotals(VisitBatch batch, List<Count> counts) {
    LocalDate day = LocalDate.ofInstant(batch.minute(), rules.zone());
    return totals
        .add(batch.id(), batch.slot(), day, counts, rules.regions())
        .thenRun(() -> counted.add(counts.size()));
  }
}
