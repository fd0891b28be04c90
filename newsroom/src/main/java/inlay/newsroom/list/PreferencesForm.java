package inlay.newsroom.list;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.newsroom.markup.Phrases;
import inlay.newsroom.markup.Preferences;
import inlay.newsroom.story.Catalogue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The {@code preferences} block: a form with a control for each setting. It shows no stories. */
public record PreferencesForm(Layout layout, Preferences preferences) implements StoryList {
  @Override
  public CompletableFuture<Rendered> render(
      Catalogue catalogue, RenderRequest request, String mode) {
    List<?> settings =
        preferences.choices().entrySet().stream()
            .map(at -> control(at.getKey(), at.getValue()))
            .toList();
    Map<String, ?> values =
        Map.of("settings", settings, "stake", preferences.stake().toPlainString());
    return completedFuture(Rendered.tagged(layout.template().render(values), List.of()));
  }

  private Map<String, Object> control(String name, List<String> values) {
    Phrases words = layout.template().words();
    List<?> options =
        values.stream().map(value -> Map.of("value", value, "label", words.name(value))).toList();
    return Map.of("name", name, "label", words.name(name), "values", options);
  }
}
