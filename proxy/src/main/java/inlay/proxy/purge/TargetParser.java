package inlay.proxy.purge;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns what a sender says about URLs into targets that match the cache's keys. */
final class TargetParser {
  private static final Pattern ABSOLUTE =
      Pattern.compile("(?is)https?://(?:[^/?#@]*@)?([^/?#]+)(.*)");
  private static final Pattern ANY_URL = Pattern.compile("\\^?/?(?:\\.[*+]\\$?|\\.)?");
  private static final Pattern PLAIN_ENDING =
      Pattern.compile("\\^(?<slash>/\\?)?(?<query>\\(\\\\\\?\\.\\*\\)\\?)?\\$");
  private static final Pattern OPEN_ENDING = Pattern.compile("\\^(?:\\.\\*\\$?)?");
  private static final Pattern WILDCARD_ENDING = Pattern.compile("^([^#]*?)\\.?\\*$");
  private static final Pattern TO_FOLD = Pattern.compile("%\\p{XDigit}{2}|[^\\x00-\\x7f]+");

  private final UnaryOperator<String> keyed;

  /** A host, which may be empty, and a path with its query. */
  record Place(String host, String path) {
    /** Without a closing {@code *} or {@code .*}. */
    Place stem() {
      return new Place(host, WILDCARD_ENDING.matcher(path).replaceFirst("$1"));
    }
  }

  TargetParser(UnaryOperator<String> keyed) {
    this.keyed = keyed;
  }

  /** Splits an absolute URL; anything else is a path on the host given. */
  static Place place(String host, String text) {
    Matcher absolute = ABSOLUTE.matcher(text);
    if (!absolute.matches()) {
      return new Place(host, text);
    }
    String path = absolute.group(2);
    return new Place(absolute.group(1), path.startsWith("/") ? path : "/" + path);
  }

  Target urlOrPrefix(Place place) {
    Place stem = place.stem();
    return stem.equals(place) ? url(place) : prefix(stem);
  }

  private Target url(Place place) {
    int fragment = place.path().indexOf('#');
    String path = fragment < 0 ? place.path() : place.path().substring(0, fragment);
    return new Target.ExactUrl(place.host(), keyed.apply(path));
  }

  Target prefix(Place place) {
    if (place.path().isEmpty() || place.path().equals("/")) {
      return place.host().isEmpty() ? new Target.Prefix("", "/") : new Target.Host(place.host());
    }
    return new Target.Prefix(place.host(), keyed.apply(place.path()));
  }

  /** A regular expression, as URLs and prefixes where it says no more than they can. */
  List<Target> pattern(String host, String regex) {
    if (ANY_URL.matcher(regex).matches()) {
      return List.of(prefix(new Place(host, "/")));
    }
    Regexes.Opening opening = Regexes.opening(regex);
    String literal = opening.literal();
    if (literal.startsWith("/") && OPEN_ENDING.matcher(opening.rest()).matches()) {
      return List.of(prefix(new Place(host, literal)));
    }
    Matcher ending = PLAIN_ENDING.matcher(opening.rest());
    List<Target> targets = new ArrayList<>();
    if (ending.matches()) {
      for (String path : List.of(literal, ending.group("slash") == null ? "" : literal + "/")) {
        if (path.startsWith("/")) {
          targets.add(url(new Place(host, path)));
          if (ending.group("query") != null) {
            targets.add(prefix(new Place(host, path + "?")));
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
