package inlay.proxy.purge;

import inlay.blocks.store.Position;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The purges that this node has applied, and how far it has read in each epoch of the journal.
 *
 * <p>Redis may lose entries at the end of an epoch. The nodes that sent them repeat them in the
 * next, so this node keeps its pages, and applies only the repeats that it has not read before: any
 * other would purge pages that were fetched since.
 *
 * <p>Writers hold this object's lock. Readers take none: the index is written before the clock
 * moves.
 */
final class PurgeHistory {
  private static final int IDS_REMEMBERED = 10_000;
  private static final int EPOCHS_REMEMBERED = 64;

  private final PurgeIndex index = new PurgeIndex();
  private final Set<UUID> appliedIds = new LinkedHashSet<>();
  private final Map<String, Long> readThrough = new LinkedHashMap<>();
  private volatile PurgeClock clock = PurgeClock.BEGINNING;
  private @Nullable UUID arrival;

  /** What becomes of this node's pages when the journal restarts. */
  enum Pages {
    VALID,
    /** Purges may have been missed. They will be repeated, if the node that took them is up. */
    SOFTLY_PURGED,
    /** Entries that this node has not read were trimmed, and nobody will repeat them. */
    DROPPED
  }

  PurgeIndex index() {
    return index;
  }

  PurgeClock clock() {
    return clock;
  }

  synchronized void applyDirectly(Purge purge) {
    PurgeClock next = clock.afterLocalPurge();
    index.add(purge, next.now());
    clock = next;
  }

  /** Takes the journal's next entry. Returns false if its purge had been read before. */
  synchronized boolean apply(Position position, PurgeLogEntry entry) {
    boolean isNew =
        !wasRead(position)
            && entry.loggedAt().stream().noneMatch(this::wasRead)
            && !appliedIds.contains(entry.id());
    PurgeClock next =
        entry.id().equals(arrival) ? clock.restartedAt(position) : clock.afterEntry(position);
    if (isNew) {
      index.add(entry.purge(), next.now());
      appliedIds.add(entry.id());
      forgetOldest(appliedIds, IDS_REMEMBERED);
    }
    moveTo(next);
    return isNew;
  }

  /** {@code whole} if the old epoch is known to have ended at the last entry read. */
  synchronized Pages restartAt(Position position, boolean whole) {
    PurgeClock next = clock.restartedAt(position);
    Pages pages = !wasRead(position) ? Pages.DROPPED : whole ? Pages.VALID : Pages.SOFTLY_PURGED;
    if (pages == Pages.DROPPED) {
      index.distrustBefore(next.now());
    } else if (pages == Pages.SOFTLY_PURGED) {
      index.add(Purge.EVERYTHING_SOFTLY, next.now());
    }
    moveTo(next);
    return pages;
  }

  /**
   * Makes a journal entry that marks where this node joined a new epoch. This node will trust no
   * page in Redis whose position is before that entry.
   *
   * <p>In a failover, another node may reach the new epoch first, and store a page there without
   * having seen the old epoch's last purges. This node has read those, and skips their repeats, so
   * nothing else would purge that page here.
   *
   * <p>The entry itself purges nothing: it is a repeat from {@link Position#NOWHERE}, which every
   * node counts as read.
   */
  synchronized PurgeLogEntry markArrival(Instant now) {
    UUID id = UUID.randomUUID();
    arrival = id;
    return new PurgeLogEntry(id, now, Purge.EVERYTHING_SOFTLY, List.of(Position.NOWHERE));
  }

  private boolean wasRead(Position position) {
    return position.number() <= readThrough.getOrDefault(position.epoch(), 0L);
  }

  private void moveTo(PurgeClock next) {
    readThrough.merge(next.lastRead().epoch(), next.lastRead().number(), Math::max);
    forgetOldest(readThrough.keySet(), EPOCHS_REMEMBERED);
    clock = next;
  }

  private static void forgetOldest(Set<?> ordered, int most) {
    if (ordered.size() > most) {
      ordered.remove(ordered.iterator().next());
    }
  }
}
