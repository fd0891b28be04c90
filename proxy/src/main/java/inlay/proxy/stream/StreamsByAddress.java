package inlay.proxy.stream;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * How much of a node's streams each address holds. An address may hold all that is free, since a
 * proxy can stand for every reader; shares matter only when there is no room. Not thread-safe.
 */
final class StreamsByAddress {
  /** Following this many blocks takes as much of a node's limits as one stream does. */
  static final int SUBSCRIPTIONS_PER_STREAM = 32;

  /**
   * What one stream holds.
   *
   * @param network its client, as {@link inlay.proxy.http.ClientInfo#network} gives it
   * @param revoked completes if the stream must end to make room for another
   */
  record Lease(String network, List<Topic> topics, CompletableFuture<Boolean> revoked) {
    int weight() {
      return weightOf(topics.size());
    }
  }

  private static final class Share {
    final String network;
    final Set<Lease> oldestFirst = new LinkedHashSet<>(2);
    long weight;

    Share(String network) {
      this.network = network;
    }
  }

  private final Map<String, Share> byNetwork = new HashMap<>();
  private final TreeSet<Share> byWeight =
      new TreeSet<>(
          Comparator.<Share>comparingLong(share -> share.weight)
              .thenComparing(share -> share.network));

  void add(Lease lease) {
    Share share = byNetwork.computeIfAbsent(lease.network(), Share::new);
    share.oldestFirst.add(lease);
    reweigh(share, lease.weight());
  }

  /** Returns false if the lease was removed before. */
  boolean remove(Lease lease) {
    Share share = byNetwork.get(lease.network());
    if (share == null || !share.oldestFirst.remove(lease)) {
      return false;
    }
    reweigh(share, -lease.weight());
    return true;
  }

  /**
   * The stream that should give way to a new one: the oldest of the address that holds most. That
   * address must be left with no less than the newcomer's, or the two would displace each other for
   * ever.
   */
  Optional<Lease> givesWayTo(String network, int subscriptions) {
    if (byWeight.isEmpty()) {
      return Optional.empty();
    }
    Share own = byNetwork.get(network);
    long wanted = (own == null ? 0 : own.weight) + weightOf(subscriptions);
    Share largest = byWeight.last();
    return Optional.of(firstToGo()).filter(oldest -> largest.weight - oldest.weight() >= wanted);
  }

  /** The oldest stream of the address that holds most. There must be one. */
  Lease firstToGo() {
    return byWeight.last().oldestFirst.iterator().next();
  }

  private void reweigh(Share share, int change) {
    byWeight.remove(share);
    share.weight += change;
    if (share.oldestFirst.isEmpty()) {
      byNetwork.remove(share.network);
    } else {
      byWeight.add(share);
    }
  }

  private static int weightOf(int subscriptions) {
    return Math.max(SUBSCRIPTIONS_PER_STREAM, subscriptions);
  }
}
