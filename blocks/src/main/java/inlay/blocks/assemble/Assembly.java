package inlay.blocks.assemble;

import inlay.blocks.page.Piece;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.page.Template;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A template with its placeholders filled: the pieces of one response, in order. */
public final class Assembly {
  private final List<Piece> pieces;
  private final long version;
  private final long length;

  private Assembly(List<Piece> pieces) {
    long mixed = 0;
    long total = 0;
    for (int i = 0; i < pieces.size(); i++) {
      mixed = Long.rotateLeft(mixed, 23) * 0x9E3779B97F4A7C15L + pieces.get(i).digest();
      total += pieces.get(i).length();
    }
    this.pieces = pieces;
    this.version = mixed;
    this.length = total;
  }

  /** {@code fillings} has, for each placeholder in turn, the pieces that fill it. */
  public static Assembly of(Template template, List<List<Piece>> fillings) {
    List<Piece> pieces = new ArrayList<>(2 * fillings.size() + 1);
    pieces.add(template.literals().get(0));
    for (int i = 0; i < fillings.size(); i++) {
      List<Piece> filling = fillings.get(i);
      for (int j = 0; j < filling.size(); j++) {
        pieces.add(filling.get(j));
      }
      pieces.add(template.literals().get(i + 1));
    }
    return new Assembly(pieces);
  }

  public List<Piece> pieces() {
    return pieces;
  }

  /** A hash of the content, which is the same on every node. */
  public long version() {
    return version;
  }

  /** The length of the plain bytes. */
  public long length() {
    return length;
  }

  public boolean isCompressed() {
    return pieces.get(0).isCompressed();
  }

  /**
   * How many plain bytes must still be compressed: for {@link #dcz} if there is a dictionary, and
   * otherwise for {@link #gzip} and {@link #plain}.
   */
  public long unprepared(@Nullable SiteDictionary dictionary) {
    long bytes = 0;
    for (int i = 0; i < pieces.size() && isCompressed(); i++) {
      Piece piece = pieces.get(i);
      boolean ready = dictionary == null ? piece.hasDeflated() : piece.hasFrame(dictionary);
      bytes += ready ? 0 : piece.length();
    }
    return bytes;
  }

  /** Compresses what {@link #unprepared} counts. The pieces keep the result. */
  public void prepare(@Nullable SiteDictionary dictionary) {
    pieces.forEach(dictionary == null ? Piece::deflated : piece -> piece.frame(dictionary));
  }

  /** A zstd frame for each piece. */
  public Body dcz(SiteDictionary dictionary) {
    List<byte[]> parts = new ArrayList<>(pieces.size() + 1);
    parts.add(dictionary.dczHeader());
    for (int i = 0; i < pieces.size(); i++) {
      parts.add(pieces.get(i).frame(dictionary));
    }
    return Body.of(Coding.DCZ, parts);
  }

  public Body gzip() {
    var splicer = new GzipSplicer();
    List<byte[]> parts = new ArrayList<>(pieces.size() + 2);
    parts.add(splicer.header());
    for (int i = 0; i < pieces.size(); i++) {
      parts.add(splicer.add(pieces.get(i)));
    }
    parts.add(splicer.trailer());
    return Body.of(Coding.GZIP, parts);
  }

  /** Gzip if the {@code accepted} set of codings has it, and otherwise plain. */
  public Body gzipOrPlain(int accepted) {
    return Coding.GZIP.isIn(accepted) ? gzip() : plain();
  }

  /** The plain bytes in one array, read from whichever form each piece has. */
  byte[] toBytes() {
    var whole = ByteBuffer.allocate(Math.toIntExact(length));
    pieces.forEach(piece -> whole.put(piece.plain()));
    return whole.array();
  }

  public Body plain() {
    return plain(0, length);
  }

  /** A range of the plain bytes. The cost of seeking does not grow with {@code first}. */
  public Body plain(long first, long count) {
    return new Body(Coding.IDENTITY, count, () -> new PlainParts(first, count));
  }

  private final class PlainParts implements Iterator<byte[]> {
    private final Iterator<Piece> remaining = pieces.iterator();
    private Iterator<byte[]> current = Collections.emptyIterator();
    private long skip;
    private long left;

    PlainParts(long first, long count) {
      this.skip = first;
      this.left = count;
    }

    @Override
    public boolean hasNext() {
      return left > 0;
    }

    @Override
    public byte[] next() {
      while (!current.hasNext()) {
        Piece piece = remaining.next();
        int from = (int) Math.min(skip, piece.length());
        current = piece.plainParts(from, (int) Math.min(from + left, piece.length()));
        skip -= from;
      }
      byte[] part = current.next();
      left -= part.length;
      return part;
    }
  }
}
