package inlay.newsroom.view;

import inlay.blocks.store.SeenViews;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** {@link SeenViews} for a node without Redis. It keeps the current slot and the one before. */
public final class MemorySeenViews implements SeenViews {
  private static final class Filter {
    final Set<Integer> few = new HashSet<>();
    BitSet many = new BitSet(0);
    int size;

    boolean add(long view) {
      boolean isNew = false;
      for (int nth = 0; nth < BITS_PER_VIEW; nth++) {
        int bit = SeenViews.bit(view, nth);
        isNew |= !many.get(bit) && !few.contains(bit);
        if (size < SPARSE_VIEWS) {
          few.add(bit);
        } else if (size < MAX_VIEWS) {
          many.set(bit);
        }
      }
      if (isNew && size < MAX_VIEWS) {
        size++;
        if (size == SPARSE_VIEWS) {
          many = new BitSet(FILTER_BITS);
          few.forEach(many::set);
          few.clear();
        }
      }
      return isNew;
    }
  }

  private final Map<Long, Filter> filters = new HashMap<>();

  @Override
  public synchronized CompletableFuture<BitSet> addAll(long slot, long batchId, long[] views) {
    filters.keySet().removeIf(other -> Math.abs(other - slot) > 1);
    Filter filter = filters.computeIfAbsent(slot, unused -> new Filter());
    var added = new BitSet(views.length);
    for (int i = 0; i < views.length; i++) {
      added.set(i, filter.add(views[i]));
    }
    return CompletableFuture.completedFuture(added);
  }
}
