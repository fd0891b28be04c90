package inlay.newsroom.feature;

import inlay.newsroom.list.NewsDay;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.markup.Preferences;
import inlay.newsroom.markup.Resources;
import inlay.newsroom.story.Weights;
import inlay.newsroom.view.Buckets;
import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import java.math.BigDecimal;
import java.net.URI;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.IllformedLocaleException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The {@code newsroom} settings.
 *
 * @param beacon whether views come from a script and not from requests
 * @param regionHeader empty if views have no region
 * @param regions each region's refresh period
 * @param inlinePreferences whether the preferences script goes into every page
 */
public record NewsroomSettings(
    NewsDay day,
    Locale locale,
    Phrases words,
    int maxStories,
    boolean beacon,
    String regionHeader,
    Map<String, Duration> regions,
    Weights weights,
    Preferences preferences,
    boolean inlinePreferences,
    Import imports) {

  private static final String NAME = "[a-z0-9][a-z0-9_-]{0,39}";
  private static final String A_NAME = "a name of up to 40 lower-case letters, digits, - and _";
  private static final int MAX_NAMES = 300;

  /**
   * How stories are read from WordPress.
   *
   * @param every zero for no timer
   * @param types as the REST API names them
   * @param site the site's public URL, if the origin needs its host or WordPress is in a directory
   */
  public record Import(Duration every, List<String> types, Optional<URI> site) {}

  public static NewsroomSettings read(Section root) {
    Section newsroom =
        root.section("newsroom")
            .only(
                "timezone",
                "day-starts",
                "settle",
                "min-views",
                "locale",
                "words",
                "max-stories",
                "views",
                "region-header",
                "regions",
                "feed",
                "preferences",
                "import");
    Section preferences =
        newsroom.section("preferences").only("inline", "odds", "stake", "choices");
    return new NewsroomSettings(
        new NewsDay(
            newsroom.optional("timezone", NewsroomSettings::zone).orElse(ZoneId.of("UTC")),
            newsroom.optional("day-starts", NewsroomSettings::time).orElse(LocalTime.of(7, 0)),
            newsroom.duration("settle", "30m", "0s", "12h"),
            newsroom.number("min-views", 20, 0, 1_000_000_000)),
        newsroom.optional("locale", NewsroomSettings::locale).orElse(Locale.ENGLISH),
        words(newsroom.section("words"), Phrases.english()),
        newsroom.number("max-stories", 500_000, 1, 10_000_000),
        newsroom
            .optional("views", oneOf(List.of("requests", "beacon")))
            .orElse(root.has("cdn") ? "beacon" : "requests")
            .equals("beacon"),
        newsroom
            .optional(
                "region-header",
                Units.matching("[A-Za-z0-9_-]+", "a header's name, such as CF-IPCountry"))
            .orElse(""),
        regions(newsroom.section("regions")),
        weights(newsroom.section("feed").only("weights", "point")),
        preferences(preferences),
        preferences.flag("inline", false),
        imports(newsroom.section("import").only("every", "types", "site")));
  }

  public ZoneId zone() {
    return day.zone();
  }

  /** HTML for the top of every page's head, or nothing. */
  public String headSnippet(boolean needsViews) {
    String scripts =
        (inlinePreferences ? preferences.script() : "")
            + (beacon && needsViews ? Resources.script("beacon.js") : "");
    return scripts.isEmpty() ? "" : "<script>" + scripts + "</script>";
  }

  static Phrases words(Section given, Phrases base) {
    Map<String, String> own = new LinkedHashMap<>();
    for (String key : given.keys()) {
      if (!key.startsWith("name-") && !base.byKey().containsKey(key)) {
        List<String> known =
            base.byKey().keySet().stream().filter(it -> !it.startsWith("name-")).sorted().toList();
        throw given.problem(
            key, "unknown word; expected name-NAME or one of " + String.join(", ", known));
      }
      own.put(key, given.required(key, text -> text, "Most read"));
    }
    return base.with(own);
  }

  private static Map<String, Duration> regions(Section regions) {
    if (regions.keys().contains(Buckets.SITE)) {
      throw regions.problem(Buckets.SITE, "this name is reserved for the list across regions");
    }
    return named(
        regions,
        region -> {
          Duration period = regions.duration(region, "4h", "10m", "1d");
          if (period.toMillis() % Duration.ofMinutes(1).toMillis() != 0) {
            throw regions.problem(region, "expected a whole number of minutes");
          }
          return period;
        });
  }

  private static Weights weights(Section feed) {
    Section weights = feed.section("weights");
    Map<String, Integer> points = new LinkedHashMap<>(Weights.DEFAULT.points());
    points.putAll(named(weights, counter -> weights.number(counter, 0, -1_000_000, 1_000_000)));
    return new Weights(
        points, feed.duration("point", Units.show(Weights.DEFAULT.point()), "0s", "1d"));
  }

  private static Preferences preferences(Section preferences) {
    Section choices = preferences.section("choices");
    for (String taken : List.of("odds", "stake")) {
      if (choices.keys().contains(taken)) {
        throw choices.problem(taken, "this name is reserved for prices");
      }
    }
    return new Preferences(
        named(choices, name -> choices.list(name, Units.matching(NAME, A_NAME))),
        preferences.optional("odds", oneOf(Preferences.ODDS)).orElse("fractional"),
        new BigDecimal(
            preferences
                .optional(
                    "stake",
                    Units.matching("\\d{1,9}(\\.\\d{1,2})?", "an amount such as 10 or 2.50"))
                .orElse("10")));
  }

  private static Import imports(Section imports) {
    List<String> types =
        imports.list(
            "types", Units.matching("[A-Za-z0-9_-]+", "a post type's REST name, such as posts"));
    return new Import(
        imports.has("every") ? imports.duration("every", "5m", "1s", "1d") : Duration.ZERO,
        types.isEmpty() ? List.of("posts") : types,
        imports.optional("site", Units::httpUrl));
  }

  private static <T> Map<String, T> named(Section section, Function<String, T> read) {
    Map<String, T> values = new LinkedHashMap<>();
    for (String key : section.keys()) {
      if (!key.matches(NAME)) {
        throw section.problem(key, "expected " + A_NAME);
      }
      if (values.size() == MAX_NAMES) {
        throw section.problem(key, "expected at most " + MAX_NAMES + " entries");
      }
      values.put(key, read.apply(key));
    }
    return values;
  }

  private static Function<String, String> oneOf(List<String> words) {
    return Units.matching("(?i)" + String.join("|", words), "one of " + String.join(", ", words))
        .andThen(word -> word.toLowerCase(Locale.ROOT));
  }

  private static ZoneId zone(String text) {
    String known =
        ZoneId.getAvailableZoneIds().stream().filter(text::equalsIgnoreCase).findAny().orElse(text);
    try {
      return ZoneId.of(known);
    } catch (DateTimeException e) {
      throw new IllegalArgumentException("expected a time zone such as Europe/London", e);
    }
  }

  private static LocalTime time(String text) {
    String time =
        Units.matching("([01]?\\d|2[0-3]):[0-5]\\d", "a time of day such as 07:00").apply(text);
    return LocalTime.parse(time.length() < "07:00".length() ? "0" + time : time);
  }

  private static Locale locale(String text) {
    String expected = "expected a language such as en-GB or de";
    try {
      Locale locale = new Locale.Builder().setLanguageTag(text.replace('_', '-')).build();
      if (locale.getLanguage().length() > 3) {
        throw new IllegalArgumentException(expected);
      }
      return locale;
    } catch (IllformedLocaleException e) {
      throw new IllegalArgumentException(expected, e);
    }
  }
}
