package inlay.blocks.page;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.github.luben.zstd.Zstd;
import inlay.blocks.store.Packed;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A contiguous part of a body, compressed on its own so that any pieces can be laid end to end: as
 * deflate in one gzip member, or as zstd frames in a {@code dcz} body.
 *
 * <p>A piece starts in one form, and keeps each other one that a reader has needed. Its content
 * never changes, so threads that race to add a form only repeat work.
 */
public final class Piece {
  /** So that a slow reader of plain bytes holds little memory. */
  private static final int INFLATE_STEP = 16 << 10;

  private static final int OVERHEAD = 64;
  private static final byte[] NOTHING = {};

  /** A linked list of a piece's zstd frames, one for each dictionary, newest first. */
  private record Frame(SiteDictionary dictionary, byte[] bytes, @Nullable Frame older) {
    Frame first(int count) {
      return new Frame(
          dictionary, bytes, count == 1 || older == null ? null : older.first(count - 1));
    }
  }

  private final int length;
  private final int crc;
  private final int crcShift;
  private final long digest;
  private final boolean secret;
  private final byte @Nullable [] verbatim;
  private volatile @Nullable Deflated deflated;
  private volatile @Nullable Frame frames;

  /**
   * The plain bytes, until a garbage collection, so that a new piece's frame needs no inflating.
   */
  private volatile @Nullable WeakReference<byte[]> madeFrom;

  private Piece(int length, int crc, long digest, boolean secret, byte @Nullable [] verbatim) {
    this.length = length;
    this.crc = crc;
    this.crcShift = Crc.shift(length);
    this.digest = digest;
    this.secret = secret;
    this.verbatim = verbatim;
  }

  private static Piece of(byte[] plain, boolean secret, boolean compress) {
    var checksum = new CRC32();
    checksum.update(plain);
    long digest = ByteBuffer.wrap(Digest.of(plain)).getLong();
    var piece =
        new Piece(plain.length, (int) checksum.getValue(), digest, secret, compress ? null : plain);
    if (compress) {
      piece.deflated = Deflated.of(plain);
      piece.madeFrom = new WeakReference<>(plain);
    }
    return piece;
  }

  public static Piece deflate(byte[] plain) {
    return of(plain, false, true);
  }

  /**
   * One reader's own text. It is never compressed with a dictionary, whose text others can
   * influence, so the size of a response tells nothing of what it says.
   */
  public static Piece secret(byte[] plain) {
    return of(plain, true, true);
  }

  /** Keeps bytes that are not worth compressing as they are. */
  public static Piece verbatim(byte[] plain) {
    return of(plain, false, false);
  }

  /** Writes the piece as a frame if there is a dictionary. It does not keep one that it makes. */
  void writeTo(Packed.Writer out, @Nullable SiteDictionary dictionary) {
    out.number(length).number(crc).number(digest).flag(isCompressed());
    if (verbatim != null) {
      out.bytes(verbatim);
    } else if (dictionary == null) {
      deflatedForm().writeTo(out);
    } else {
      out.bytes(requireNonNullElseGet(keptFrame(dictionary), () -> compress(dictionary)));
    }
  }

  static Piece readFrom(Packed.Reader in, @Nullable SiteDictionary dictionary) {
    int length = (int) in.number();
    int crc = (int) in.number();
    long digest = in.number();
    byte[] verbatim = in.flag() ? null : in.bytes();
    if (length < 0 || (verbatim != null && length != verbatim.length)) {
      throw new IllegalArgumentException("a piece of the wrong length");
    }
    var piece = new Piece(length, crc, digest, false, verbatim);
    if (verbatim == null && dictionary == null) {
      piece.deflated = Deflated.readFrom(in, length);
    } else if (verbatim == null && dictionary != null) {
      piece.frames = new Frame(dictionary, in.bytes(), null);
    }
    return piece;
  }

  public boolean isCompressed() {
    return verbatim == null;
  }

  /** Whether {@link #deflated} has nothing to do. */
  public boolean hasDeflated() {
    return deflated != null;
  }

  /** The piece's part of a gzip body, which the caller must not change. */
  public byte[] deflated() {
    return deflatedForm().bytes();
  }

  private Deflated deflatedForm() {
    Deflated known = deflated;
    if (known == null) {
      known = Deflated.of(plain());
      deflated = known;
    }
    return known;
  }

  /** Whether {@link #frame} has nothing to do. */
  public boolean hasFrame(SiteDictionary dictionary) {
    return keptFrame(dictionary) != null;
  }

  /** The piece's part of a {@code dcz} body, which the caller must not change. */
  public byte[] frame(SiteDictionary dictionary) {
    byte[] known = keptFrame(dictionary);
    if (known == null) {
      known = compress(dictionary);
      frames = new Frame(dictionary, known, frames).first(SiteDictionary.MAX_IN_USE);
    }
    return known;
  }

  private byte @Nullable [] keptFrame(SiteDictionary dictionary) {
    for (Frame frame = frames; frame != null; frame = frame.older()) {
      if (frame.dictionary().equals(dictionary)) {
        return frame.bytes();
      }
    }
    return length == 0 ? NOTHING : null;
  }

  private byte[] compress(SiteDictionary dictionary) {
    return secret ? Zstd.compress(plain()) : dictionary.compress(plain());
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

  /** Bytes of heap, in the forms that it has now. */
  public int weight() {
    Deflated known = deflated;
    int weight = OVERHEAD + (verbatim == null ? 0 : verbatim.length);
    weight += known == null ? 0 : OVERHEAD + known.bytes().length;
    for (Frame frame = frames; frame != null; frame = frame.older()) {
      weight += OVERHEAD + frame.bytes().length;
    }
    return weight;
  }

  /** The caller must not change them. */
  public byte[] plain() {
    if (verbatim != null || length == 0) {
      return requireNonNullElse(verbatim, NOTHING);
    }
    WeakReference<byte[]> original = madeFrom;
    byte[] plain = original == null ? null : original.get();
    madeFrom = null;
    if (plain != null) {
      return plain;
    }
    Frame frame = frames;
    return frame == null
        ? Deflate.inflate(requireNonNull(deflated).bytes(), length)
        : frame.dictionary().decompress(frame.bytes(), length);
  }

  /** A range of the plain bytes, a step at a time. A compressed piece is read as deflate. */
  public Iterator<byte[]> plainParts(int from, int to) {
    if (verbatim == null) {
      return deflatedForm().inflate(from, to, INFLATE_STEP);
    }
    if (to - from == length) {
      return List.of(verbatim).iterator();
    }
    return IntStream.iterate(from, at -> at < to, at -> at + INFLATE_STEP)
        .mapToObj(at -> Arrays.copyOfRange(verbatim, at, Math.min(to, at + INFLATE_STEP)))
        .iterator();
  }
}
