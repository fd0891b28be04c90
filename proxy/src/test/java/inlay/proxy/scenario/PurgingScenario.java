package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A site whose pages each show a version, which goes up when the page is edited. */
abstract class PurgingScenario extends Scenario {
  private final Map<String, Integer> versions = new ConcurrentHashMap<>();

  void publish(String path, String... headers) {
    versions.put(path, 1);
    origin.on(path, request -> RawOrigin.page("v" + versions.get(path) + ".", headers));
  }

  /** Changes the page at the origin without purging it, and gives its new version. */
  int edit(String path) {
    return versions.merge(path, 1, Integer::sum);
  }

  int current(String path) {
    return versions.get(path);
  }

  static int version(Answer answer) {
    assertThat(answer.status()).as(answer.text()).isEqualTo(200);
    return Integer.parseInt(answer.text().replaceAll("(?s).*<body>v(\\d+)\\..*", "$1"));
  }

  static void awaitVersion(TestNode node, String path, int version) {
    eventually().until(() -> version(node.get(path)) == version);
  }

  static void awaitInTouch(TestNode node) {
    eventually().until(() -> node.node().stores().purges().disconnectedSince() == 0);
  }
}
