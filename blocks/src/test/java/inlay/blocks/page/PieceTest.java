package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PieceTest {
  @Test
  void aLateRangeIsReadWithoutInflatingWhatComesLongBeforeIt() {
    byte[] plain = new byte[7 << 20];
    var random = new Random(1);
    for (int i = 0; i < plain.length; i++) {
      plain[i] = (byte) ('a' + random.nextInt(8));
    }
    Piece piece = Piece.deflate(plain);
    // All but the last twentieth is destroyed, so inflating any of that would throw.
    Arrays.fill(piece.bytes(), 0, piece.bytes().length / 20 * 19, (byte) -1);
    assertThat(piece.plainParts(plain.length - 1, plain.length).next())
        .containsExactly(plain[plain.length - 1]);
    assertThatThrownBy(piece::plain).hasMessageContaining("does not inflate");
  }

  @Test
  void aSmallIncludeIsDeflatedOnce() {
    Piece include = Piece.verbatim("<b>5/1</b>".getBytes(UTF_8));
    assertThat(include.deflated()).isSameAs(include.deflated());
    assertThat(include.deflated().plain()).asString().isEqualTo("<b>5/1</b>");
  }
}
