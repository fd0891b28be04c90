package inlay.proxy.purge;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns the paths and patterns that a sender names into targets that match the cache's keys.
 *
 * @param host empty for every host
 * @param keyed gives a path and query as the cache keys them
 */
record TargetParser(String host, UnaryOperator<String> keyed) {
  private static final Pattern ANY_URL = Pattern.compile("\\^?/?(?:\\.[*+]\\$?|\\.)?");
  private static final Pattern PLAIN_ENDING =
      Pattern.compile("\\^(?<slash>/\\?)?(?<query>\\(\\\\\\?\\.\\*\\)\\?)?\\$");
  private static final Pattern OPEN_ENDING = Pattern.compile("\\^(?:\\.\\*\\$?)?");
  private static final Pattern WILDCARD_ENDING = Pattern.compile("^([^#]*?)\\.?\\*$");
  private static final Pattern TO_FOLD = Pattern.compile("%\\p{XDigit}{2}|[^\\x00-\\x7f]+");

  /** The path without a closing {@code *} or {@code .*}. */
  static String stem(String path) {
    return WILDCARD_ENDING.matcher(path).replaceFirst("$1");
  }

  TargetParser forHost(String other) {
    return new TargetParser(other, keyed);
  }

  Target urlOrPrefix(String path) {
    return stem(path).equals(path) ? url(path) : prefix(stem(path));
  }

  private Target url(String path) {
    return new Target.ExactUrl(host, keyed.apply(path.split("#", 2)[0]));
  }

  Target prefix(String path) {
    if (path.isEmpty() || path.equals("/")) {
      return host.isEmpty() ? new Target.Prefix("", "/") : new Target.Host(host);
    }
    return new Target.Prefix(host, keyed.apply(path));
  }

  /**
   * The targets for a regular expression: URLs and prefixes if they mean the same, or else a
   * pattern.
   */
  List<Target> pattern(String regex) {
    if (ANY_URL.matcher(regex).matches()) {
      return List.of(prefix("/"));
    }
    Regexes.Opening opening = Regexes.opening(regex);
    String literal = opening.literal();
    if (literal.startsWith("/") && OPEN_ENDING.matcher(opening.rest()).matches()) {
      return List.of(prefix(literal));
    }
    Matcher ending = PLAIN_ENDING.matcher(opening.rest());
    List<Target> targets = new ArrayList<>();
    if (ending.matches()) {
      for (String path : List.of(literal, ending.group("slash") == null ? "" : literal + "/")) {
        if (path.startsWith("/")) {
          targets.add(url(path));
          if (ending.group("query") != null) {
            targets.add(prefix(path + "?"));
          }
        }
      }
    }
    return targets.isEmpty() ? List.of(new Target.Pattern(host, fold(regex))) : targets;
  }

  /** Writes a pattern's escapes and non-ASCII text as keys have them. */
  private String fold(String regex) {
    return TO_FOLD
        .matcher(regex)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group().startsWith("%")
                        ? found.group().toLowerCase(Locale.ROOT)
                        : keyed.apply("/" + found.group()).substring(1)));
  }
}
