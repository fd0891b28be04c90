package inlay.proxy.purge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.proxy.purge.TargetParser.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The purge requests that plugins for Varnish and nginx send. Where one can be read in two ways, or
 * says more than a purge can, the purge covers all that it might mean. One that says what to purge
 * in a way that is not known here is refused.
 */
public final class PurgeDialects {
  private static final Set<String> METHODS = Set.of("PURGE", "BAN", "PURGEKEYS");
  private static final String NGINX_PATH = "/purge/";
  private static final List<String> TAG_EXPRESSIONS =
      List.of(
          "X-Cache-Tags-Pattern",
          "Purge-Cache-Tags",
          "Cache-Tags",
          "X-Cache-Tags",
          "X-Magento-Tags-Pattern");

  /** Header names that say what to purge, in this dialect or some other. */
  private static final Pattern INSTRUCTION =
      Pattern.compile(
          "(?i)purge|invalidat|(^|-)(ban|tags?|pattern|regexp?|xkey|ykey)(-|$)"
              + "|(surrogate|cache)-keys?$|^x-(url|pool)$");

  /** Such names that only carry a sender's password, or ask for less than a hard purge does. */
  private static final Pattern HARMLESS =
      Pattern.compile("(?i)purge-(key|token|secret|password|auth|soft)$|soft-purge$");

  private static final Pattern SEPARATORS = Pattern.compile("[\\s,]+");
  private static final Pattern REGEX_SIGNS = Pattern.compile("[\\\\*|]|[\\])][+?]|\\.\\+|\\$$");

  /** Plain URLs hold these too, so they count only in what is an expression by its ending. */
  private static final Pattern WEAK_SIGNS = Pattern.compile("[\\[({]|\\?(?:/|$)|\\.\\.");

  private final Place place;
  private final Map<String, List<String>> headers;
  private final TargetParser locations;

  private PurgeDialects(Place place, Map<String, List<String>> headers, TargetParser locations) {
    this.place = place;
    this.headers = headers;
    this.locations = locations;
  }

  public static boolean isPurgeMethod(String method) {
    return METHODS.contains(method);
  }

  /** Whether this has the shape of Nginx Helper's purge, which a site's own URL may have too. */
  public static boolean isPurgePath(String method, String rawTarget) {
    return method.equals("GET") && rawTarget.startsWith(NGINX_PATH);
  }

  /**
   * Reads a request for which {@link #isPurgeMethod} or {@link #isPurgePath} holds.
   *
   * @param keyed gives a path and query as the cache keys them
   * @throws IllegalArgumentException with a message for the sender
   */
  public static Purge parse(
      String method,
      String rawTarget,
      String host,
      Iterable<Map.Entry<String, String>> headerLines,
      UnaryOperator<String> keyed) {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    headerLines.forEach(
        line ->
            headers.computeIfAbsent(line.getKey(), name -> new ArrayList<>()).add(line.getValue()));
    var request =
        new PurgeDialects(TargetParser.place(host, rawTarget), headers, new TargetParser(keyed));
    request.refuseUnknownInstructions(method);
    if (isPurgePath(method, rawTarget)) {
      return new Purge(List.of(request.nginxHelper()), false);
    }
    return request
        .tags()
        .orElseGet(
            () ->
                switch (method) {
                  case "PURGE" -> new Purge(request.purge(), false);
                  case "BAN" -> new Purge(request.ban(), false);
                  case "PURGEKEYS" ->
                      throw new IllegalArgumentException(
                          "PURGEKEYS needs an xkey-purge or xkey-softpurge header");
                  default -> throw new IllegalArgumentException("this request is no purge");
                });
  }

  /** Purging only the URL, and answering 200, would leave the sender's pages stale unnoticed. */
  private void refuseUnknownInstructions(String method) {
    Set<String> known = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    if (isPurgeMethod(method)) {
      known.addAll(TAG_EXPRESSIONS);
      known.addAll(List.of("xkey-purge", "xkey-softpurge", "X-Purge-Method"));
    }
    if (method.equals("BAN")) {
      known.add("X-Url");
    }
    for (String name : headers.keySet()) {
      if (INSTRUCTION.matcher(name).find()
          && !HARMLESS.matcher(name).find()
          && !known.contains(name)) {
        throw new IllegalArgumentException(
            "nothing was purged: Inlay does not understand the header " + name + " on " + method);
      }
    }
    if (headers.containsKey("Transfer-Encoding")
        || values("Content-Length").anyMatch(length -> !length.matches("0+"))) {
      throw new IllegalArgumentException(
          "nothing was purged: "
              + method
              + " takes no body; send JSON to POST /purge on the admin port");
    }
  }

  private Target nginxHelper() {
    return locations.urlOrPrefix(
        new Place(place.host(), place.path().substring(NGINX_PATH.length() - 1)));
  }

