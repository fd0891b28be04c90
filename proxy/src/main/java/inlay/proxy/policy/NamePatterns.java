package inlay.proxy.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** A set of cookie or parameter names in lower case, where {@code name*} stands for a prefix. */
final class NamePatterns {
  private static final int BUCKETS = 256;

  private final Set<String> exact = new HashSet<>();

  /** The prefixes that a name may have, by its first two characters. */
  private final String[][] prefixes = new String[BUCKETS][];

  NamePatterns(List<String> patterns) {
    List<String> all = new ArrayList<>();
    for (String pattern : patterns) {
      String name = pattern.toLowerCase(Locale.ROOT);
      if (name.endsWith("*")) {
        all.add(name.substring(0, name.length() - 1));
      } else {
        exact.add(name);
      }
    }
    Arrays.setAll(
        prefixes,
        bucket ->
            all.stream()
                .filter(prefix -> prefix.length() < 2 || bucketOf(prefix) == bucket)
                .toArray(String[]::new));
  }

  /** One of the lists that ship with Inlay, and the operator's additions. */
  static NamePatterns shipped(String list, List<String> more) {
    try (InputStream file = requireNonNull(NamePatterns.class.getResourceAsStream(list + ".txt"))) {
      Stream<String> names =
          new String(file.readAllBytes(), UTF_8)
              .lines()
              .filter(line -> !line.isBlank() && !line.startsWith("#"))
              .flatMap(line -> Stream.of(line.split(" ")));
      return new NamePatterns(Stream.concat(names, more.stream()).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  boolean contains(String lowerCaseName) {
    for (String prefix : prefixes[bucketOf(lowerCaseName)]) {
      if (lowerCaseName.startsWith(prefix)) {
        return true;
      }
    }
    return exact.contains(lowerCaseName);
  }

  private static int bucketOf(String name) {
    return name.length() < 2 ? 0 : (31 * name.charAt(0) + name.charAt(1)) % BUCKETS;
  }
}
