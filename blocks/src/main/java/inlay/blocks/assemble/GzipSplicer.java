package inlay.blocks.assemble;

import inlay.blocks.page.Piece;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Lays deflated pieces end to end as one gzip member, since browsers drop any that follow the
 * first. It compresses nothing.
 */
public final class GzipSplicer {
  private static final byte[] HEADER = {0x1f, (byte) 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};

  /** A final deflate block with fixed codes that holds only the end-of-block code. */
  private static final short LAST_BLOCK = 0x0003;

  private int crc;
  private int length;

  /** The bytes that come first, which the caller must not change. */
  public byte[] header() {
    return HEADER;
  }

  /** The bytes of the next piece, which the caller must not change. */
  public byte[] add(Piece piece) {
    crc = piece.crcAfter(crc);
    length += piece.length();
    return piece.deflated();
  }

  public byte[] trailer() {
    return ByteBuffer.allocate(10)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putShort(LAST_BLOCK)
        .putInt(crc)
        .putInt(length)
        .array();
  }
}
