package inlay.cli.audit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ResponseDiffTest {
  @Test
  void aClockIsNoDifference() {
    assertThat(
            ResponseDiff.between(renders("at 10:01", "at 10:03"), renders("at 10:02", "at 10:04")))
        .isEmpty();
  }

  @Test
  void aChangedFlagIsFoundThoughItsDigitIsCommon() {
    assertThat(
            ResponseDiff.between(
                renders("{a:0,eu:1,t:7}", "{a:0,eu:1,t:0}"),
                renders("{a:0,eu:0,t:1}", "{a:0,eu:0,t:9}")))
        .containsExactly("- {a:0,eu:1,t:7}", "+ {a:0,eu:0,t:1}");
  }

  @Test
  void aChangedCurrencySignIsFound() {
    assertThat(
            ResponseDiff.between(
                renders("<b>$5</b><i>1</i>", "<b>$5</b><i>3</i>"),
                renders("<b>£5</b><i>2</i>", "<b>£5</b><i>4</i>")))
        .containsExactly("- <b>$5</b>", "+ <b>£5</b>");
  }

  @Test
  void aChangedOrderOfLinesIsFound() {
    assertThat(ResponseDiff.between(renders("a\nb\n1", "a\nb\n3"), renders("b\na\n2", "b\na\n4")))
        .containsExactly("- a", "+ b");
  }

  @Test
  void theDiffIsShortAndSafeForATerminal() {
    String padding = "x ".repeat(5_000);
    assertThat(
            ResponseDiff.between(
                renders(padding + "plain " + padding), renders(padding + "\033[2Jmine " + padding)))
        .hasSize(2)
        .allSatisfy(
            line ->
                assertThat(line)
                    .hasSizeLessThan(120)
                    .containsAnyOf("plain", "mine")
                    .doesNotContain("\033"));
    assertThat(ResponseDiff.between(renders("same"), renders("same\na\nb\nc\nd\ne")))
        .containsExactly("+ a", "+ b", "+ c", "+ (and 2 more lines)");
  }

  private static List<Rendering> renders(String... texts) {
    return Stream.of(texts).map(Rendering::new).toList();
  }
}
