package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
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
    Arrays.fill(piece.deflated(), 0, piece.deflated().length / 20 * 19, (byte) -1);
    assertThat(piece.plainParts(plain.length - 1, plain.length).next())
        .containsExactly(plain[plain.length - 1]);
    assertThatThrownBy(() -> piece.plainParts(0, 1).next())
        .hasMessageContaining("does not inflate");
  }

  @Test
  void aSmallIncludeIsDeflatedOnce() {
    Piece include = Piece.verbatim("<b>5/1</b>".getBytes(UTF_8));
    assertThat(include.deflated()).isSameAs(include.deflated());
    assertThat(include.plain()).asString().isEqualTo("<b>5/1</b>");
  }

  @Test
  void theSizeOfASecretDoesNotDependOnTheDictionary() {
    byte[] nonce = "<input name=_wpnonce value=8f14e45fceea167a5a36dedd4bea2543>".getBytes(UTF_8);
    var rightGuess = new SiteDictionary(nonce);
    var wrongGuess = new SiteDictionary("nothing like it at all, and just as long".getBytes(UTF_8));

    assertThat(Piece.deflate(nonce).frame(rightGuess).length)
        .isLessThan(Piece.deflate(nonce).frame(wrongGuess).length);
    assertThat(Piece.secret(nonce).frame(rightGuess))
        .isEqualTo(Piece.secret(nonce).frame(wrongGuess));
  }

  @Test
  void aPieceKeepsOnlyTheFramesThatBrowsersCanAskFor() {
    Piece piece = Piece.deflate("a paragraph of a story".getBytes(UTF_8));
    List<SiteDictionary> dictionaries =
        IntStream.range(0, 10)
            .mapToObj(i -> new SiteDictionary(("theme " + i).repeat(9).getBytes(UTF_8)))
            .toList();
    int deflatedOnly = piece.weight();

    dictionaries.forEach(piece::frame);

    assertThat(dictionaries.stream().filter(piece::hasFrame))
        .containsExactlyElementsOf(dictionaries.subList(7, 10));
    assertThat(piece.weight()).isGreaterThan(deflatedOnly);
    assertThat(piece.plain()).asString().isEqualTo("a paragraph of a story");
  }
}
