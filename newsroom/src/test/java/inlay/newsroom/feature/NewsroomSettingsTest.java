package inlay.newsroom.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.newsroom.markup.Phrases;
import inlay.proxy.config.BadSettings;
import inlay.proxy.config.Section;
import inlay.proxy.config.YamlFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NewsroomSettingsTest {
  @TempDir Path directory;

  @Test
  void valuesAreReadAsPeopleTypeThem() throws IOException {
    var settings =
        NewsroomSettings.read(
            read(
                "newsroom: {timezone: europe/london, day-starts: 6:30, locale: en_GB, views: Beacon}"));
    assertThat(settings.day().zone().getId()).isEqualTo("Europe/London");
    assertThat(settings.day().starts()).isEqualTo(LocalTime.of(6, 30));
    assertThat(settings.locale()).isEqualTo(Locale.UK);
    assertThat(settings.beacon()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          timezone: Europe/Londn                      | timezone: expected a time zone
          day-starts: 7am                             | day-starts: expected a time of day
          locale: english                             | locale: expected a language
          regions: {all: 1h}                          | regions.all: this name is reserved
          regions: {us: 1m}                           | regions.us: expected from 10m to 1d
          regions: {"u s": 1h}                        | expected a name
          words: {popular: x}                         | words.popular: unknown word
          preferences: {odds: moneyline}              | one of fractional, decimal, american
          preferences: {choices: {a: ["</script>"]}}  | preferences.choices.a: expected a name
          preferences: {choices: {stake: [low]}}      | reserved for prices
          """)
  void aBadSettingIsNamed(String yaml, String message) {
    assertThatThrownBy(() -> NewsroomSettings.read(read("newsroom: {" + yaml + "}")))
        .isInstanceOf(BadSettings.class)
        .hasMessageContaining("inlay.yaml:1: ")
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SECTION  | size: 51          | from 1 to 50
          FEED     | size: 501         | from 1 to 500
          TRENDING | size: 5           | needs newsroom.regions
          POPULAR  | link: /a          | link: unknown key
          POPULAR  | template: missing | a file that this user can read
          POPULAR  | template: open    | expected a Mustache template
          POPULAR  | template: partial | expected a Mustache template
          POPULAR  | template: latin   | saved as UTF-8
          """)
  void aBadBlockIsNamed(String source, String yaml, String message) throws IOException {
    Files.writeString(directory.resolve("open"), "{{#stories}}");
    Files.writeString(directory.resolve("partial"), "{{>open}}");
    Files.writeString(directory.resolve("latin"), "é", StandardCharsets.ISO_8859_1);
    var settings = NewsroomSettings.read(read("{}"));
    Section block = read("source: " + source + "\n" + yaml);
    assertThatThrownBy(() -> NewsroomBlock.read("b", block, settings))
        .isInstanceOf(BadSettings.class)
        .hasMessageContaining(message);
  }

  @Test
  void theManualListsEveryPhrase() throws IOException {
    String manual = Files.readString(Path.of(System.getProperty("inlay.root"), "docs/newsroom.md"));
    assertThat(manual)
        .contains(
            Phrases.english().byKey().keySet().stream()
                .filter(key -> !key.startsWith("name-"))
                .map(key -> "`" + key + "`")
                .toList());
  }

  private Section read(String yaml) throws IOException {
    return YamlFile.read(
        Files.writeString(directory.resolve("inlay.yaml"), yaml), Map.of(), Map.of());
  }
}
