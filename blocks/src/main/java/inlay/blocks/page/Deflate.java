package inlay.blocks.page;

import com.fulcrumgenomics.jlibdeflate.LibdeflateCompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateDecompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateException;
import java.util.Arrays;

/**
 * Writes raw deflate that refers to nothing before it and ends on a byte boundary with no final
 * block, so that any such runs laid end to end are a valid deflate stream.
 *
 * <p>libdeflate takes half of zlib's time for the same size, but writes only whole streams. So the
 * last block's final bit is cleared, and an empty stored block pads the run, as in zlib's flush.
 */
final class Deflate {
  /** Two to five per cent larger than zlib's level 6. A hot page is compressed again, harder. */
  private static final int LEVEL = 3;

  /** A block's final bit and type, which are all zero for a stored block that is not the last. */
  private static final int HEADER_BITS = 3;

  /** An empty stored block's length, and the complement of that. */
  private static final byte[] NO_LENGTH = {0, 0, -1, -1};

  /** An empty final block, which makes a whole stream of some runs. */
  private static final byte[] FINAL_BLOCK = {3, 0};

  /** The compressor's native memory is freed by its own Cleaner once the thread has ended. */
  private static final ThreadLocal<Deflate> OF_THREAD = ThreadLocal.withInitial(Deflate::new);

  private final LibdeflateCompressor compressor = new LibdeflateCompressor(LEVEL);

  /** Grows to hold the longest run, which {@link Deflated} keeps short. */
  private byte[] stream = {};

  private Deflate() {}

  static byte[] spliceable(byte[] plain, int from, int length) {
    return OF_THREAD.get().run(plain, from, length);
  }

  private byte[] run(byte[] plain, int from, int length) {
    int bound = compressor.deflateCompressBound(length);
    if (stream.length < bound + DeflateBlocks.READ_AHEAD) {
      stream = new byte[bound + DeflateBlocks.READ_AHEAD];
    }
    int size = compressor.deflateCompress(plain, from, length, stream, 0, bound);
    DeflateBlocks.Span last = DeflateBlocks.last(stream, size);
    if (bytesFor(last.end()) != size) {
      throw new IllegalStateException("a deflate stream does not end with its final block");
    }
    stream[last.start() / 8] &= (byte) ~(1 << (last.start() % 8));
    if (last.end() % 8 == 0) {
      return Arrays.copyOf(stream, size);
    }
    // The header of the stored block takes the unused bits, and perhaps one more byte.
    stream[size - 1] &= (byte) ((1 << (last.end() % 8)) - 1);
    stream[size] = 0;
    int padded = bytesFor(last.end() + HEADER_BITS);
    System.arraycopy(NO_LENGTH, 0, stream, padded, NO_LENGTH.length);
    return Arrays.copyOf(stream, padded + NO_LENGTH.length);
  }

  /** Undoes {@link #spliceable}, for one run or several, of {@code length} plain bytes in all. */
  static byte[] inflate(byte[] runs, int length) {
    byte[] stream = Arrays.copyOf(runs, runs.length + FINAL_BLOCK.length);
    System.arraycopy(FINAL_BLOCK, 0, stream, runs.length, FINAL_BLOCK.length);
    try (var decompressor = new LibdeflateDecompressor()) {
      return decompressor.deflateDecompress(stream, length);
    } catch (LibdeflateException e) {
      throw new IllegalStateException("a stored piece does not inflate", e);
    }
  }

  private static int bytesFor(int bits) {
    return (bits + 7) / 8;
  }
}
