package inlay.proxy.fuzz;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Inputs that once broke an invariant, cut down to what mattered. */
class FindingsTest {
  static Stream<Arguments> findings() {
    return Stream.of(
        arguments(
            "a qualified no-cache hid a bare one",
            "directives",
            "200\nCache-Control: max-age=60, no-cache=\"a\""),
        arguments(
            "fragments were written in UTF-16",
            "markers",
            "<meta charset=utf-16><live-block name=popular></live-block>"),
        arguments("other nodes read another host", "purges", "BAN /\nX-Host: ^(a::)$"),
        arguments("a stored null stopped a CDN's purges", "state", "{\"backlog\":null}"),
        arguments("so did a tag with no stage", "state", "{\"backlog\":{\"tags\":{\"all-a\":{}}}}"),
        arguments(
            "signed bytes gave two texts one hash",
            "dictionary",
            "<link r\233\222=stylesheet href=style.css>|<link rel=stylesheet href=style.css>"),
        arguments("a pending purge had a negative length", "stored", "\377\377\377\377"),
        arguments("a value had a negative length", "stored", "\0".repeat(10) + "\377\377\377\377"),
        arguments(
            "a purge's time overflowed",
            "stored",
            "\1" + "\0".repeat(16) + "\177" + "\0".repeat(11) + "\1E"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("findings")
  void staysFixed(String fault, String harness, String input) {
    assertThatCode(() -> Fuzz.HARNESSES.get(harness).get().check(Harness.bytes(input)))
        .as(fault)
        .doesNotThrowAnyException();
  }
}
