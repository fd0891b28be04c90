package inlay.proxy.flow;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.flow.RequestCollapser.Ending;
import inlay.proxy.flow.RequestCollapser.Situation;
import inlay.proxy.flow.RequestCollapser.Step;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestCollapserTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      useHeadersInDisplayName = true,
      textBlock =
          """
          ending        | with a stale page | leader | waiter | waiter, second round
          USABLE        | SERVE             | SERVE  | SERVE  | SERVE
          NOT_SHAREABLE |                   | RELAY  | RETRY  | RETRY
          UNUSABLE      | SERVE_STALE       | RELAY  | RETRY  | RETRY
          SERVER_ERROR  | SERVE_STALE       | RELAY  | RETRY  | FAIL
          NO_RESPONSE   | SERVE_STALE       | FAIL   | RETRY  | FAIL
          TIMED_OUT     | SERVE_STALE       | FAIL   | FAIL   | FAIL
          """)
  void whatARequestDoesWhenItsFetchEnds(
      Ending ending, Step withStale, Step leader, Step waiter, Step waiterAgain) {
    Map<Situation, Step> withoutStale =
        Map.of(
            new Situation(ending, true, false, 1), leader,
            new Situation(ending, true, false, 2), leader,
            new Situation(ending, false, false, 1), waiter,
            new Situation(ending, false, false, 2), waiterAgain);
    withoutStale.forEach(
        (situation, step) -> {
          assertThat(RequestCollapser.nextStep(situation)).as("%s", situation).isEqualTo(step);
          var covered = new Situation(ending, situation.leader(), true, situation.round());
          // An empty cell means that a stale page makes no difference.
          assertThat(RequestCollapser.nextStep(covered))
              .as("%s", covered)
              .isEqualTo(withStale == null ? step : withStale);
        });
  }
}
