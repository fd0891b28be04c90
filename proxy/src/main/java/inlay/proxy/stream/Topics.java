package inlay.proxy.stream;

import static java.util.Objects.requireNonNull;

import inlay.blocks.page.BlockRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** The topics that have subscribers, and the bounds on what those may hold between them. */
final class Topics {
  private static final int MAX_TOPICS = 20_000;
  private static final long MAX_EVENT_BYTES = 32 << 20;

  /** By the block's key, then by site. Changed under this object's lock, and read without it. */
  private final Map<String, Map<String, Topic>> byKey = new ConcurrentHashMap<>();

  private final Function<BlockRef, Topic> factory;
  private final StreamsByAddress byAddress = new StreamsByAddress();
  private int topics;
  private int streams;
  private long subscriptions;
  private final AtomicLong eventBytes = new AtomicLong();

  Topics(Function<BlockRef, Topic> factory) {
    this.factory = factory;
  }

  /**
   * Leases the topics for one new stream, in the order given. If there is no room, a stream of an
   * address that holds more may be revoked to make some.
   */
  synchronized Optional<StreamsByAddress.Lease> acquire(
      String network, List<BlockRef> refs, int maxStreams) {
    if (!hasRoom(refs, maxStreams)) {
      byAddress.givesWayTo(network, refs.size()).ifPresent(this::revoke);
      if (!hasRoom(refs, maxStreams)) {
        return Optional.empty();
      }
    }
    streams++;
    subscriptions += refs.size();
    List<Topic> acquired = new ArrayList<>();
    for (BlockRef ref : refs) {
      Topic topic =
          byKey
              .computeIfAbsent(ref.key(), key -> new ConcurrentHashMap<>(2))
              .computeIfAbsent(ref.site(), site -> factory.apply(ref));
      topics += topic.subscriberCount++ == 0 ? 1 : 0;
      acquired.add(topic);
    }
    var lease =
        new StreamsByAddress.Lease(network, List.copyOf(acquired), new CompletableFuture<>());
    byAddress.add(lease);
    return Optional.of(lease);
  }

  private boolean hasRoom(List<BlockRef> refs, int maxStreams) {
    long unknown =
        refs.stream()
            .filter(ref -> !byKey.getOrDefault(ref.key(), Map.of()).containsKey(ref.site()))
            .count();
    return streams < maxStreams
        && subscriptions < (long) maxStreams * StreamsByAddress.SUBSCRIPTIONS_PER_STREAM
        && (unknown == 0
            || (topics + unknown <= MAX_TOPICS && eventBytes.get() <= MAX_EVENT_BYTES));
  }

  /** Ends streams until no more than this many are open. */
  synchronized void trimTo(long most) {
    while (streams > most) {
      revoke(byAddress.firstToGo());
    }
  }

  private void revoke(StreamsByAddress.Lease lease) {
    release(lease);
    lease.revoked().complete(true);
  }

  /** Does nothing for a lease that has been revoked. */
  synchronized void release(StreamsByAddress.Lease lease) {
    if (!byAddress.remove(lease)) {
      return;
    }
    streams--;
    subscriptions -= lease.topics().size();
    for (Topic topic : lease.topics()) {
      if (--topic.subscriberCount == 0) {
        topics--;
        eventBytes.addAndGet(-topic.bytes());
        Map<String, Topic> bySite = requireNonNull(byKey.get(topic.ref.key()));
        bySite.remove(topic.ref.site());
        byKey.remove(topic.ref.key(), Map.of());
      }
    }
  }

  void refresh(String key) {
    byKey.getOrDefault(key, Map.of()).values().forEach(Topic::refresh);
  }

  void refreshAll() {
    long bytes = 0;
    for (Map<String, Topic> bySite : byKey.values()) {
      for (Topic topic : bySite.values()) {
        topic.refresh();
        bytes += topic.bytes();
      }
    }
    eventBytes.set(bytes);
  }

  synchronized int streams() {
    return streams;
  }

  synchronized int size() {
    return topics;
  }
}
