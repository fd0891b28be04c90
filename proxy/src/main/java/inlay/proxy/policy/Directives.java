package inlay.proxy.policy;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * The directives of Cache-Control, or of a header with the same syntax. Where one is repeated, the
 * first counts.
 */
public final class Directives {
  private static final long MOST_SECONDS = 1L << 31;
  private static final String ITEM =
      "(?:-?\\d{1,15}(?:\\.\\d{1,3})?|\"[^\"]*+\"|[A-Za-z*][\\w:/!#$%&'*+.^`|~-]*+|\\?[01])";
  private static final String PAIR = "[a-z*][a-z0-9_.*-]*+(?:=" + ITEM + ")?";
  private static final Pattern MEMBER = Pattern.compile(PAIR + "(?:; *+" + PAIR + ")*+");
  private static final Pattern DEVICE = Pattern.compile("(?i)(?!no-store$)[^=]*");
  private static final Pattern LOOSE_LIFETIME = Pattern.compile("(?i)max-?age\\W{1,5}(\\d+)");
  private static final Pattern BETWEEN_WORDS = Pattern.compile("[^\\w-]+");

  /** Values as written, quotes included; empty for a directive that has none. */
  private final Map<String, String> values;

  private final String source;

  private Directives(Map<String, String> values, String source) {
    this.values = values;
    this.source = source;
  }

  public static Directives parse(String field) {
    Map<String, String> values = new LinkedHashMap<>();
    for (String member : members(field)) {
      String[] pair = member.split("=", 2);
      values.putIfAbsent(pair[0].toLowerCase(Locale.ROOT), pair.length == 1 ? "" : pair[1]);
    }
    return new Directives(values, field);
  }

  /** A targeted field of RFC 9213, which is a structured dictionary; nothing if it is not one. */
  static Optional<Directives> targeted(String field) {
    Map<String, String> values = new LinkedHashMap<>();
    for (String member : members(field)) {
      if (!MEMBER.matcher(member).matches()) {
        return Optional.empty();
      }
      String[] pair = member.split(";", 2)[0].split("=", 2);
      String value = pair.length == 1 ? "" : pair[1];
      if (pair[0].matches("(s-)?max-?age") && !value.matches("-?\\d+")) {
        return Optional.empty();
      }
      values.put(pair[0], value);
    }
    values.values().removeIf("?0"::equals);
    return members(field).isEmpty()
        ? Optional.empty()
        : Optional.of(new Directives(values, String.join(",", values.keySet())));
  }

  /** Surrogate-Control, without what is aimed at another device, and with ours first. */
  static Directives surrogate(String field) {
    List<String> ours = new ArrayList<>();
    for (String member : members(field)) {
      int semicolon = member.lastIndexOf(';');
      String device = member.substring(semicolon + 1).strip();
      if (semicolon <= member.lastIndexOf('"') || !DEVICE.matcher(device).matches()) {
        ours.add(member);
      } else if (device.equalsIgnoreCase("inlay")) {
        ours.add(0, member.substring(0, semicolon));
      }
    }
    return parse(String.join(",", ours).replaceAll("(max-age=\\d++)\\+\\d+", "$1"));
  }

  /** Splits at the commas that are outside quotes. */
  private static List<String> members(String field) {
    List<String> members = new ArrayList<>();
    boolean quoted = false;
    int start = 0;
    for (int i = 0; i < field.length(); i++) {
      char c = field.charAt(i);
      if (c == '\\' && quoted) {
        i++;
      } else if (c == '"') {
        // A quote that is never closed must not hide the directives after it.
        quoted = !quoted && field.indexOf('"', i + 1) > 0;
      } else if (c == ',' && !quoted) {
        members.add(field.substring(start, i).strip());
        start = i + 1;
      }
    }
    members.add(field.substring(start).strip());
    members.removeIf(String::isEmpty);
    return members;
  }

  /** Merges two sets of directives. Where both have a name, this one wins. */
  Directives over(Directives others) {
    Map<String, String> both = new LinkedHashMap<>(others.values);
    both.putAll(values);
    return new Directives(both, source + "," + others.source);
  }

  /**
   * The lifetime in milliseconds that was meant by a typo such as {@code public; max-age=5}, else
   * no limit.
   */
  long mistypedLifetime() {
    return LOOSE_LIFETIME
        .matcher(source)
        .results()
        .mapToLong(found -> deltaMillis(found.group(1)).orElseThrow())
        .min()
        .orElse(Long.MAX_VALUE);
  }

  public boolean has(String name) {
    return values.containsKey(name);
  }

  /**
   * Whether the name is there in any form, as in the mistaken {@code private; max-age=0}. It counts
   * even within quotes, or a stray quote in one line could hide the next line's {@code no-store}.
   */
  boolean forbids(String name) {
    return mentions(name) > 0;
  }

  long mentions(String name) {
    return BETWEEN_WORDS.splitAsStream(source).filter(name::equalsIgnoreCase).count();
  }

  /** Without quotes; empty if the directive is absent or has no value. */
  String text(String name) {
    String value = values.getOrDefault(name, "");
    return value.length() > 1 && value.startsWith("\"") && value.endsWith("\"")
        ? value.substring(1, value.length() - 1)
        : value;
  }

  /** A directive's seconds in milliseconds; one that is not a whole number counts as zero. */
  OptionalLong millis(String name) {
    return has(name) ? OptionalLong.of(deltaMillis(text(name)).orElse(0)) : OptionalLong.empty();
  }

  static OptionalLong deltaMillis(String seconds) {
    if (!seconds.matches("\\d+")) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(
        1000 * (long) Math.min(Double.parseDouble(seconds), (double) MOST_SECONDS));
  }

  /** The header's value with {@code private} in place of the directives for shared caches. */
  String asPrivate() {
    var field = new StringJoiner(", ").add("private");
    values.forEach(
        (name, value) -> {
          if (!Set.of("public", "private", "s-maxage", "proxy-revalidate").contains(name)) {
            field.add(value.isEmpty() ? name : name + "=" + value);
          }
        });
    return field.toString();
  }
}
