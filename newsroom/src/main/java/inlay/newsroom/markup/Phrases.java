package inlay.newsroom.markup;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.ResourceBundle;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Every phrase that the blocks write, in English unless the site gives its own. */
public record Phrases(Map<String, String> byKey) {
  private static final Pattern VARIABLE = Pattern.compile("\\{([a-z]+)}");

  public static Phrases english() {
    var file = ResourceBundle.getBundle("inlay.newsroom.words", Locale.ROOT);
    return new Phrases(
        file.keySet().stream().collect(Collectors.toMap(key -> key, file::getString)));
  }

  public Phrases with(Map<String, String> own) {
    Map<String, String> all = new HashMap<>(byKey);
    all.putAll(own);
    return new Phrases(all);
  }

  public String get(String key) {
    return byKey.getOrDefault(key, key);
  }

  public String get(String key, Map<String, ?> values) {
    return fill(get(key), values);
  }

  /** What the site calls a region, category or other name: its word {@code name-NAME}, if any. */
  public String name(String name) {
    return byKey.getOrDefault("name-" + name, name);
  }

  /** Replaces each {@code {name}} that has a value. */
  public static String fill(String phrase, Map<String, ?> values) {
    return VARIABLE
        .matcher(phrase)
        .replaceAll(
            variable -> {
              Object value = values.get(variable.group(1));
              return Matcher.quoteReplacement(value == null ? variable.group() : value.toString());
            });
  }
}
