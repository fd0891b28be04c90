package inlay.blocks.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ZstdCompressorTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 261_000, 262_144, 3_000_000})
  void bytesThatDoNotShrinkFitAtEverySize(int size) {
    byte[] plain = new byte[size];
    new Random(size).nextBytes(plain);

    byte[] frame = ZstdCompressor.compress(plain, zstd -> {});

    assertThat(Zstd.decompress(frame, size)).isEqualTo(plain);
  }

  @Test
  void oneCallsDictionaryDoesNotReachAnother() {
    byte[] plain = "<p>Text that is all in the dictionary.</p>".getBytes(UTF_8);

    for (int i = 0; i < 64; i++) {
      byte[] withDictionary = ZstdCompressor.compress(plain, zstd -> zstd.loadDict(plain));
      byte[] without = ZstdCompressor.compress(plain, zstd -> {});

      assertThat(withDictionary.length).isLessThan(without.length);
      assertThat(Zstd.decompress(without, plain.length)).isEqualTo(plain);
    }
  }
}
