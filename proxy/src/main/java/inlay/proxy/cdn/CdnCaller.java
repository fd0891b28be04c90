package inlay.proxy.cdn;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toMap;

import inlay.blocks.store.SiteLog;
import java.time.InstantSource;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Makes a backlog's calls to one API, counts them, and logs when they start or stop failing. */
final class CdnCaller {
  private final SiteLog logger = SiteLog.of(CdnCaller.class);
  private final Map<CallResult.Kind, Long> counts = new EnumMap<>(CallResult.Kind.class);
  private final InstantSource clock;
  private boolean failing;

  CdnCaller(InstantSource clock) {
    this.clock = clock;
  }

  /** Makes the calls side by side, and completes once the backlog has their results. */
  CompletableFuture<?> call(
      Forwarder.Terms terms, CdnBacklog backlog, List<List<String>> calls, long readByAll) {
    if (calls.isEmpty()) {
      return completedFuture(true);
    }
    List<CompletableFuture<CallResult>> made = calls.stream().map(terms.api()::purge).toList();
    return CompletableFuture.allOf(made.toArray(CompletableFuture<?>[]::new))
        .thenRun(
            () -> {
              List<CallResult> results = made.stream().map(CompletableFuture::join).toList();
              backlog.record(
                  calls, results, terms.limits(), terms.tags().site(), readByAll, clock.millis());
              note(terms.api().name(), results, backlog.error());
            });
  }

  private synchronized void note(String api, List<CallResult> results, String error) {
    results.forEach(result -> counts.merge(result.kind(), 1L, Long::sum));
    if (!error.isEmpty() && !failing) {
      logger.warn("{} did not take a purge, which is kept and will be sent again: {}", api, error);
    } else if (error.isEmpty() && failing) {
      logger.info("{} takes purges again", api);
    }
    failing = !error.isEmpty();
  }

  /** This node's calls, by result. */
  synchronized Map<String, Long> counts() {
    return Stream.of(CallResult.Kind.values())
        .collect(toMap(CallResult.Kind::label, kind -> counts.getOrDefault(kind, 0L)));
  }
}
