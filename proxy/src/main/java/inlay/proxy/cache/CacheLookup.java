package inlay.proxy.cache;

import static java.util.Map.entry;

import java.util.List;

/** What {@link PageCache} has for a request. */
public sealed interface CacheLookup {
  /** The names of the headers that the origin last said this key varies by. */
  List<String> variesBy();

  /** There is an entry, whether or not it may be served. */
  sealed interface Present extends CacheLookup {
    CacheEntry entry();

    @Override
    default List<String> variesBy() {
      return entry().response().variant().names();
    }
  }

  /** The entry may be served now. */
  sealed interface Servable extends Present {
    /** Whether a fetch should replace it in the background. */
    boolean refreshDue();
  }

  record Fresh(CacheEntry entry, boolean refreshDue) implements Servable {}

  /**
   * Softly purged, within stale-while-revalidate, or standing in for an origin that just failed.
   */
  record Stale(CacheEntry entry, boolean refreshDue) implements Servable {}

  /** The request has to wait for a fetch, but may get the entry if that fails. */
  record Expired(CacheEntry entry) implements Present {}

  /** Nothing may be served, even if the origin fails. */
  record Absent(Cause cause, List<String> variesBy) implements CacheLookup {
    public enum Cause {
      NOT_STORED,
      OTHER_VARIANT,
      PURGED
    }
  }
}
