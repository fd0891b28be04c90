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

/** What one block is rendered with: its template, words, language and time zone. */
public record BlockTemplate(
    String block, Mustache template, Phrases words, Locale locale, ZoneId zone) {

  public String render(Map<String, ?> values) {
    Map<String, Object> common = Map.of("block", block, "words", words.byKey());
    return template.execute(new StringWriter(), List.<Object>of(common, values)).toString().strip();
  }

  /**
   * Renders a list, tagged with each of its stories so that a change to one purges it.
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
        "date",
            DateTimeFormatter.ofLocalizedDate(FormatStyle.MEDIUM).withLocale(locale).format(time),
        "time",
            DateTimeFormatter.ofLocalizedTime(FormatStyle.SHORT).withLocale(locale).format(time));
  }

  /**
   * Templates can read only maps, not Java objects, and include only the partials in the jar.
   * Throws an IllegalArgumentException that names the fault if the text is not Mustache.
   */
  public static Mustache compile(String template) {
    var factory = new DefaultMustacheFactory(name -> new StringReader(Resources.text(name)));
    factory.setObjectHandler(new MapObjectHandler());
    try {
      return factory.compile(new StringReader(template), "template.mustache");
    } catch (MustacheException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
