package inlay.proxy.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringTokenizer;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The headers of a response, in order. Immutable, so a stored page's headers are encoded once and
 * shared by all its hits. Names match in any letter case.
 */
public final class Headers {
  public static final Headers NONE = new Headers(new String[0]);

  private final String[] pairs;

  // Made on first use. Threads that race make equal values.
  private volatile byte @Nullable [] wire;
  private volatile AsciiString @Nullable [] lowerCased;

  private volatile @Nullable Overridden overridden;

  private record Overridden(Headers by, Headers result) {}

  private Headers(String[] pairs) {
    this.pairs = pairs;
  }

  /** Names and values in turn. */
  public static Headers of(String... pairs) {
    return new Headers(pairs);
  }

  public static Headers of(List<String> pairs) {
    if (pairs.size() % 2 != 0) {
      throw new IllegalArgumentException("a name has no value");
    }
    return new Headers(pairs.toArray(String[]::new));
  }

  /** Names and values in turn. */
  public List<String> pairs() {
    return List.of(pairs);
  }

  /** Each line's value. */
  public List<String> all(String name) {
    List<String> values = new ArrayList<>(1);
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i].equalsIgnoreCase(name)) {
        values.add(pairs[i + 1]);
      }
    }
    return values;
  }

  /** The lines' values joined by commas, or null if there is no line. */
  public @Nullable String get(String name) {
    String joined = null;
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i].equalsIgnoreCase(name)) {
        joined = joined == null ? pairs[i + 1] : joined + ", " + pairs[i + 1];
      }
    }
    return joined;
  }

  /** As {@link #get}, but empty if there is no line. */
  public String text(String name) {
    return Objects.requireNonNullElse(get(name), "");
  }

  public boolean has(String name) {
    return get(name) != null;
  }

  /** The last Content-Type, in lower case and without parameters; empty if there is none. */
  public String mediaType() {
    List<String> lines = all("Content-Type");
    String last = lines.isEmpty() ? "" : lines.get(lines.size() - 1);
    int parameters = last.indexOf(';');
    return (parameters < 0 ? last : last.substring(0, parameters)).strip().toLowerCase(Locale.ROOT);
  }

  /** The members of a comma-separated header, in lower case. */
  public List<String> tokens(String name) {
    return tokensOf(text(name));
  }

  /** As {@link #tokens}, for Netty's headers. */
  public static List<String> tokensOf(HttpHeaders headers, CharSequence name) {
    return headers.contains(name) ? tokensOf(String.join(",", headers.getAll(name))) : List.of();
  }

  public static List<String> tokensOf(String list) {
    List<String> tokens = new ArrayList<>();
    for (var members = new StringTokenizer(list, ", \t"); members.hasMoreTokens(); ) {
      tokens.add(members.nextToken().toLowerCase(Locale.ROOT));
    }
    return tokens;
  }

  public Headers plus(String name, String value) {
    return plus(of(name, value));
  }

  public Headers plus(Headers more) {
    String[] both = Arrays.copyOf(pairs, pairs.length + more.pairs.length);
    System.arraycopy(more.pairs, 0, both, pairs.length, more.pairs.length);
    return new Headers(both);
  }

  /** With this as the name's only line. */
  public Headers with(String name, String value) {
    return without(name).plus(name, value);
  }

  /**
   * With these lines in place of any of the same names. The last result is kept, so that a stored
   * page's headers are still encoded only once.
   */
  public Headers overriddenBy(Headers lines) {
    Overridden known = overridden;
    if (known == null || !known.by().equals(lines)) {
      known = new Overridden(lines, keep(name -> !lines.has(name)).plus(lines));
      overridden = known;
    }
    return known.result();
  }

  public Headers without(String... names) {
    return keep(
        name -> {
          for (String unwanted : names) {
            if (unwanted.equalsIgnoreCase(name)) {
              return false;
            }
          }
          return true;
        });
  }

  public Headers keep(Predicate<String> name) {
    String[] kept = new String[pairs.length];
    int size = 0;
    for (int i = 0; i < pairs.length; i += 2) {
      if (name.test(pairs[i])) {
        kept[size++] = pairs[i];
        kept[size++] = pairs[i + 1];
      }
    }
    return size == pairs.length ? this : new Headers(Arrays.copyOf(kept, size));
  }

  public void forEach(BiConsumer<String, String> line) {
    for (int i = 0; i < pairs.length; i += 2) {
      line.accept(pairs[i], pairs[i + 1]);
    }
  }

  /** The lines as HTTP/1.1 sends them. The caller must not change the array. */
  public byte[] wire() {
    byte[] known = wire;
    if (known == null) {
      int length = 2 * pairs.length;
      for (String text : pairs) {
        length += text.length();
      }
      var lines = new StringBuilder(length);
      for (int i = 0; i < pairs.length; i += 2) {
        lines.append(pairs[i]).append(": ").append(pairs[i + 1]).append("\r\n");
      }
      known = lines.toString().getBytes(ISO_8859_1);
      wire = known;
    }
    return known;
  }

  /** Names and values in turn, as HTTP/2 sends them. The caller must not change the array. */
  public AsciiString[] lowerCased() {
    AsciiString[] known = lowerCased;
    if (known == null) {
      known = new AsciiString[pairs.length];
      for (int i = 0; i < pairs.length; i++) {
        var text = new AsciiString(pairs[i].getBytes(ISO_8859_1), false);
        known[i] = i % 2 == 0 ? text.toLowerCase() : text;
      }
      lowerCased = known;
    }
    return known;
  }

  /** Bytes of heap, with the encoded forms. */
  public int weight() {
    int weight = 128;
    for (String text : pairs) {
      weight += 64 + 2 * text.length();
    }
    return weight;
  }

  @Override
  public String toString() {
    return new String(wire(), ISO_8859_1);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Headers headers && Arrays.equals(pairs, headers.pairs);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(pairs);
  }

  public boolean isEmpty() {
    return pairs.length == 0;
  }
}
