package inlay.newsroom.view;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * The bounded buffer in which the hit path leaves requests that may be views, for {@link
 * ViewCounter} to take. A request that repeats a waiting one takes no room.
 */
public final class Visits {
  private static final int MAX_WEIGHT = 100_000;
  private static final int CHARS_PER_WEIGHT = 256;
  private static final int MAX_TEXT_LENGTH = 1024;

  /** A host, and a path with its query, as the client sent them. */
  record RequestedUrl(String host, String target) {}

  /**
   * One request.
   *
   * @param reader a hash of the client's address and the slot, the same on every node
   * @param region as the trusted proxy wrote it, or empty
   */
  record Visit(long millis, long reader, RequestedUrl url, String agent, String region) {
    /** One for a usual request, and more for one with long headers. */
    int weight() {
      int chars = url.host().length() + url.target().length() + agent.length() + region.length();
      return 1 + chars / CHARS_PER_WEIGHT;
    }
  }

  private final Map<Long, Visit> waiting = new ConcurrentHashMap<>();
  private final AtomicInteger weight = new AtomicInteger();
  private final LongAdder dropped = new LongAdder();

  /** Records a request for {@code target}, which is a path and query. */
  public void add(
      long millis, String address, String host, String target, String agent, String region) {
    long reader = hash(Buckets.slotOf(millis), address);
    Long key = reader + Objects.hash(host, target, agent);
    if (waiting.containsKey(key)) {
      return;
    }
    if (weight.get() >= MAX_WEIGHT) {
      dropped.increment();
      return;
    }
    var url = new RequestedUrl(truncate(host), truncate(target));
    var visit = new Visit(millis, reader, url, truncate(agent), truncate(region));
    if (waiting.putIfAbsent(key, visit) == null) {
      weight.addAndGet(visit.weight());
    }
  }

  /** How many requests found the buffer full. */
  public long dropped() {
    return dropped.sum();
  }

  /** Removes and returns what is waiting. For one thread at a time. */
  List<Visit> take() {
    List<Visit> taken = new ArrayList<>();
    waiting.forEach(
        (key, visit) -> {
          waiting.remove(key);
          taken.add(visit);
        });
    weight.addAndGet(-taken.stream().mapToInt(Visit::weight).sum());
    return taken;
  }

  /** A 64-bit hash. Many addresses collide under {@link String#hashCode}. */
  static long hash(long seed, String text) {
    long hash = mix(seed);
    for (int i = 0; i < text.length(); i++) {
      hash = mix(hash + text.charAt(i));
    }
    return mix(hash);
  }

  private static long mix(long bits) {
    long product = bits * 0x9e3779b97f4a7c15L;
    return product ^ (product >>> 29);
  }

  private static String truncate(String text) {
    return text.length() <= MAX_TEXT_LENGTH ? text : text.substring(0, MAX_TEXT_LENGTH);
  }
}
