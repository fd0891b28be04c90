package inlay.proxy.cdn;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One place at which a CDN takes purges. No method blocks, and no future fails. */
interface PurgeApi {
  /** For operators and metrics. It has no secret, and differs for each zone and server. */
  String name();

  /** Purges at least one tag, and no more than one call may have. */
  CompletableFuture<CallResult> purge(List<String> tags);

  /** What must be changed in the CDN's own settings, where its API tells. */
  default CompletableFuture<List<String>> wrongSettings() {
    return completedFuture(List.of());
  }
}
