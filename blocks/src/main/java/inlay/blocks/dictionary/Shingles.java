package inlay.blocks.dictionary;

import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Cuts markup into short, overlapping stretches by which pages can be compared. A shingle starts
 * after punctuation or at a tag, and ends at the first such place that makes it long enough, so the
 * same text has the same shingles wherever it stands.
 */
final class Shingles {
  /** Separates runs of text in a dictionary. No shingle holds it. */
  static final byte SEPARATOR = 0;

  private static final int MIN_LENGTH = 24;
  private static final long FNV_PRIME = 0x100000001b3L;

  /** Takes shingles in the order of their starts. */
  interface Visitor {
    void visit(int from, int to, long hash);
  }

  private Shingles() {}

  static void visit(byte[] text, Visitor visitor) {
    for (int from = 0; from < text.length; from = nextCut(text, from)) {
      int to = nextCut(text, Math.min(text.length, from + MIN_LENGTH - 1));
      long hash = 0;
      int at = from;
      for (; at < to && text[at] != SEPARATOR; at++) {
        hash = (hash ^ Byte.toUnsignedInt(text[at])) * FNV_PRIME;
      }
      if (at - from >= MIN_LENGTH) {
        visitor.visit(from, at, hash);
      }
    }
  }

  private static int nextCut(byte[] text, int after) {
    int at = after + 1;
    while (at < text.length && !isCut(text[at - 1], text[at])) {
      at++;
    }
    return Math.min(at, text.length);
  }

  private static boolean isCut(byte before, byte after) {
    return switch (before) {
      case '>', '"', '\'', ';', ',', '}', '/', '\n', SEPARATOR -> true;
      default -> after == '<' || after == SEPARATOR;
    };
  }

  /** The hashes of a text's shingles, each once, in order of value. */
  static long[] of(byte[] text) {
    LongStream.Builder found = LongStream.builder();
    visit(text, (from, to, hash) -> found.add(hash));
    return repeated(found.build(), 1);
  }

  /** The hashes that occur at least so many times, each once, in order of value. */
  static long[] repeated(LongStream hashes, int times) {
    long[] all = hashes.toArray();
    Arrays.sort(all);
    return IntStream.rangeClosed(0, all.length - times)
        .filter(i -> (i == 0 || all[i - 1] != all[i]) && all[i] == all[i + times - 1])
        .mapToLong(i -> all[i])
        .toArray();
  }

  static boolean contains(long[] sorted, long hash) {
    return Arrays.binarySearch(sorted, hash) >= 0;
  }

  static long[] without(long[] sorted, long[] unwanted) {
    return Arrays.stream(sorted).filter(hash -> !contains(unwanted, hash)).toArray();
  }
}
