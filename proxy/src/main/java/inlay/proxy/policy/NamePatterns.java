package inlay.proxy.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A set of cookie or parameter names in lower case. {@code name*} stands for a prefix, and {@code
 * <hex>} for six or more hexadecimal digits.
 */
final class NamePatterns {
  private static final int BUCKETS = 256;
  private static final String HEX = "<hex>";

  /** The shipped lists are long, and most of a node's sites add the same to them, or nothing. */
  private static final Cache<Recipe, NamePatterns> IN_USE =
      Caffeine.newBuilder().executor(Runnable::run).weakValues().build();

  private record Recipe(String list, List<String> more) {}

  /** A pattern's fixed start, and what the whole name must match if that start is not enough. */
  private record Prefix(String text, @Nullable Pattern whole) {
    static Prefix of(String pattern) {
      String fixed = pattern.replace("*", "");
      if (!fixed.contains(HEX)) {
        return new Prefix(fixed, null);
      }
      String[] parts = fixed.split(HEX, 2);
      String regex = Pattern.quote(parts[0]) + "[0-9a-f]{6,}+" + Pattern.quote(parts[1]);
      return new Prefix(parts[0], Pattern.compile(pattern.endsWith("*") ? regex + ".*" : regex));
    }

    boolean fits(String name) {
      return name.startsWith(text) && (whole == null || whole.matcher(name).matches());
    }
  }

  private final Set<String> exact = new HashSet<>();

  /** The prefixes that a name may have, by its first two characters. */
  private final Prefix[][] prefixes = new Prefix[BUCKETS][];

  NamePatterns(List<String> patterns) {
    Arrays.fill(prefixes, new Prefix[0]);
    for (String pattern : patterns) {
      String name = pattern.toLowerCase(Locale.ROOT);
      if (name.endsWith("*") || name.contains(HEX)) {
        add(Prefix.of(name));
      } else {
        exact.add(name);
      }
    }
  }

  private void add(Prefix prefix) {
    boolean inAll = prefix.text.length() < 2;
    int first = bucketOf(prefix.text);
    for (int bucket = first; bucket < (inAll ? BUCKETS : first + 1); bucket++) {
      int size = prefixes[bucket].length;
      prefixes[bucket] = Arrays.copyOf(prefixes[bucket], size + 1);
      prefixes[bucket][size] = prefix;
    }
  }

  /** One of the lists that ship with Inlay, and the operator's additions. */
  static NamePatterns shipped(String list, List<String> more) {
    return IN_USE.get(new Recipe(list, more), recipe -> read(list, more));
  }

  private static NamePatterns read(String list, List<String> more) {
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
    for (Prefix prefix : prefixes[bucketOf(lowerCaseName)]) {
      if (prefix.fits(lowerCaseName)) {
        return true;
      }
    }
    return exact.contains(lowerCaseName);
  }

  private static int bucketOf(String name) {
    return name.length() < 2 ? 0 : (31 * name.charAt(0) + name.charAt(1)) % BUCKETS;
  }
}
