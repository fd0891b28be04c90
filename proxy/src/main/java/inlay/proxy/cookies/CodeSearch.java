package inlay.proxy.cookies;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.SiteLog;
import inlay.proxy.http.Url;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.policy.Targets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the plugin has found out about cookie names, and the names that it has yet to be asked
 * about.
 *
 * <p>A finding holds for a page if the page was rendered by the version that was searched, or
 * before the search. So a change to the site withdraws its findings with the first page that it
 * renders, on every node, and no message can be lost.
 *
 * <p>One search runs at a time, for the names seen most, and searches run for a tenth of the time
 * at most, after a short burst. That bounds what junk names cost. Only one thread calls {@link
 * #tick}; any may call the rest.
 */
final class CodeSearch {
  private static final Pattern SEARCHABLE = Pattern.compile("[!-~&&[^;]]{1,128}");
  private static final int MAX_SITES = 1_000;
  private static final int MAX_FINDINGS = 20_000;
  private static final int MAX_WAITING = 2_000;

  /** Of all names in one search, which travel in a URL. */
  private static final int MAX_CHARACTERS = 2_500;

  /**
   * A search is repeated after this, since plain SQL can change a setting and leave the version as
   * it was.
   */
  private static final long REPEAT_MILLIS = Duration.ofMinutes(5).toMillis();

  /** How much idle time may be saved up, so that a quiet site's searches need not wait. */
  private static final long CREDIT_NANOS = Duration.ofSeconds(30).toNanos();

  private static final long PAUSE_AFTER_FAILURE_NANOS = Duration.ofSeconds(10).toNanos();

  /**
   * A made-up name that causes a search of each version even if no reader sends a cookie. The
   * plugin uses that search to find code that looks at the device.
   */
  private static final String ANY_NAME = "inlay_probe";

  /** {@code place} names a file or table that has the name, or is empty. */
  record Finding(String nameAsPhpReads, String version, long searchedAt, String place) {}

  private record Question(String site, String name) {}

  private final SiteLog logger = SiteLog.of(CodeSearch.class);
  private final Cache<String, Url> plugins = table(MAX_SITES);
  private final Cache<Question, Finding> findings = table(MAX_FINDINGS);
  private final Cache<Question, AtomicInteger> waiting = table(MAX_WAITING);

  private CompletableFuture<?> running = completedFuture(true);
  private volatile long pauseUntilNanos = System.nanoTime() - CREDIT_NANOS;
  private volatile boolean failing;

  private static <K, V> Cache<K, V> table(int size) {
    return Caffeine.newBuilder().executor(Runnable::run).maximumSize(size).build();
  }

  void share(FairShares.Member shares) {
    shares.share("cookie names searched for", List.of(findings));
    shares.share("cookie names to search for", List.of(waiting));
  }

  static boolean isSearchable(String name) {
    return SEARCHABLE.matcher(name).matches();
  }

  /** Takes note of a page that the plugin has just rendered. */
  void note(Url page, CodeVersion code) {
    plugins.put(code.site(), page.withTarget(code.path()));
    find(page, code, ANY_NAME, code.renderedAt());
  }

  /**
   * The finding that holds for a page. If there is none, or it is old, the plugin will be asked.
   */
  @Nullable Finding find(Url page, CodeVersion code, String name, long now) {
    var question = new Question(code.site(), name);
    Finding found = findings.getIfPresent(question);
    boolean holds =
        found != null
            && (found.version.equals(code.version()) || found.searchedAt > code.renderedAt());
    if (found != null && holds && Math.abs(now - found.searchedAt) < REPEAT_MILLIS) {
      return found;
    }
    if (isSearchable(name)) {
      // A page from the second tier may be all that this node has seen of the site.
      plugins.asMap().putIfAbsent(code.site(), page.withTarget(code.path()));
      waiting.get(question, first -> new AtomicInteger()).incrementAndGet();
    }
    return holds ? found : null;
  }

  void tick(PluginClient client, long now) {
    if (!running.isDone() || System.nanoTime() - pauseUntilNanos < 0) {
      return;
    }
    List<Question> batch = nextBatch();
    waiting.invalidateAll(batch);
    Url plugin = batch.isEmpty() ? null : plugins.getIfPresent(batch.get(0).site);
    if (plugin == null) {
      return;
    }
    List<String> names = batch.stream().map(each -> Targets.asPhpReads(each.name)).toList();
    long start = System.nanoTime();
    running =
        client
            .search(plugin, names)
            .thenAccept(
                result -> {
                  for (int i = 0; i < names.size(); i++) {
                    findings.put(
                        batch.get(i),
                        new Finding(names.get(i), result.version(), now, result.places().get(i)));
                  }
                  // Readers asked for these again while the search ran.
                  waiting.invalidateAll(batch);
                })
            .whenComplete((done, failure) -> pause(start, plugin, failure));
  }

  /** The most wanted name, and the next most wanted of the same site. */
  private List<Question> nextBatch() {
    List<Question> wanted =
        waiting.asMap().entrySet().stream()
            .map(entry -> Map.entry(entry.getKey(), entry.getValue().get()))
            .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
            .map(Map.Entry::getKey)
            .toList();
    List<Question> batch = new ArrayList<>();
    int characters = 0;
    for (Question question : wanted) {
      if (characters < MAX_CHARACTERS && question.site.equals(wanted.get(0).site)) {
        batch.add(question);
        characters += question.name.length() + 1;
      }
    }
    return batch;
  }

  private void pause(long start, Url plugin, @Nullable Throwable failure) {
    long end = System.nanoTime();
    long paidUntil = start - Math.min(CREDIT_NANOS, start - pauseUntilNanos) + 10 * (end - start);
    pauseUntilNanos =
        failure == null ? paidUntil : end + Math.max(paidUntil - end, PAUSE_AFTER_FAILURE_NANOS);
    if (failure != null && !failing) {
      logger.warn(
          "The WordPress plugin at {} did not search for cookie names, so new ones bypass the cache: {}",
          plugin,
          OriginFailure.of(failure).getMessage());
    }
    failing = failure != null;
  }
}
