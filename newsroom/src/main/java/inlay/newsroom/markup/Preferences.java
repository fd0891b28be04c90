package inlay.newsroom.markup;

import com.fasterxml.jackson.databind.node.POJONode;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
    String site = new POJONode(List.of(choices(), odds, stake)).toString();
    return Resources.script("preferences.js").replace("INLAY_SITE", site);
  }
}
