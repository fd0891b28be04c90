package inlay.proxy.node;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.store.Failures;
import inlay.proxy.http.Url;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.Target;
import inlay.proxy.site.Settings;
import inlay.proxy.site.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Purges a host that changes sites. Its purges go to the new site from then on, so they would not
 * reach the old site's pages at a CDN, nor those that the old site serves if the host returns.
 *
 * <p>Which site has each host is kept in {@code state-dir}, to notice a move at a restart too. A
 * node that starts without that file purges nothing, since it may be joining others on a Redis.
 */
final class HostMoves {
  private static final Logger LOG = LoggerFactory.getLogger(HostMoves.class);
  private static final String FILE = "site-hosts";

  /** Its own name may change at a restart. No site can have this one. */
  private static final String TOP_LEVEL = "-";

  private static final int HOSTS_PER_PURGE = 1_000;
  private static final long LONGEST_WAIT_SECONDS = 5;

  /** The site of each listed host, under the last settings. */
  private @Nullable Map<String, String> owners;

  /**
   * Returns once the purges are in force on this node.
   *
   * @param open by name: all sites of {@code top}, and any that have been removed but not closed
   */
  void apply(Settings top, Map<String, Site> open) {
    Site topSite = requireNonNull(open.get(top.name()));
    Path file = topSite.state().directory().resolve(FILE);
    Map<String, String> after = ownersIn(top);
    Map<String, String> stored = owners == null ? read(file) : owners;
    Map<String, String> before = owners == null && !Files.exists(file) ? after : stored;
    List<CompletableFuture<?>> purges = new ArrayList<>();
    moved(before, after)
        .forEach(
            (name, hosts) -> {
              Site site = name.equals(TOP_LEVEL) ? topSite : open.get(name);
              if (site != null) {
                purges.addAll(purge(site, hosts));
              }
            });
    try {
      CompletableFuture.allOf(purges.toArray(CompletableFuture<?>[]::new))
          .orTimeout(LONGEST_WAIT_SECONDS, SECONDS)
          .join();
      if (!after.equals(stored)) {
        Files.write(
            file,
            after.entrySet().stream().map(each -> each.getKey() + " " + each.getValue()).toList());
      }
      owners = after;
    } catch (CompletionException | IOException e) {
      owners = before;
      LOG.warn(
          "Hosts that changed sites will be purged again at the next reload: {}",
          Failures.reason(e));
    }
  }

  /** Empty with no {@code sites}, so that such a node has no file. */
  private static Map<String, String> ownersIn(Settings top) {
    Map<String, String> byHost = new TreeMap<>();
    for (Settings site : top.sites()) {
      site.server().hosts().forEach(host -> byHost.put(host, site.name()));
    }
    if (!byHost.isEmpty()) {
      top.server().hosts().forEach(host -> byHost.put(host, TOP_LEVEL));
    }
    return byHost;
  }

  /** For each site, the hosts that it has gained or lost. */
  private static Map<String, List<Target>> moved(
      Map<String, String> before, Map<String, String> after) {
    Set<String> hosts = new HashSet<>(before.keySet());
    hosts.addAll(after.keySet());
    Map<String, List<Target>> bySite = new HashMap<>();
    for (String host : hosts) {
      String from = ownerOf(host, before);
      String to = ownerOf(host, after);
      if (!from.equals(to)) {
        for (String site : List.of(from, to)) {
          bySite.computeIfAbsent(site, first -> new ArrayList<>()).add(new Target.Host(host));
        }
      }
    }
    return bySite;
  }

  private static String ownerOf(String host, Map<String, String> owners) {
    return owners.getOrDefault(host, owners.getOrDefault(Url.withoutPort(host), TOP_LEVEL));
  }

  private static List<CompletableFuture<?>> purge(Site site, List<Target> hosts) {
    List<CompletableFuture<?>> purges = new ArrayList<>();
    for (int i = 0; i < hosts.size(); i += HOSTS_PER_PURGE) {
      List<Target> some = hosts.subList(i, Math.min(hosts.size(), i + HOSTS_PER_PURGE));
      purges.add(site.state().stores().purges().submit(Purge.hard(some)));
    }
    return purges;
  }

  private static Map<String, String> read(Path file) {
    Map<String, String> byHost = new HashMap<>();
    try {
      for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
        String[] hostAndSite = line.split(" ", 2);
        if (hostAndSite.length == 2 && Url.isHost(hostAndSite[0])) {
          byHost.put(hostAndSite[0], hostAndSite[1]);
        }
      }
    } catch (IOException e) {
      LOG.warn(
          "Cannot read {}, so hosts that changed sites are not purged: {}", file, e.toString());
    }
    return byHost;
  }
}
