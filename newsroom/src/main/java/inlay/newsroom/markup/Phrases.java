package inlay.newsroom.markup;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Every phrase that the blocks write, in English unless the site gives its own. */
public final class Phrases {
  private static final Pattern BLANK = Pattern.compile("\\{([a-z]+)}");

  private final Map<String, String> phrases;

  private Phrases(Map<String, String> phrases) {
    this.phrases = phrases;
  }

  public static Phrases english() {
    Properties file = new Properties();
    try {
      file.load(new StringReader(Resources.text("words.properties")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> phrases = new HashMap<>();
    file.stringPropertyNames().forEach(key -> phrases.put(key, file.getProperty(key)));
    return new Phrases(phrases);
  }

  public Phrases with(Map<String, String> own) {
    Map<String, String> all = new HashMap<>(phrases);
    all.putAll(own);
    return new Phrases(all);
  }

  public Set<String> keys() {
    return phrases.keySet();
  }

  public String say(String key) {
    return phrases.getOrDefault(key, key);
  }

  public String say(String key, Map<String, ?> values) {
    return fill(say(key), values);
  }

  /** What the site calls a region, category or other name: its word {@code name-NAME}, if any. */
  public String name(String name) {
    return phrases.getOrDefault("name-" + name, name);
  }

  /** Replaces each {@code {name}} that has a value. */
  public static String fill(String phrase, Map<String, ?> values) {
    return BLANK
        .matcher(phrase)
        .replaceAll(
            blank -> {
              Object value = values.get(blank.group(1));
              return Matcher.quoteReplacement(value == null ? blank.group() : value.toString());
            });
  }

  Map<String, String> all() {
    return phrases;
  }
}
