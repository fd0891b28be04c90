package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.Wire;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The corners of RFC 9111 where an origin's fields are odd or wrong. */
class StandardsTest extends Scenario {
  private int pages;

  private boolean isReused(String... fields) {
    String path = "/" + ++pages;
    origin.on(path, page("x", fields));
    inlay.get(path);
    return inlay.get(path).isHit();
  }

  @Test
  void onlyTheFirstAgeCounts() {
    start();
    assertThat(isReused("Cache-Control: max-age=3600", "Age: 7200, 0")).isFalse();
    assertThat(List.of("0", "5", "0, 7200", "0, 0"))
        .allMatch(age -> isReused("Cache-Control: max-age=3600", "Age: " + age));
    assertThat(isReused("Age: 7200")).as("pages.ttl does not count from Age").isTrue();
  }

  @Test
  void noDirectiveHidesARefusal() {
    start();
    for (String before : List.of("no-cache=\"a\"", "a=\"b\\\"", "a=\"b")) {
      for (String refusal : List.of("private", "no-store", "no-cache")) {
        assertThat(
                isReused(
                    "Cache-Control: max-age=60, " + before,
                    "Cache-Control: " + refusal + ", c=\"d\""))
            .as("%s, then %s", before, refusal)
            .isFalse();
      }
    }
    assertThat(isReused("Cache-Control: max-age=60, no-cache=\"a\", x-private")).isTrue();
  }

  @Test
  void bytesPastAWrongContentLengthReachNoOtherAnswer() {
    origin.on("/long", response(200, "a") + "HTTP/1.1 404 Not Found\r\nLeft-Over: ");
    origin.otherwise(seen -> page("x"));
    start();
    try (Wire reader = inlay.connect()) {
      assertThat(reader.get("/long").read().text()).isEqualTo("a");
      assertThat(reader.get("/next").read().status()).isEqualTo(200);
    }
  }

  @Test
  void a304ChangesNoFieldThatDescribesTheStoredBytes() {
    origin.on(
        "/", page("x", "Cache-Control: max-age=5", "ETag: \"a\"", "Content-MD5: a", "Note: a"));
    start();
    inlay.get("/");
    clock.advance(ofSeconds(6));
    origin.on(
        "/", response(304, "", "ETag: \"b\"", "Content-MD5: b", "Content-Range: b", "Note: b"));
    Answer renewed = inlay.get("/");
    assertThat(renewed.text()).isEqualTo(html("x"));
    assertThat(renewed.header("Note")).isEqualTo("b");
    assertThat(renewed.header("ETag")).isEqualTo("\"a\"");
    assertThat(renewed.header("Content-MD5")).isEqualTo("a");
    assertThat(renewed.header("Content-Range")).isNull();
  }
}
