package inlay.newsroom.markup;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.Mustache;
import com.github.mustachejava.MustacheException;
import com.github.mustachejava.reflect.MapObjectHandler;
import inlay.blocks.fragment.Rendered;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryTags;
import java.io.StringReader;
import java.io.StringWriter;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.FormatStyle;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** How one block is written: its template, words, language and time zone. */
public final class BlockTemplate {
  private final String block;
  private final Mustache template;
  private final Phrases words;
  private final Locale locale;
  private final ZoneId zone;
  private final DateTimeFormatter dates;
  private final DateTimeFormatter times;

  /** Throws an IllegalArgumentException that names the fault if the template is not Mustache. */
  public BlockTemplate(String block, String template, Phrases words, Locale locale, ZoneId zone) {
    this.block = block;
    this.template = compile(template);
    this.words = words;
    this.locale = locale;
    this.zone = zone;
    this.dates = DateTimeFormatter.ofLocalizedDate(FormatStyle.MEDIUM).withLocale(locale);
    this.times = DateTimeFormatter.ofLocalizedTime(FormatStyle.SHORT).withLocale(locale);
  }

  public Phrases words() {
    return words;
  }

  public Locale locale() {
    return locale;
  }

  public ZoneId zone() {
    return zone;
  }

  public String render(Map<String, ?> values) {
    Map<String, Object> common = Map.of("block", block, "words", words.all());
    return template.execute(new StringWriter(), List.<Object>of(common, values)).toString().strip();
  }

  /**
   * Writes a list. It is tagged with each of its stories, so that a change to one reaches it.
   *
   * @param firstRank the rank of the first story
   * @param tags of whatever else the list was made from
   */
  public Rendered list(
      Map<String, ?> values, List<Story> stories, int firstRank, List<String> tags) {
    List<Map<String, Object>> items = new ArrayList<>();
    List<String> all = new ArrayList<>(tags);
    all.add(StoryTags.ALL);
    for (Story story : stories) {
      items.add(item(story, firstRank + items.size()));
      all.add(StoryTags.story(story.id()));
    }
    Map<String, Object> model = new HashMap<>(values);
    model.putAll(Map.of("stories", items, "any", !items.isEmpty(), "start", firstRank));
    return Rendered.tagged(render(model), all.stream().distinct().toList());
  }

  private Map<String, Object> item(Story story, int rank) {
    Map<String, Object> item = new HashMap<>();
    item.put("id", story.id());
    item.put("rank", rank);
    item.put("url", story.url());
    item.put("title", story.title());
    item.put("author", story.author());
    item.put("image", story.image());
    item.put("channel", story.channel());
    item.put("categories", story.labels().categories());
    item.put("tags", story.labels().tags());
    item.put("topics", story.topics());
    item.put("engagement", story.engagement());
    item.put("published", moment(story.publishedAt().atZone(zone)));
    item.put("edited", moment(story.editedAt().atZone(zone)));
    return item;
  }

  private Map<String, String> moment(ZonedDateTime time) {
    return Map.of(
        "iso", DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time.truncatedTo(ChronoUnit.SECONDS)),
        "date", dates.format(time),
        "time", times.format(time));
  }

  /** Templates see maps alone, and include only the partials in the jar. */
  private static Mustache compile(String template) {
    var factory = new DefaultMustacheFactory(name -> new StringReader(Resources.text(name)));
    factory.setObjectHandler(new MapObjectHandler());
    try {
      return factory.compile(new StringReader(template), "template.mustache");
    } catch (MustacheException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
