package inlay.proxy.node;

import static java.util.Objects.requireNonNull;

import inlay.blocks.store.OnDemandThreads;
import inlay.proxy.admin.Token;
import inlay.proxy.config.BadSettings;
import inlay.proxy.site.NodeState;
import inlay.proxy.site.PreparedSite;
import inlay.proxy.site.Settings;
import inlay.proxy.site.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

/**
 * A node's open sites, which each reading of the settings adds to and removes from. A removed site
 * gets no more requests, but stays open until those that it has are answered.
 */
final class Sites implements AutoCloseable {
  private static final int AT_ONCE = 4;

  private final NodeState node;
  private final Site.Host host;
  private final HostMoves hostMoves = new HostMoves();
  private final Map<String, Removed> removed = new ConcurrentHashMap<>();
  private volatile List<Site> serving = List.of();

  /** {@code closeAt} is on {@link System#nanoTime}'s scale. */
  private record Removed(Site site, long closeAt) {}

  Sites(NodeState node, Site.Host host) {
    this.node = node;
    this.host = host;
  }

  /** Those of the settings, with the top level first. */
  List<Site> all() {
    return serving;
  }

  /** All, and those that have been removed but not closed yet. */
  List<Site> open() {
    return Stream.concat(serving.stream(), removed.values().stream().map(Removed::site))
        .distinct()
        .toList();
  }

  /** If this throws, every site goes on as it was. */
  synchronized void apply(Settings top) throws IOException {
    top.sites().forEach(this::requireSameCeilingsIfStillOpen);
    Map<String, Site> known = new HashMap<>();
    open().forEach(site -> known.put(site.config().settings().name(), site));
    Map<Site, PreparedSite> next = new LinkedHashMap<>();
    Map<String, Site> opened = new ConcurrentHashMap<>();
    try {
      forAll(
          top.all().stream().filter(settings -> !known.containsKey(settings.name())).toList(),
          settings -> opened.put(settings.name(), new Site(settings.store(), node, host)));
      known.putAll(opened);
      for (Settings settings : top.all()) {
        Site site = requireNonNull(known.get(settings.name()));
        next.put(site, site.prepare(settings));
      }
      requireOwnTokens(top, next.values());
    } catch (IOException | RuntimeException e) {
      forAll(opened.values(), Site::close);
      throw e;
    }
    forAll(next.entrySet(), each -> each.getKey().apply(each.getValue()));
    hostMoves.apply(top, known);
    node.shares().rebalance();
    long closeAt = System.nanoTime() + top.server().limits().drainTimeout().toNanos();
    for (Site site : serving) {
      if (!next.containsKey(site)) {
        removed.put(site.config().settings().name(), new Removed(site, closeAt));
        site.retire();
        site.state().streams().endAll();
      }
    }
    serving = List.copyOf(next.keySet());
    removed.values().removeIf(each -> next.containsKey(each.site()));
  }

  private void requireSameCeilingsIfStillOpen(Settings site) {
    Removed closing = removed.get(site.name());
    if (closing != null && !closing.site().config().settings().store().equals(site.store())) {
      throw new BadSettings(
          "sites."
              + site.name()
              + " is still closing, with other sizes under pages;"
              + " reload again after limits.drain-timeout");
    }
  }

  /** The settings cannot see tokens that are in files, which a copied directory brings along. */
  private static void requireOwnTokens(Settings top, Collection<PreparedSite> sites) {
    Map<Token, String> owners = new HashMap<>();
    top.admin().operatorToken().ifPresent(token -> owners.put(new Token(token), "the operator"));
    for (PreparedSite site : sites) {
      String name = site.settings().name();
      String owner = owners.putIfAbsent(site.token(), name);
      if (owner != null) {
        throw new BadSettings(
            name
                + " has the same token as "
                + owner
                + "; give it its own, or delete the file \"token\" in its directory");
      }
    }
  }

  /** Closes the removed sites that have had their time, and have no request waiting. It blocks. */
  synchronized void closeDrained() {
    for (Map.Entry<String, Removed> each : Map.copyOf(removed).entrySet()) {
      Site site = each.getValue().site();
      if (System.nanoTime() - each.getValue().closeAt() >= 0 && !site.hasWaitingRequests()) {
        removed.remove(each.getKey());
        site.state().streams().drain();
        site.close();
      }
    }
  }

  @Override
  public synchronized void close() throws IOException {
    forAll(open(), Site::close);
  }

  private interface Step<T> {
    void take(T item) throws IOException;
  }

  /**
   * Takes a step for several sites at a time, since most of one is waiting for the disk or Redis.
   * Once all have ended, throws a failure if there was one.
   */
  private static <T> void forAll(Collection<T> items, Step<T> step) throws IOException {
    ExecutorService threads = OnDemandThreads.named("sites", AT_ONCE);
    try {
      CompletableFuture.allOf(
              items.stream()
                  .map(item -> CompletableFuture.runAsync(() -> take(step, item), threads))
                  .toArray(CompletableFuture<?>[]::new))
          .join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof UncheckedIOException failure) {
        throw new IOException(failure.getMessage(), failure);
      }
      throw e.getCause() instanceof RuntimeException failure ? failure : e;
    } finally {
      threads.shutdown();
    }
  }

  private static <T> void take(Step<T> step, T item) {
    try {
      step.take(item);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }
}
