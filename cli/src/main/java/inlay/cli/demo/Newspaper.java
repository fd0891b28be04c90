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

  /** A response, and whether it is one of the pages that the origin delays. */
  record Document(int status, String type, String text, boolean slow) {}

  private record Ferry(String to, LocalTime leaves, int seats) {}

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
    pages.put("/", Map.of("lead", articles.get(0), "cards", articles.subList(1, 7)));
    pages.put("/for-you/", Map.of("heading", "For you", "yours", true));
    pages.put("/ferries/", Map.of("heading", "Ferries", "aboutFerries", true));
    for (Article article : articles) {
      files.put(
          article.image(), file("image/svg+xml", templates.fill("art", StoryPicture.of(article))));
      pages.put(article.url(), Map.of("story", article));
      String section = article.section();
      List<Article> cards =
          articles.stream().filter(other -> other.section().equals(section)).limit(3).toList();
      pages.put(
          "/" + section + "/",
          Map.of("heading", article.sectionName(), "topic", section, "cards", cards));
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
        new HashMap<>(content.orElse(Map.of("heading", "There is no such page")));
    values.put("path", path);
    values.put("now", SECONDS.format(LocalTime.now(clock)));
    values.put("delay", delay.toMillis());
    values.put("ferries", ferries());
    values.put(
        "sections",
        articles.stream()
            .map(article -> Map.of("key", article.section(), "name", article.sectionName()))
            .distinct()
            .toList());
    return new Document(
        content.isPresent() ? 200 : 404, HTML, templates.fill("page", values), true);
  }

  private Optional<Map<String, ?>> content(String path) {
    Matcher day = DAY.matcher(path);
    if (day.matches()) {
      return Optional.of(Map.of("heading", "Archive", "day", day.replaceFirst("$1-$2-$3")));
    }
    Matcher trending = TRENDING.matcher(path);
    if (trending.matches()) {
      return Optional.of(
          Map.of("heading", "Trending", "region", trending.group(1), "page", trending.group(2)));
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
  private List<Ferry> ferries() {
    int now = LocalTime.now(clock).toSecondOfDay();
    return IntStream.range(0, PORTS.size())
        .mapToObj(
            i -> {
              int every = 300 * (i + 2);
              int wait = every - now % every;
              return new Ferry(
                  PORTS.get(i), LocalTime.ofSecondOfDay(now).plusSeconds(wait), 2 + wait / 10);
            })
        .toList();
  }

  private static Document file(String type, String text) {
    return new Document(200, type, text, false);
  }
}
