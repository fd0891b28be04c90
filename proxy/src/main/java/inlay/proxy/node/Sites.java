package inlay.proxy.node;

import inlay.proxy.site.NodeState;
import inlay.proxy.site.PreparedSite;
import inlay.proxy.site.Settings;
import inlay.proxy.site.Site;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A node's open sites, which each reading of the settings adds to and removes from. */
final class Sites implements AutoCloseable {
  private final NodeState node;
  private final Site.Host host;
  private volatile Map<String, Site> serving = Map.of();

  Sites(NodeState node, Site.Host host) {
    this.node = node;
    this.host = host;
  }

  /** The top level comes first. */
  List<Site> all() {
    return List.copyOf(serving.values());
  }

  /** If this throws, every site goes on as it was. */
  synchronized void apply(Settings top) throws IOException {
    Map<String, Site> next = new LinkedHashMap<>();
    List<PreparedSite> prepared = new ArrayList<>();
    try {
      for (Settings settings : top.all()) {
        Site site = serving.get(settings.name());
        site = site != null ? site : new Site(settings.store(), node, host);
        next.put(settings.name(), site);
        prepared.add(site.prepare(settings));
      }
    } catch (IOException | RuntimeException e) {
      next.values().stream().filter(site -> !serving.containsValue(site)).forEach(Site::close);
      throw e;
    }
    prepared.forEach(
        each -> java.util.Objects.requireNonNull(next.get(each.settings().name())).apply(each));
    Map<String, Site> old = serving;
    serving = next;
    old.values().stream()
        .filter(site -> !next.containsValue(site))
        .forEach(
            site -> {
              site.retire();
              site.close();
            });
  }

  @Override
  public synchronized void close() {
    serving.values().forEach(Site::close);
  }
}
