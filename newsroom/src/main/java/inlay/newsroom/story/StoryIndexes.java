package inlay.newsroom.story;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Digest;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The sorted sets of story IDs that lists are read from. Each can be rebuilt from the catalogue and
 * holds only its stories, so {@code max-stories} bounds them too. Their keys are part of the stored
 * format.
 */
public final class StoryIndexes {
  /** Every story, by publishing time. */
  public static final String PUBLISHED = "pool:published";

  /** Every story, by edit time. */
  public static final String EDITED = "pool:edited";

  /** Every story, by feed score. */
  public static final String FEED = "pool:feed";

  private static final int MAX_NAME_LENGTH = 100;
  private static final Pattern PLAIN = Pattern.compile("[a-z0-9_.-]{0," + MAX_NAME_LENGTH + "}");

  private static final Pattern ESCAPES = Pattern.compile("(?:%\\p{XDigit}{2})++");

  private StoryIndexes() {}

  /** The stories of a category, tag, author or channel, by edit time. */
  public static String latest(String kind, String name) {
    return "pool:" + kind + ":" + key(name);
  }

  /** A section of a channel, or of the whole site if the channel is empty, by edit time. */
  public static String section(String channel, String section) {
    return "pool:section:" + key(channel) + ":" + key(section);
  }

  public static String topicFeed(String topic) {
    return FEED + ":topic:" + key(topic);
  }

  public static String authorFeed(String author) {
    return FEED + ":author:" + key(author);
  }

  static String at(StoryUrl url) {
    return "url:" + digest(url.target());
  }

  /** The indexes that a story is in, with its score in each. */
  static Map<String, Long> of(Story story, Weights weights) {
    long published = story.publishedAt().toEpochMilli();
    long edited = story.editedAt().toEpochMilli();
    long ranked = weights.score(story);
    Map<String, Long> indexes = new HashMap<>();
    indexes.put(PUBLISHED, published);
    indexes.put(EDITED, edited);
    indexes.put(FEED, ranked);
    indexes.put(HostIndex.KEY, HostIndex.number(story));
    indexes.put(at(StoryUrl.parse(story.url())), published);
    story.labels().categories().forEach(name -> indexes.put(latest("category", name), edited));
    story.labels().tags().forEach(name -> indexes.put(latest("tag", name), edited));
    story.topics().forEach(name -> indexes.put(topicFeed(name), ranked));
    for (String section : story.labels().sections()) {
      indexes.put(section("", section), edited);
      indexes.put(section(story.channel(), section), edited);
    }
    if (!story.author().isEmpty()) {
      indexes.put(latest("author", story.author()), edited);
      indexes.put(authorFeed(story.author()), ranked);
    }
    if (!story.channel().isEmpty()) {
      indexes.put(latest("channel", story.channel()), edited);
    }
    return indexes;
  }

  /** Folds the case of a name, and makes it short and safe enough for keys and tags. */
  private static String key(String name) {
    if (PLAIN.matcher(name).matches()) {
      return name;
    }
    // WordPress writes a slug that is not ASCII in percent-escapes.
    String plain =
        ESCAPES
            .matcher(name)
            .replaceAll(run -> Matcher.quoteReplacement(URLDecoder.decode(run.group(), UTF_8)));
    String folded =
        Normalizer.normalize(plain.strip(), Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
    String escaped = URLEncoder.encode(folded, UTF_8);
    return escaped.length() <= MAX_NAME_LENGTH ? escaped : "~" + digest(folded);
  }

  private static String digest(String text) {
    return Digest.hex(text).substring(0, 24);
  }
}
