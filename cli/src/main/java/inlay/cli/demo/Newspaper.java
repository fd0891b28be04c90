package inlay.cli.demo;

import java.time.Clock;
import java.time.Duration;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The demo's CMS: what each path holds. Like any CMS, it knows no more of Inlay than the markers.
 */
final class Newspaper {
  private static final Pattern DAY = Pattern.compile("/(\\d{4})/(\\d\\d)/(\\d\\d)/");
  private static final Pattern TRENDING =
      Pattern.compile("/trending/(all|coast|islands)/(\\d{1,2})/");
  private static final DateTimeFormatter SECONDS = DateTimeFormatter.ofPattern("HH:mm:ss");
  private static final List<String> PORTS = List.of("Outer Skerry", "North Quay", "Long Sands");
  private static final String HTML = "text/html; charset=utf-8";

  /** A response, and whether it is one of the pages that the origin dawdles over. */
  record Document(int status, String type, String text, boolean slow) {}

  private final Templates templates = new Templates();
  private final List<Article> articles = Article.all();
  private final Map<String, Document> files = new HashMap<>();
  private final Map<String, Map<String, ?>> pages = new HashMap<>();
  private final Clock clock;
  private final Duration delay;

  Newspaper(Clock clock, Duration delay) {
    this.clock = clock;
    this.delay = delay;
    files.put("/site.css", file("text/css; charset=utf-8", Templates.text("site.css")));
    files.put("/site.js", file("text/javascript; charset=utf-8", Templates.text("site.js")));
    pages.put(
        "/",
        Map.of(
            "front",
            true,
            "lead",
            articles.get(0).values(),
            "cards",
            cards(articles.stream().skip(1).limit(6))));
    pages.put(
        "/for-you/",
        Map.of(
            "title",
            "For you",
            "heading",
            "For you",
            "yours",
            true,
            "note",
            "Choose what to follow. Your choice stays in your browser, and the page stays the same for everyone."));
    pages.put(
        "/ferries/",
        Map.of(
            "title",
            "Ferries",
            "heading",
            "Ferries",
            "note",
            "The ferry board is an ordinary widget, with no marker. One selector in the settings has Inlay cut it out of this page every ten seconds, and set it into all the others."));
    for (Article article : articles) {
      files.put(
          article.image(), file("image/svg+xml", templates.fill("art", StoryPicture.of(article))));
      pages.put(article.url(), Map.of("title", article.headline(), "story", article.values()));
      pages.putIfAbsent(
          "/" + article.desk() + "/",
          Map.of(
              "title",
              article.deskName(),
              "heading",
              article.deskName(),
              "topic",
              article.desk(),
              "cards",
              cards(
                  articles.stream()
                      .filter(other -> other.desk().equals(article.desk()))
                      .limit(3))));
    }
  }

  /** {@code site} is the scheme and host by which the reader came. */
  Document at(String site, String path) {
    if (path.equals("/fragments/weather")) {
      return file(HTML, templates.fill("weather", weather()));
    }
    if (path.equals("/sitemap.xml")) {
      return file(
          "application/xml",
          templates.fill(
              "sitemap", Map.of("site", site, "paths", pages.keySet().stream().sorted().toList())));
    }
    Document file = files.get(path);
    if (file != null) {
      return file;
    }
    Optional<Map<String, ?>> content = content(path);
    Map<String, Object> values =
        new HashMap<>(
            content.orElse(Map.of("title", "Not found", "heading", "There is no such page")));
    values.putAll(
        Map.of(
            "path",
            path,
            "now",
            SECONDS.format(LocalTime.now(clock)),
            "delay",
            delay.toMillis(),
            "ferries",
            ferries(),
            "desks",
            articles.stream()
                .map(article -> Map.of("key", article.desk(), "name", article.deskName()))
                .distinct()
                .toList()));
    return new Document(
        content.isPresent() ? 200 : 404, HTML, templates.fill("page", values), true);
  }

  private Optional<Map<String, ?>> content(String path) {
    Matcher day = DAY.matcher(path);
    if (day.matches()) {
      return Optional.of(
          Map.of("title", "Archive", "heading", "Archive", "day", day.replaceFirst("$1-$2-$3")));
    }
    Matcher trending = TRENDING.matcher(path);
    if (trending.matches()) {
      return Optional.of(
          Map.of(
              "title",
              "Trending",
              "heading",
              "Trending",
              "region",
              trending.group(1),
              "page",
              trending.group(2)));
    }
    return Optional.ofNullable(pages.get(path));
  }

  private Map<String, Object> weather() {
    long seconds = clock.instant().getEpochSecond();
    return Map.of(
        "degrees", String.format(Locale.ROOT, "%.1f", 13 + 2 * Math.sin(seconds / 90.0)),
        "knots", Math.round(16 + 5 * Math.sin(seconds / 7.0)),
        "tide", String.format(Locale.ROOT, "%.2f", 3 + 2 * Math.sin(seconds / 300.0)),
        "now", SECONDS.format(LocalTime.now(clock)));
  }

  /** Each route sails at its own interval, and fills up as the time nears. */
  private List<Map<String, Object>> ferries() {
    int now = LocalTime.now(clock).toSecondOfDay();
    return IntStream.range(0, PORTS.size())
        .mapToObj(
            i -> {
              int every = 300 * (i + 2);
              int wait = every - now % every;
              return Map.<String, Object>of(
                  "to",
                  PORTS.get(i),
                  "leaves",
                  LocalTime.ofSecondOfDay(now).plusSeconds(wait),
                  "seats",
                  2 + wait / 10);
            })
        .toList();
  }

  private static List<Map<String, Object>> cards(Stream<Article> articles) {
    return articles.map(Article::values).toList();
  }

  private static Document file(String type, String text) {
    return new Document(200, type, text, false);
  }
}
