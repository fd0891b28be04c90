package inlay.blocks.page;

import org.jspecify.annotations.Nullable;

/**
 * A range of a page's bytes that is replaced. Text is in ISO-8859-1, one character for each byte,
 * whatever the page's own charset.
 *
 * @param ref the block that goes here; with none, {@code text} replaces the range permanently
 * @param text the block's fallback, or the replacement
 */
record Cut(int start, int end, @Nullable BlockRef ref, String text) {
  static Cut remove(int start, int end) {
    return new Cut(start, end, null, "");
  }
}