  /** Proxy Cache Purge in tag mode, Drupal, FOSHttpCache and Magento. */
  private Optional<Purge> tags() {
    List<String> expressions = TAG_EXPRESSIONS.stream().flatMap(this::values).toList();
    List<String> hardKeys = values("xkey-purge").toList();
    List<String> softKeys = values("xkey-softpurge").toList();
    if (expressions.isEmpty() && hardKeys.isEmpty() && softKeys.isEmpty()) {
      return Optional.empty();
    }
    List<String> names = new ArrayList<>();
    for (String expression : expressions) {
      Optional<List<String>> listed = BanExpression.in(expression);
      if (listed.isEmpty()) {
        return Optional.of(Purge.EVERYTHING);
      }
      names.addAll(listed.get());
    }
    Stream.concat(hardKeys.stream(), softKeys.stream())
        .flatMap(PurgeDialects::splitTags)
        .forEach(names::add);
    if (names.isEmpty()) {
      throw new IllegalArgumentException("the header of tags to purge is empty");
    }
    boolean soft = expressions.isEmpty() && hardKeys.isEmpty();
    return Optional.of(new Purge(Purge.tags(names).targets(), soft));
  }

  /** Splits as the tags of a page are split. */
  static Stream<String> splitTags(String text) {
    return SEPARATORS.splitAsStream(text).filter(tag -> !tag.isEmpty());
  }

  private List<Target> purge() {
    String path = place.path();
    if (!path.startsWith("/")) {
      // Ace Redis Cache sends an expression in place of a path.
      return locations.pattern(place.host(), path.equals("*") ? ".*" : path);
    }
    if (path.equals("/purgeall")) {
      return Purge.EVERYTHING.targets();
    }
    String way = values("X-Purge-Method").findFirst().orElse("").toLowerCase(Locale.ROOT);
    return switch (way) {
      case "default", "exact" -> List.of(locations.urlOrPrefix(place));
      case "regex" -> pathOrPattern(!isPrefix(), looksLikePattern());
      case "" -> pathOrPattern(false, looksLikePattern());
      case "tags" ->
          throw new IllegalArgumentException(
              "X-Purge-Method: tags needs an X-Cache-Tags-Pattern header");
      default ->
          throw new IllegalArgumentException(
              "X-Purge-Method must be default, exact, regex or tags");
    };
  }

  /** W3 Total Cache sends paths and its sitemap expression alike, with nothing to tell which. */
  private boolean looksLikePattern() {
    String stem = place.stem().path();
    return REGEX_SIGNS.matcher(stem).find() || (isPrefix() && WEAK_SIGNS.matcher(stem).find());
  }

  private List<Target> pathOrPattern(boolean declaredPattern, boolean mayBePattern) {
    List<Target> targets = new ArrayList<>(List.of(locations.urlOrPrefix(place)));
    if (declaredPattern || mayBePattern) {
      try {
        targets.addAll(locations.pattern(place.host(), place.path()));
      } catch (IllegalArgumentException notAPattern) {
        // No URL holds a backslash; without one, this may well be only a URL.
        if (declaredPattern || place.path().contains("\\")) {
          throw notAPattern;
        }
      }
    }
    return targets;
  }

  /** FOSHttpCache puts its expressions in headers; Drupal's is the request's target. */
  private List<Target> ban() {
    List<String> urls = values("X-Url").toList();
    List<String> hosts = values("X-Host").flatMap(PurgeDialects::hosts).toList();
    if (urls.isEmpty() && hosts.isEmpty()) {
      boolean path = place.path().startsWith("/");
      return path
          ? pathOrPattern(!isPrefix(), true)
          : locations.pattern(place.host(), place.path());
    }
    // Several expressions go for every host, or the targets would be as many as their product.
    if (urls.size() > 1 || hosts.isEmpty()) {
      return urls.stream().flatMap(url -> locations.pattern("", url).stream()).toList();
    }
    String url = urls.isEmpty() ? "" : urls.get(0);
    return hosts.stream().flatMap(host -> locations.pattern(host, url).stream()).toList();
  }

  /** The names that an expression lists, or the empty name, which stands for every host. */
  private static Stream<String> hosts(String expression) {
    return Optional.of(expression)
        .filter(whole -> whole.startsWith("^") && whole.endsWith("$"))
        .flatMap(BanExpression::in)
        .filter(names -> !names.isEmpty())
        .orElse(List.of(""))
        .stream();
  }

  private boolean isPrefix() {
    return !place.stem().equals(place);
  }

  /** Headers arrive as one character for each byte, while tags and URLs are UTF-8. */
  private Stream<String> values(String name) {
    return headers.getOrDefault(name, List.of()).stream()
        .map(value -> new String(value.strip().getBytes(ISO_8859_1), UTF_8));
  }
}
