package inlay.proxy.node;

import static inlay.proxy.testing.RawOrigin.page;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.BeforeEach;

/** A node with the top level's site, for news, and one under {@code sites}, for sport. */
abstract class SitesScenario extends Scenario {
  static final String SPORT = "Host: sport.example";
  static final String SPORT_TOKEN = "Authorization: Bearer sport-token";
  static final String ODDS = "blocks: { odds: { source: pushed, stream: true } }";
  private static final String BLOCK = "<live-block name=odds>none</live-block>";

  final RawOrigin sportOrigin = closing(new RawOrigin());

  @BeforeEach
  void answerAnyPath() {
    origin.otherwise(seen -> page("news" + BLOCK, "Surrogate-Key: post-7"));
    sportOrigin.otherwise(seen -> page("sport" + BLOCK, "Surrogate-Key: post-7"));
  }

  /** {@code more} are further keys of the site. */
  String sport(String... more) {
    return "sites:\n  sport:\n    hosts: [sport.example]\n    origin: %s\n    token: sport-token\n    %s\n    %s"
        .formatted(sportOrigin.url(), ODDS, String.join("\n    ", more));
  }

  /** Calls the admin port with these headers alone. */
  static Answer call(TestNode node, String method, String target, String body, String... headers) {
    try (var wire = new Wire(node.adminPort())) {
      return wire.request(
              method, target, body.replace('\'', '"').getBytes(StandardCharsets.UTF_8), headers)
          .read();
    }
  }

  Answer reload(String... lines) {
    inlay.write("origin: " + origin.url() + "\n" + String.join("\n", lines));
    return inlay.admin("POST", "/reload", null);
  }

  static void pushToSport(TestNode node, String html) {
    assertThat(call(node, "PUT", "/blocks/odds", html, SPORT_TOKEN).status()).isEqualTo(200);
  }
}
