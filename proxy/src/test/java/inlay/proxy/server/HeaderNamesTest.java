package inlay.proxy.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.util.AsciiString;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderNamesTest {
  private final HeaderNames names = new HeaderNames();

  private AsciiString read(String name) {
    return names.of((" " + name + ": x").getBytes(ISO_8859_1), 1, name.length());
  }

  @Test
  void namesThatShareAPlaceStayApart() {
    for (String name : List.of("Cookie", "Cxxkxe", "COOkIe", "Cookie")) {
      assertThat(read(name).toString()).isEqualTo(name);
    }
    assertThat((Object) read("Cookie")).isSameAs(read("Cookie"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "C okie", "Cook\0e", "Cookée", "Co(kie"})
  void whatIsNotATokenIsRefusedEveryTime(String name) {
    read("Cookie");
    for (int i = 0; i < 2; i++) {
      assertThatThrownBy(() -> read(name)).isInstanceOf(IllegalArgumentException.class);
    }
  }
}
