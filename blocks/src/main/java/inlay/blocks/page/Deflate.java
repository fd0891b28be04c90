package inlay.blocks.page;

import java.io.ByteArrayOutputStream;
import java.util.zip.Deflater;

/**
 * Writes raw deflate that refers to nothing before it and ends on a byte boundary with no final
 * block, so that any such runs laid end to end are a valid deflate stream.
 */
final class Deflate {
  /**
   * Four per cent larger than level 6, in three fifths of the time. Hot pages get better copies.
   */
  private static final int LEVEL = 4;

  private Deflate() {}

  static byte[] spliceable(byte[] plain, int from, int length) {
    var deflater = new Deflater(LEVEL, true);
    try {
      var out = new ByteArrayOutputStream(length / 4 + 64);
      byte[] step = new byte[Math.min(length + 64, 32 << 10)];
      deflater.setInput(plain, from, length);
      int made;
      do {
        made = deflater.deflate(step, 0, step.length, Deflater.FULL_FLUSH);
        out.write(step, 0, made);
      } while (made == step.length);
      return out.toByteArray();
    } finally {
      deflater.end();
    }
  }
}
