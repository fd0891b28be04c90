package inlay.blocks.page;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/**
 * Finds the final block of a deflate stream (RFC 1951). Blocks state no length, so it steps over
 * every code of the earlier ones, but it produces no output. It is for Inlay's own streams, and
 * checks nothing.
 */
final class DeflateBlocks {
  /** How many bytes the array must have after the stream. */
  static final int READ_AHEAD = Long.BYTES;

  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int STORED = 0;
  private static final int FIXED = 1;
  private static final int END_OF_BLOCK = 256;
  private static final int[] CODE_LENGTH_ORDER = {
    16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15
  };

  // A table's entry has the number of bits to skip, below any of these flags.
  private static final int BITS = 0x1f;
  private static final int DISTANCE_FOLLOWS = 0x20;
  private static final int ENDS_BLOCK = 0x80;

  /** Offsets in bits. */
  record Span(int start, int end) {}

  private final byte[] stream;
  private final int size;
  private int bit;
  private boolean isFinal;

  private DeflateBlocks(byte[] stream, int size) {
    this.stream = stream;
    this.size = size;
  }

  /** The stream is the array's first {@code size} bytes. */
  static Span last(byte[] stream, int size) {
    var blocks = new DeflateBlocks(stream, size);
    int start;
    do {
      start = blocks.bit;
      blocks.skipBlock();
    } while (!blocks.isFinal);
    return new Span(start, blocks.bit);
  }

  private void skipBlock() {
    isFinal = read(1) == 1;
    int type = read(2);
    if (type == STORED) {
      bit = (bit + 7) / 8 * 8;
      int length = read(16);
      bit += 16 + 8 * length;
    } else if (type == FIXED) {
      byte[] lengths = new byte[288 + 32];
      Arrays.fill(lengths, 0, 288, (byte) 8);
      Arrays.fill(lengths, 144, 256, (byte) 9);
      Arrays.fill(lengths, 256, 280, (byte) 7);
      Arrays.fill(lengths, 288, lengths.length, (byte) 5);
      skipCodes(lengths, 288);
    } else {
      int literalCodes = 257 + read(5);
      int distanceCodes = 1 + read(5);
      skipCodes(readCodeLengths(literalCodes + distanceCodes), literalCodes);
    }
  }

  /** Section 3.2.7: the lengths are themselves coded, and runs of one length are shortened. */
  private byte[] readCodeLengths(int count) {
    byte[] ownLengths = new byte[CODE_LENGTH_ORDER.length];
    for (int i = 0, given = 4 + read(4); i < given; i++) {
      ownLengths[CODE_LENGTH_ORDER[i]] = (byte) read(3);
    }
    byte[] symbols = table(ownLengths, symbol -> symbol);
    byte[] lengths = new byte[count];
    for (int at = 0; at < count; ) {
      byte symbol = symbols[(int) peek(bit) & (symbols.length - 1)];
      bit += ownLengths[symbol];
      if (symbol < 16) {
        lengths[at++] = symbol;
      } else if (symbol == 16) {
        int end = at + 3 + read(2);
        Arrays.fill(lengths, at, end, lengths[at - 1]);
        at = end;
      } else {
        at += symbol == 17 ? 3 + read(3) : 11 + read(7);
      }
    }
    return lengths;
  }

  /** {@code lengths} has those of the literal and length codes, and then those of the distances. */
  private void skipCodes(byte[] lengths, int literalCodes) {
    byte[] literals =
        table(
            Arrays.copyOf(lengths, literalCodes),
            symbol -> lengths[symbol] + afterLiteralCode(symbol));
    if (isFinal && jumpToEnd(literals, lengths[END_OF_BLOCK])) {
      return;
    }
    byte[] distances =
        table(
            Arrays.copyOfRange(lengths, literalCodes, lengths.length),
            symbol -> lengths[literalCodes + symbol] + Math.max(0, symbol / 2 - 1));
    int at = bit;
    int entry;
    do {
      long bits = peek(at);
      entry = literals[(int) bits & (literals.length - 1)];
      int distance = distances[(int) (bits >>> (entry & BITS)) & (distances.length - 1)];
      // No branch, since literals and matches follow each other in no predictable order.
      at += (entry & BITS) + distance * ((entry & DISTANCE_FOLLOWS) >> 5);
    } while ((entry & ENDS_BLOCK) == 0);
    bit = at;
  }

  /**
   * The code that ends the final block ends in the stream's last byte. Usually it fits in only one
   * of those eight places, and the block need not be read.
   */
  private boolean jumpToEnd(byte[] literals, int codeLength) {
    int found = 0;
    int end = 0;
    for (int at = Math.max(bit, 8 * size - 7 - codeLength); at + codeLength <= 8 * size; at++) {
      if ((literals[(int) peek(at) & (literals.length - 1)] & ENDS_BLOCK) != 0) {
        found++;
        end = at + codeLength;
      }
    }
    bit = found == 1 ? end : bit;
    return found == 1;
  }

  /** The flags of a literal or length symbol, and its extra bits (section 3.2.5). */
  private static int afterLiteralCode(int symbol) {
    if (symbol <= END_OF_BLOCK) {
      return symbol == END_OF_BLOCK ? ENDS_BLOCK : 0;
    }
    return DISTANCE_FOLLOWS + (symbol < 265 || symbol > 284 ? 0 : (symbol - 261) / 4);
  }

  /**
   * Maps the stream's next bits to the entry of the symbol whose code they begin with. Codes are
   * given out in order of length (section 3.2.2), and the table doubles with each length.
   */
  private static byte[] table(byte[] lengths, IntUnaryOperator entry) {
    int longest = 0;
    for (byte length : lengths) {
      longest = Math.max(longest, length);
    }
    byte[] table = new byte[1 << longest];
    for (int length = 1, code = 0; length <= longest; length++, code <<= 1) {
      int half = 1 << (length - 1);
      System.arraycopy(table, 0, table, half, half);
      for (int symbol = 0; symbol < lengths.length; symbol++) {
        if (lengths[symbol] == length) {
          table[Integer.reverse(code++) >>> (Integer.SIZE - length)] =
              (byte) entry.applyAsInt(symbol);
        }
      }
    }
    return table;
  }

  private int read(int count) {
    int value = (int) peek(bit) & ((1 << count) - 1);
    bit += count;
    return value;
  }

  /** At least 57 bits, which is enough for a length and its distance. */
  private long peek(int at) {
    return (long) WORD.get(stream, at >>> 3) >>> (at & 7);
  }
}
