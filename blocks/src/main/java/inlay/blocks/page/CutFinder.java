package inlay.blocks.page;

import java.util.List;

/** Finds one kind of {@link Cut} in one body, as the body arrives. */
interface CutFinder {
  /** What {@link #advance} returns when no text has to be held back. */
  int NOTHING_PENDING = Integer.MAX_VALUE;

  /** Takes the next tag of an HTML body. */
  default void accept(HtmlTag tag) {}

  /**
   * Adds the cuts that have become certain.
   *
   * @param tokenized every tag that starts before this offset has been given to {@link #accept}
   * @return the earliest offset before {@code tokenized} at which a later cut may start
   */
  int advance(int tokenized, List<Cut> cuts);

  /** Adds the remaining cuts, since the body has ended. */
  void finish(List<Cut> cuts);

  /** Whether it needs the text from its first byte, even what has been sent. */
  default boolean needsWholeText() {
    return false;
  }
}
