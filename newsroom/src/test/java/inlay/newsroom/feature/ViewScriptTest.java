package inlay.newsroom.feature;

import static inlay.proxy.testing.RawOrigin.response;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Scenario;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which pages get the script that reports views of prefetched pages. */
class ViewScriptTest extends Scenario {
  private static final String PAGE = "<html><body><p>A story</p>%s</body></html>";
  private static final String RULES = "<script type=\"speculationrules\">{}</script>";
  private static final String SCRIPT = "<script async src=\"/_inlay/view.js\"></script>";

  @Test
  void onlyAPageWithSpeculationRulesChanges() {
    origin.on("/with", response(200, PAGE.formatted(RULES)));
    origin.on("/without", response(200, PAGE.formatted("")));
    start("blocks: { popular: { source: popular } }");

    assertThat(inlay.get("/with").text()).isEqualTo(PAGE.formatted(SCRIPT + RULES));
    assertThat(inlay.get("/without").text()).isEqualTo(PAGE.formatted(""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "blocks: { latest: { source: latest } }",
        "blocks: { popular: { source: popular } }\nnewsroom: { views: beacon }"
      })
  void noPageGetsItUnlessRequestsAreCounted(String settings) {
    origin.on("/with", response(200, PAGE.formatted(RULES)));
    start(settings);

    assertThat(inlay.get("/with").text()).contains(RULES).doesNotContain(SCRIPT);
  }
}
