package inlay.blocks.store;

import java.util.BitSet;
import java.util.concurrent.CompletableFuture;

/**
 * The views that a site's nodes have already counted, as one Bloom filter of 4 MB for each
 * ten-minute slot. A view is a hash of address and story. The filter mistakes a new view for a
 * repeat once in a million times when it holds 100,000, and six times in 10,000 when it is full.
 */
public interface SeenViews {
  /** A full filter still recognises the views that it holds, and reports all others as new. */
  int MAX_VIEWS = 1_000_000;

  /** Up to this many views, a filter is a set of its bits, so that a quiet site pays little. */
  int SPARSE_VIEWS = 3_000;

  int FILTER_BITS = 1 << 25;
  int BITS_PER_VIEW = 3;

  /**
   * Adds views to a slot's filter, and gives the indexes of those that were new. One call at a
   * time. A call that failed may have taken effect: repeat it with the same {@code batchId}, before
   * any other call, to get the answer that was lost.
   */
  CompletableFuture<BitSet> addAll(long slot, long batchId, long[] views);

  /** The position in the filter of a view's {@code nth} bit, by double hashing. */
  static int bit(long view, int nth) {
    return ((int) view + nth * (int) (view >>> 32)) & (FILTER_BITS - 1);
  }
}
