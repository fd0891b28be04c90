package inlay.cli.demo;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Composes a story's picture, the same each time. */
final class StoryPicture {
  private static final Map<String, Integer> HUES =
      Map.of("city", 208, "science", 168, "sport", 192, "business", 228, "culture", 262);

  private record Boat(int x, double size) {}

  private record Wave(int x, int y, int swell, int light) {}

  private StoryPicture() {}

  static Map<String, Object> of(Article article) {
    var random = new SplittableRandom(article.id().hashCode());
    int left = random.nextInt(80, 260);
    List<?> boats =
        IntStream.range(0, article.section().equals("sport") ? 3 : random.nextInt(1, 3))
            .mapToObj(
                i -> new Boat(left + i * random.nextInt(130, 165), random.nextInt(7, 14) / 10.0))
            .toList();
    List<?> waves =
        IntStream.range(0, 4)
            .mapToObj(i -> new Wave(-random.nextInt(320), 226 + 32 * i, 6 + 7 * i, 50 - 9 * i))
            .toList();
    return Map.of(
        "hue", HUES.getOrDefault(article.section(), 208) + random.nextInt(-10, 10),
        "glow", random.nextInt(10, 48),
        "sunX", random.nextInt(80, 560),
        "sunY", random.nextInt(80, 200),
        "sun", random.nextInt(30, 64),
        "boats", boats,
        "waves", waves);
  }
}
