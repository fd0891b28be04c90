package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The part of a growing body that is still needed, read as one character for each byte. Offsets
 * count from the whole body's start.
 */
final class TextWindow {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long EACH_BYTE = 0x0101010101010101L;

  /** May be a caller's chunk, so only its spare room is ever written to. */
  private byte[] kept = {};

  /** The offset of {@code kept[0]}. */
  private int base;

  private int start;
  private int end;

  static TextWindow of(byte[] body) {
    var window = new TextWindow();
    window.append(body);
    return window;
  }

  /** Offsets are those of {@code text}, whose characters past U+00FF all read as that one. */
  static TextWindow of(String text) {
    byte[] body = new byte[text.length()];
    for (int i = 0; i < body.length; i++) {
      body[i] = (byte) Math.min(text.charAt(i), 0xff);
    }
    return of(body);
  }

  /** The caller must not change the chunk afterwards. */
  void append(byte[] chunk) {
    if (start == end) {
      kept = chunk;
      base = start;
    } else {
      if (end - base + chunk.length > kept.length) {
        resize((end - start) * 3 / 2 + chunk.length);
      }
      System.arraycopy(chunk, 0, kept, end - base, chunk.length);
    }
    end += chunk.length;
  }

  void discardBefore(int offset) {
    start = offset;
    if (end - start < kept.length / 2) {
      resize(end - start);
    }
  }

  private void resize(int capacity) {
    kept = Arrays.copyOfRange(kept, start - base, start - base + capacity);
    base = start;
  }

  int start() {
    return start;
  }

  int end() {
    return end;
  }

  char charAt(int offset) {
    return (char) (kept[offset - base] & 0xff);
  }

  String substring(int from, int to) {
    return new String(kept, from - base, to - from, ISO_8859_1);
  }

  void copy(int from, int to, ByteArrayOutputStream out) {
    out.write(kept, from - base, to - from);
  }

  /** Where {@code text} next stands, or -1. */
  int indexOf(String text, int from) {
    int at = indexOrEnd(text.charAt(0), from);
    while (at < end && !has(at, text)) {
      at = indexOrEnd(text.charAt(0), at + 1);
    }
    return at < end ? at : -1;
  }

  /** Where a character next stands, or else the end. Compares eight bytes at a time. */
  int indexOrEnd(char wanted, int from) {
    int at = from;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      long differences = (long) WORD.get(kept, at - base) ^ (wanted * EACH_BYTE);
      // The lowest byte that is zero is the first to borrow, which sets its top bit.
      long zeros = (differences - EACH_BYTE) & ~differences & (EACH_BYTE << 7);
      if (zeros != 0) {
        return at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
      }
    }
    while (at < end && charAt(at) != wanted) {
      at++;
    }
    return at;
  }

  boolean has(int offset, String text) {
    return has(offset, text, false);
  }

  /** Whether {@code lowerCase} stands here in any ASCII letter case. */
  boolean hasInAnyCase(int offset, String lowerCase) {
    return has(offset, lowerCase, true);
  }

  private boolean has(int offset, String text, boolean anyCase) {
    if (offset + text.length() > end) {
      return false;
    }
    for (int i = 0; i < text.length(); i++) {
      char c = charAt(offset + i);
      if ((anyCase && c >= 'A' && c <= 'Z' ? c | 0x20 : c) != text.charAt(i)) {
        return false;
      }
    }
    return true;
  }
}
