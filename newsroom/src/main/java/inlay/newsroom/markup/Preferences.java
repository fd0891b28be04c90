package inlay.newsroom.markup;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * What readers may choose. The choices stay in their browsers, so the script and the form are the
 * same for everyone.
 *
 * @param own the site's own settings, each with its values
 * @param odds the format in which the site writes prices
 */
public record Preferences(Map<String, List<String>> own, String odds, BigDecimal stake) {
  public static final List<String> ODDS = List.of("fractional", "decimal", "american");

  /** Every setting that is chosen from a list, with its values. */
  public Map<String, List<String>> choices() {
    Map<String, List<String>> choices = new LinkedHashMap<>();
    choices.put("scheme", List.of("light", "dark"));
    choices.put("motion", List.of("reduced"));
    choices.put("font", List.of("dyslexic"));
    choices.put("odds", ODDS);
    choices.putAll(own);
    return choices;
  }

  /** Names and values are checked when the settings are read, so they are safe in a script. */
  public String script() {
    try {
      String site = new ObjectMapper().writeValueAsString(List.of(choices(), odds, stake));
      return Resources.script("preferences.js").replace("INLAY_SITE", site);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The {@code preferences} block: a form with a control for each setting. */
  public Source form(BlockTemplate look) {
    List<Map<String, Object>> settings =
        choices().entrySet().stream()
            .map(at -> control(look.words(), at.getKey(), at.getValue()))
            .toList();
    Rendered form =
        Rendered.tagged(
            look.render(Map.of("settings", settings, "stake", stake.toPlainString())), List.of());
    return new Source() {
      @Override
      public List<String> params() {
        return List.of();
      }

      @Override
      public Duration slot(Map<String, String> params) {
        return Duration.ofMinutes(10);
      }

      @Override
      public CompletableFuture<Rendered> render(RenderRequest order, String mode) {
        return CompletableFuture.completedFuture(form);
      }
    };
  }

  private static Map<String, Object> control(Phrases words, String name, List<String> values) {
    return Map.of(
        "name", name,
        "label", words.name(name),
        "values",
            values.stream()
                .map(value -> Map.of("value", value, "label", words.name(value)))
                .toList());
  }
}
