package inlay.proxy.origin;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerOrderTest {
  private static final List<String> SERVERS = List.of("a", "b", "c");

  /** Gives the server that each of six requests in a row tries first. */
  @ParameterizedTest
  @CsvSource({
    "abc, 0, acbacb",
    "ac, 0, acacac",
    "b, 0, bbbbbb",
    "'', 0, acbacb",
    "ac, 2147483645, cacaca"
  })
  void serversThatAreUpShareRequestsEvenly(String up, int firstTurn, String expected) {
    var first = new StringBuilder();
    for (int i = 0; i < 6; i++) {
      first.append(Origin.inOrder(SERVERS, firstTurn + i, up::contains).get(0));
    }
    assertThat(first).hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource({"abc, abc", "bc, bca", "c, cab", "'', abc"})
  void serversThatAreDownAreTriedLast(String up, String order) {
    assertThat(String.join("", Origin.inOrder(SERVERS, 0, up::contains))).isEqualTo(order);
  }
}
