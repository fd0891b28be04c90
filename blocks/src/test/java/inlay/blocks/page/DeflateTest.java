package inlay.blocks.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.junit.jupiter.api.Test;

class DeflateTest {
  /** Stretches of unlike bytes, so that a run has several blocks, and of every type. */
  private static byte[] sample(Random random, int length) {
    byte[] plain = new byte[length];
    for (int at = 0; at < length; ) {
      int alphabet = 1 << random.nextInt(9);
      boolean repeats = random.nextBoolean();
      for (int end = Math.min(length, at + 1 + random.nextInt(40_000)); at < end; ) {
        // Rare values get the longest codes.
        plain[at++] =
            (byte) (random.nextInt(alphabet) + Integer.numberOfTrailingZeros(random.nextInt()));
        int distance = 1 + random.nextInt(Math.min(at, 1 << random.nextInt(16)));
        int copied = repeats ? random.nextInt(1 << random.nextInt(10)) : 0;
        for (; copied > 0 && at < end; copied--, at++) {
          plain[at] = plain[at - distance];
        }
      }
    }
    return plain;
  }

  @Test
  void runsLaidEndToEndAreOneStreamToZlib() throws DataFormatException {
    var random = new Random(1);
    for (int round = 0; round < 300; round++) {
      var plain = new ByteArrayOutputStream();
      var stream = new ByteArrayOutputStream();
      for (int run = 0; run < 4; run++) {
        int from = random.nextInt(3);
        byte[] bytes = sample(random, from + random.nextInt(1 << random.nextInt(19)));
        plain.write(bytes, from, bytes.length - from);
        stream.writeBytes(Deflate.spliceable(bytes, from, bytes.length - from));
      }
      assertThat(
              Arrays.mismatch(
                  Deflate.inflate(stream.toByteArray(), plain.size()), plain.toByteArray()))
          .isEqualTo(-1);
      stream.writeBytes(new byte[] {3, 0});

      var inflater = new Inflater(true);
      inflater.setInput(stream.toByteArray());
      byte[] inflated = new byte[plain.size() + 1];
      int size = inflater.inflate(inflated);
      assertThat(Arrays.mismatch(Arrays.copyOf(inflated, size), plain.toByteArray())).isEqualTo(-1);
      assertThat(inflater.finished()).isTrue();
      assertThat(inflater.getRemaining()).isZero();
      inflater.end();
    }
  }
}
