package inlay.proxy.metrics;

import inlay.proxy.flow.Rules;
import inlay.proxy.flow.Tiers;
import inlay.proxy.origin.Origin;
import inlay.proxy.purge.PurgeLog;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.server.Listener;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The parts of a node whose state is read when someone asks, rather than counted as it changes.
 *
 * @param memory the setting {@code pages.memory}
 */
public record Vitals(
    String version,
    String site,
    long memory,
    Rules rules,
    Tiers tiers,
    Origin origin,
    PurgeLog purges,
    Optional<RedisLink> redis,
    Supplier<List<Listener>> listeners) {

  public int connections() {
    return listeners.get().stream().mapToInt(Listener::connections).sum();
  }

  /** Whether each of the origin's servers is up, by its URL. */
  public Map<String, Boolean> servers() {
    return origin.backends().stream()
        .collect(
            Collectors.toMap(
                server -> server.url().toString(), server -> server.isUp(), Boolean::logicalOr));
  }
}
