package inlay.proxy.cdn;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Sends what a node knows of while the shared store fails, from a backlog in memory. That need not
 * be durable: its purges are in the stored backlog, the log or the node's outbox too. Any thread
 * may {@link #add}; only a {@link Forwarder}'s rounds call the rest.
 */
final class DirectSender {
  private final TagSet added = new TagSet();
  private final CdnBacklog backlog = new CdnBacklog();
  private final CdnCaller caller;

  DirectSender(CdnCaller caller) {
    this.caller = caller;
  }

  void add(Collection<String> names, CdnTags tags) {
    added.add(names, tags);
  }

  CdnBacklog backlog() {
    return backlog;
  }

  /** Makes the calls that are due, and completes with whether there were any. */
  CompletableFuture<Boolean> send(Forwarder.Terms terms, long now) {
    String site = terms.tags().site();
    Set<String> names = added.take();
    if (!names.isEmpty()) {
      backlog.addPurge(names, site, 0, now);
    }
    List<List<String>> calls = backlog.takeCalls(terms.limits(), site, 0, now);
    return caller.call(terms, backlog, calls, 0).thenApply(done -> !calls.isEmpty());
  }
}
