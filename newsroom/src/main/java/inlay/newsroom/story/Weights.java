package inlay.newsroom.story;

import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;

/**
 * How feeds rank: a story counts as newer by {@code point} for each point of engagement. A score
 * therefore never needs updating as time passes.
 *
 * @param points what one of each counter is worth
 */
public record Weights(Map<String, Integer> points, Duration point) {
  public static final Weights DEFAULT =
      new Weights(Map.of("like", 10, "share", 20), Duration.ofMinutes(1));

  /** Keeps scores exact in a double. */
  private static final double MAX_BOOST = 1e15;

  public Weights {
    points = new TreeMap<>(points);
  }

  long score(Story story) {
    double earned = 0;
    for (Map.Entry<String, Long> counter : story.engagement().entrySet()) {
      earned += (double) counter.getValue() * points.getOrDefault(counter.getKey(), 0);
    }
    double boost = Math.max(-MAX_BOOST, Math.min(MAX_BOOST, earned * point.toMillis()));
    return story.publishedAt().toEpochMilli() + (long) boost;
  }

  /** Changes whenever these weights would give other scores. */
  String signature() {
    return points + "*" + point.toMillis();
  }
}
