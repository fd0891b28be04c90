package inlay.blocks.dictionary;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The text that many of a sample's pages have, from which a dictionary is made. zstd's own trainer
 * is not used, since it also copies text that only one page has, and a story must not outlive its
 * takedown in a dictionary.
 */
public final class SharedText {
  public static final int MAX_DICTIONARY_BYTES = 1 << 20;

  /** So that part of a longer run can still fit. */
  private static final int MAX_RUN = 64 << 10;

  /** Text is shared if one page in so many has it. */
  private static final int ONE_IN = 4;

  /** Bounds memory if pages are dense with punctuation. Those past it count as sharing nothing. */
  private static final int MAX_SHINGLES = 4 << 20;

  /** An item may give its own headline twice, as a link and for a picture. */
  private static final int REPEATS_IN_A_LIST = 3;

  private final List<? extends Supplier<byte[]>> pages;
  private final long[] shingles;

  /** Each page is read twice, so that only one is in memory at a time. */
  public SharedText(List<? extends Supplier<byte[]>> pages) {
    this(
        pages,
        Shingles.repeated(
            pages.stream()
                .flatMapToLong(page -> Arrays.stream(Shingles.of(page.get())))
                .limit(MAX_SHINGLES),
            Math.max(2, pages.size() / ONE_IN)));
  }

  private SharedText(List<? extends Supplier<byte[]>> pages, long[] shingles) {
    this.pages = pages;
    this.shingles = shingles;
  }

  /** The parts of a page as one text, in which nothing is shared across the end of a part. */
  public static byte[] join(Stream<byte[]> parts) {
    var text = new ByteArrayOutputStream();
    parts.forEach(
        part -> {
          text.writeBytes(part);
          text.write(Shingles.SEPARATOR);
        });
    return text.toByteArray();
  }

  /** The markup that a list repeats for its items, without what each item says. */
  public static byte[] repeatedIn(byte[] list) {
    LongStream.Builder all = LongStream.builder();
    Shingles.visit(list, (from, to, hash) -> all.add(hash));
    return new SharedText(List.of(() -> list), Shingles.repeated(all.build(), REPEATS_IN_A_LIST))
        .toDictionary();
  }

  /** The part that a dictionary has too. */
  public SharedText within(byte[] dictionary) {
    long[] missing = Shingles.without(shingles, Shingles.of(dictionary));
    return new SharedText(pages, Shingles.without(shingles, missing));
  }

  /** The part that these pages have. */
  public SharedText on(List<? extends Supplier<byte[]>> others) {
    return new SharedText(others, shingles);
  }

  /** Runs of the text as they stand in the pages, with a separator after each. */
  public byte[] toDictionary() {
    var dictionary = new ByteArrayOutputStream();
    long[] wanted = shingles;
    for (int i = 0; i < pages.size() && wanted.length > 0; i++) {
      byte[] page = pages.get(i).get();
      for (ByteBuffer run : runs(page, wanted)) {
        if (dictionary.size() + run.remaining() < MAX_DICTIONARY_BYTES) {
          dictionary.write(page, run.position(), run.remaining());
          dictionary.write(Shingles.SEPARATOR);
        }
      }
      wanted = Shingles.without(wanted, Shingles.of(page));
    }
    return dictionary.toByteArray();
  }

  /** The longest ranges in which every shingle is wanted, each text once. */
  private static Set<ByteBuffer> runs(byte[] page, long[] wanted) {
    Set<ByteBuffer> runs = new LinkedHashSet<>();
    var run =
        new Shingles.Visitor() {
          private int start;
          private int end;

          @Override
          public void visit(int from, int to, long hash) {
            boolean isWanted = Shingles.contains(wanted, hash);
            if (!isWanted || from > end || to - start > MAX_RUN) {
              finish();
            }
            if (isWanted) {
              start = start == end ? from : start;
              end = to;
            }
          }

          void finish() {
            if (start < end) {
              runs.add(ByteBuffer.wrap(page, start, end - start));
            }
            start = end;
          }
        };
    Shingles.visit(page, run);
    run.finish();
    return runs;
  }

  /**
   * A few of the pages that between them have all of a dictionary's text; nothing if some of it is
   * on none.
   */
  public static <P extends Supplier<byte[]>> Optional<List<P>> pagesWithAllOf(
      byte[] dictionary, List<P> pages) {
    long[] unseen = Shingles.of(dictionary);
    List<P> needed = new ArrayList<>();
    for (int i = 0; i < pages.size() && unseen.length > 0; i++) {
      long[] left = Shingles.without(unseen, Shingles.of(pages.get(i).get()));
      if (left.length < unseen.length) {
        needed.add(pages.get(i));
      }
      unseen = left;
    }
    return unseen.length == 0 ? Optional.of(needed) : Optional.empty();
  }
}
