package inlay.blocks.assemble;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.page.Piece;
import inlay.blocks.page.Template;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

class HotCopiesTest {
  private static final byte[] PAGE =
      "a page that is read a great deal ".repeat(100).getBytes(UTF_8);

  private final Queue<Runnable> background = new ArrayDeque<>();
  private final Assembly assembly = Assembly.of(Template.of(Piece.deflate(PAGE)), List.of());
  private final HitCounter heat = new HitCounter();
  private int made;

  /** Gives the last response. Copies are made between hits, never by one. */
  private Body hit(HotCopies copies, int times, int accepted) {
    Body last = null;
    for (int i = 0; i < times; i++) {
      for (; !background.isEmpty(); made++) {
        background.remove().run();
      }
      last = copies.choose(assembly, heat, accepted, 0);
    }
    return last;
  }

  @Test
  void aPageIsSplicedUntilItIsHot() {
    var copies = new HotCopies(1 << 20, background::add, InstantSource.system());
    int browser = Coding.GZIP.bit() | Coding.BROTLI.bit() | Coding.ZSTD.bit();
    assertThat(hit(copies, HotCopies.HOT, browser).coding()).isEqualTo(Coding.GZIP);
    assertThat(hit(copies, 1, browser).coding()).isEqualTo(Coding.BROTLI);
    hit(copies, 2 * HotCopies.VERY_HOT, browser);
    assertThat(made).isEqualTo(1);
  }

  @Test
  void aVeryHotPageGetsWholeGzip() throws IOException {
    var copies = new HotCopies(1 << 20, background::add, InstantSource.system());
    assertThat(hit(copies, HotCopies.VERY_HOT, Coding.GZIP.bit()).parts()).hasSize(3);
    Body whole = hit(copies, 1, Coding.GZIP.bit());
    assertThat(whole.parts()).hasSize(1);
    assertThat(new GZIPInputStream(new ByteArrayInputStream(whole.toBytes())).readAllBytes())
        .isEqualTo(PAGE);
  }

  @Test
  void aCopyCountsAsDroppedOnceAnotherReplacesIt() {
    var copies = new HotCopies(1 << 20, Runnable::run, InstantSource.system());
    Body first = hit(copies, HotCopies.HOT + 1, Coding.ZSTD.bit());
    assertThat(copies.hasDropped(first)).isFalse();

    Assembly changed = Assembly.of(Template.of(Piece.deflate(new byte[300])), List.of());
    for (int i = 0; i < HotCopies.HOT; i++) {
      assertThat(copies.hasDropped(copies.choose(changed, heat, Coding.ZSTD.bit(), 0))).isFalse();
    }
    assertThat(copies.hasDropped(first)).isTrue();
  }

  @Test
  void aCopyThatFindsNoRoomIsSeldomMadeAgain() {
    var copies = new HotCopies(1, background::add, InstantSource.system());
    assertThat(hit(copies, 3 * HotCopies.VERY_HOT + 100, Coding.IDENTITY.bit()).toBytes())
        .isEqualTo(PAGE);
    assertThat(made).isEqualTo(4);
  }
}
