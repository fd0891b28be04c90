package inlay.blocks.page;

import inlay.blocks.store.Packed;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/**
 * A contiguous part of a body. A deflated piece refers to nothing before it and ends on a byte
 * boundary with no final block, so any pieces laid end to end are a valid deflate stream.
 */
public final class Piece {
  private static final int INFLATE_STEP = 16 << 10;

  /**
   * The deflater forgets its history after so many plain bytes, so that a range can start there.
   */
  private static final int RESTART_EVERY = 256 << 10;

  private static final int MAX_KEPT_IN_BOTH_FORMS = 4 << 10;
  private static final int[] NO_RESTARTS = {};

  private final byte[] bytes;

  /** Where in {@code bytes} each stretch of {@link #RESTART_EVERY} but the first begins. */
  private final int[] restarts;

  private final boolean deflated;
  private final int length;
  private final int crc;
  private final int crcShift;
  private final long digest;
  private volatile @Nullable Piece asDeflated;

  private Piece(byte[] bytes, int[] restarts, boolean deflated, int length, int crc, long digest) {
    this.bytes = bytes;
    this.restarts = restarts;
    this.deflated = deflated;
    this.length = length;
    this.crc = crc;
    this.crcShift = Crc.shift(length);
    this.digest = digest;
  }

  private static Piece of(byte[] plain, byte[] bytes, int[] restarts, boolean deflated) {
    var checksum = new CRC32();
    checksum.update(plain);
    long digest = ByteBuffer.wrap(Digest.of(plain)).getLong();
    return new Piece(bytes, restarts, deflated, plain.length, (int) checksum.getValue(), digest);
  }

  public static Piece deflate(byte[] plain) {
    if (plain.length == 0) {
      return of(plain, plain, NO_RESTARTS, true);
    }
    var out = new ByteArrayOutputStream(plain.length / 4 + 64);
    int[] restarts = restartsFor(plain.length);
    for (int i = 0; i <= restarts.length; i++) {
      int from = i * RESTART_EVERY;
      out.writeBytes(Deflate.spliceable(plain, from, Math.min(RESTART_EVERY, plain.length - from)));
      if (i < restarts.length) {
        restarts[i] = out.size();
      }
    }
    return of(plain, out.toByteArray(), restarts, true);
  }

  private static int[] restartsFor(int length) {
    return length <= RESTART_EVERY ? NO_RESTARTS : new int[(length - 1) / RESTART_EVERY];
  }

  /** Keeps bytes that are not worth compressing as they are. */
  public static Piece verbatim(byte[] plain) {
    return of(plain, plain, NO_RESTARTS, false);
  }

  /** Writes the piece as it is kept, so that neither writing nor reading compresses it. */
  void writeTo(Packed.Writer out) {
    out.bytes(bytes).number(length).number(crc).number(digest);
    Arrays.stream(restarts).forEach(out::number);
  }

  static Piece readFrom(Packed.Reader in, boolean deflated) {
    byte[] bytes = in.bytes();
    int length = (int) in.number();
    if (length < 0 || (!deflated && length != bytes.length)) {
      throw new IllegalArgumentException("a piece of the wrong length");
    }
    int crc = (int) in.number();
    long digest = in.number();
    int[] restarts = deflated ? restartsFor(length) : NO_RESTARTS;
    Arrays.setAll(restarts, i -> (int) in.number());
    return new Piece(bytes, restarts, deflated, length, crc, digest);
  }

  public boolean isDeflated() {
    return deflated;
  }

  /** This piece in the form that can be spliced. A small one is deflated only once. */
  public Piece deflated() {
    Piece known = deflated ? this : asDeflated;
    if (known == null) {
      known = deflate(bytes);
      asDeflated = length <= MAX_KEPT_IN_BOTH_FORMS ? known : null;
    }
    return known;
  }

  /** The bytes as kept, which the caller must not change. */
  public byte[] bytes() {
    return bytes;
  }

  /** The length of the plain bytes. */
  public int length() {
    return length;
  }

  public long digest() {
    return digest;
  }

  /** The CRC-32 of whatever had {@code before} as its CRC-32, followed by this piece. */
  public int crcAfter(int before) {
    return Crc.multiply(before, crcShift) ^ crc;
  }

  /** Bytes of heap. */
  public int weight() {
    return (bytes.length + 64) * (deflated || length > MAX_KEPT_IN_BOTH_FORMS ? 1 : 2);
  }

  public byte[] plain() {
    var whole = ByteBuffer.allocate(length);
    plainParts(0, length).forEachRemaining(whole::put);
    return whole.array();
  }

  /** Some of the plain bytes, a step at a time so that a slow reader holds little memory. */
  public Iterator<byte[]> plainParts(int from, int to) {
    return !deflated && to - from == length ? List.of(bytes).iterator() : new Steps(from, to);
  }

  private final class Steps implements Iterator<byte[]> {
    private final int to;
    private final @Nullable Inflater inflater;
    private int at;

    Steps(int from, int to) {
      this.to = to;
      this.inflater = deflated && from < to ? new Inflater(true) : null;
      this.at = from;
      if (inflater != null) {
        int stretch = from / RESTART_EVERY;
        int start = stretch == 0 ? 0 : restarts[stretch - 1];
        inflater.setInput(bytes, start, bytes.length - start);
        inflate(inflater, from % RESTART_EVERY);
      }
    }

    @Override
    public boolean hasNext() {
      return at < to;
    }

    @Override
    public byte[] next() {
      if (at == to) {
        throw new NoSuchElementException();
      }
      int size = Math.min(to - at, INFLATE_STEP);
      at += size;
      if (inflater == null) {
        return Arrays.copyOfRange(bytes, at - size, at);
      }
      byte[] part = inflate(inflater, size);
      if (at == to) {
        inflater.end();
      }
      return part;
    }
  }

  private static byte[] inflate(Inflater inflater, int size) {
    byte[] part = new byte[size];
    try {
      if (size > 0 && inflater.inflate(part) < size) {
        throw new DataFormatException("it ends early");
      }
    } catch (DataFormatException e) {
      throw new IllegalStateException("a stored piece does not inflate", e);
    }
    return part;
  }
}
