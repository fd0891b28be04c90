package inlay.proxy.node;

import inlay.proxy.admin.Token;
import inlay.proxy.config.BadSettings;
import inlay.proxy.site.NodeState;
import inlay.proxy.site.PreparedSite;
import inlay.proxy.site.Settings;
import inlay.proxy.site.Site;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * A node's open sites, which each reading of the settings adds to and removes from. A removed site
 * gets no more requests, but stays open until those that it has are answered.
 */
final class Sites implements AutoCloseable {
  private final NodeState node;
  private final Site.Host host;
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
    Map<String, Site> known = new HashMap<>();
    open().forEach(site -> known.put(site.config().settings().name(), site));
    Map<Site, PreparedSite> next = new LinkedHashMap<>();
    List<Site> opened = new ArrayList<>();
    try {
      for (Settings settings : top.all()) {
        Site site = known.get(settings.name());
        if (site == null) {
          site = new Site(settings.store(), node, host);
          opened.add(site);
        }
        next.put(site, site.prepare(settings));
      }
      requireOwnTokens(top, next.values());
    } catch (IOException | RuntimeException e) {
      opened.forEach(Site::close);
      throw e;
    }
    next.forEach(Site::apply);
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
    for (Map.Entry<String, Removed> each : removed.entrySet()) {
      Site site = each.getValue().site();
      if (System.nanoTime() - each.getValue().closeAt() >= 0 && !site.hasWaitingRequests()) {
        removed.remove(each.getKey());
        site.state().streams().drain();
        site.close();
      }
    }
  }

  @Override
  public synchronized void close() {
    open().forEach(Site::close);
  }
}
