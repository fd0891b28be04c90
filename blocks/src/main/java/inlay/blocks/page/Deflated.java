package inlay.blocks.page;

import inlay.blocks.store.Packed;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/**
 * A piece's bytes in deflate. The deflater forgets its history at fixed distances, so that a range
 * can be read without inflating all that comes before it.
 *
 * @param restarts where in {@code bytes} each stretch but the first begins
 */
record Deflated(byte[] bytes, int[] restarts) {
  private static final int STRETCH = 256 << 10;
  private static final int[] NO_RESTARTS = {};

  static Deflated of(byte[] plain) {
    if (plain.length <= STRETCH) {
      return new Deflated(
          plain.length == 0 ? plain : Deflate.spliceable(plain, 0, plain.length), NO_RESTARTS);
    }
    var out = new ByteArrayOutputStream(plain.length / 4);
    int[] restarts = restartsFor(plain.length);
    for (int i = 0; i <= restarts.length; i++) {
      int from = i * STRETCH;
      out.writeBytes(Deflate.spliceable(plain, from, Math.min(STRETCH, plain.length - from)));
      if (i < restarts.length) {
        restarts[i] = out.size();
      }
    }
    return new Deflated(out.toByteArray(), restarts);
  }

  private static int[] restartsFor(int length) {
    return length <= STRETCH ? NO_RESTARTS : new int[(length - 1) / STRETCH];
  }

  void writeTo(Packed.Writer out) {
    out.bytes(bytes);
    Arrays.stream(restarts).forEach(out::number);
  }

  /** {@code length} is that of the plain bytes. */
  static Deflated readFrom(Packed.Reader in, int length) {
    byte[] bytes = in.bytes();
    int[] restarts = restartsFor(length);
    Arrays.setAll(restarts, i -> (int) in.number());
    return new Deflated(bytes, restarts);
  }

  /** A range of the plain bytes, in parts of at most {@code step}. */
  Iterator<byte[]> inflate(int from, int to, int step) {
    if (from == to) {
      return Collections.emptyIterator();
    }
    var inflater = new Inflater(true);
    int start = from < STRETCH ? 0 : restarts[from / STRETCH - 1];
    inflater.setInput(bytes, start, bytes.length - start);
    read(inflater, from % STRETCH);
    return new Iterator<>() {
      private int at = from;

      @Override
      public boolean hasNext() {
        return at < to;
      }

      @Override
      public byte[] next() {
        if (at == to) {
          throw new NoSuchElementException();
        }
        byte[] part = read(inflater, Math.min(to - at, step));
        at += part.length;
        if (at == to) {
          inflater.end();
        }
        return part;
      }
    };
  }

  private static byte[] read(Inflater inflater, int size) {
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
