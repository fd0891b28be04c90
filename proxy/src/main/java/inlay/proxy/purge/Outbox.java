package inlay.proxy.purge;

import inlay.blocks.store.Position;
import inlay.blocks.store.SiteLog;
import inlay.blocks.store.sqlite.PendingPurges;
import inlay.proxy.purge.Backlog.Item;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * This node's purges, in memory and on disk: pending ones, which the journal has never had, and
 * logged ones, which are repeated in each new epoch since another node may have missed them.
 *
 * <p>Both lists are bounded. Purges that are trimmed from one are replaced by a single purge of
 * everything, so none is lost. If they were logged, the replacement carries the last of their
 * positions, and so affects only a node that had not read them all.
 */
final class Outbox {
  /** Longer than any page lives. */
  private static final Duration KEPT = Duration.ofDays(4);

  private final SiteLog logger = SiteLog.of(Outbox.class);
  private final PendingPurges disk;
  private final boolean savesLogged;
  private final Backlog pending = new Backlog(4 << 20);
  private final Backlog logged = new Backlog(2 << 20);

  /**
   * The logged purges that the present epoch lacks. The newest, which are the likeliest to have
   * been missed, come first.
   */
  private final Set<UUID> toRepeat = new LinkedHashSet<>();

  private final Set<UUID> unsaved = new LinkedHashSet<>();
  private volatile int unsent;
  private volatile Runnable onChange = () -> {};

  // Only the thread that saves uses these.
  private final Map<UUID, Long> rows = new HashMap<>();
  private long lastRow;
  private boolean failing;

  /** {@code savesLogged} is false if the journal is on the same disk. */
  Outbox(PendingPurges disk, boolean savesLogged) {
    this.disk = disk;
    this.savesLogged = savesLogged;
    try {
      for (Map.Entry<Long, byte[]> row : disk.load().join().entrySet()) {
        Item item = Item.of(PurgeLogEntry.decode(row.getValue()));
        (item.loggedAt().isEmpty() ? pending : logged).put(item);
        lastRow = row.getKey();
        rows.put(item.id(), lastRow);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the pending purges: " + e.getMessage(), e);
    }
    count();
  }

  /** How many purges are pending or must be repeated. */
  int unsent() {
    return unsent;
  }

  /** Sets what is run, under this object's lock, when there comes to be work. */
  void onChange(Runnable task) {
    onChange = task;
  }

  /** Whether there is nothing to send or to save. */
  synchronized boolean isSettled() {
    return unsent == 0 && unsaved.isEmpty();
  }

  synchronized List<Item> nextToSend(int most) {
    return Stream.concat(pending.stream(), toRepeat.stream().flatMap(id -> logged.get(id).stream()))
        .limit(most)
        .toList();
  }

  synchronized boolean isUnsent(UUID id) {
    return pending.get(id).isPresent() || toRepeat.contains(id);
  }

  synchronized Optional<Item> find(UUID id) {
    return pending.get(id).or(() -> logged.get(id));
  }

  synchronized void addPending(PurgeLogEntry entry) {
    put(pending, Item.of(entry));
    replaceByEverything(pending, pending.trim(), List.of());
    count();
  }

  /** Notes that the journal's present epoch has this purge. */
  synchronized void delivered(Item item, Position position) {
    if (item.positionIn(position.epoch()).isPresent()) {
      return;
    }
    pending.remove(item.id());
    toRepeat.remove(item.id());
    put(logged, item.alsoAt(position));
    if (toRepeat.isEmpty()) {
      List<Item> trimmed = logged.trim();
      List<Position> last =
          trimmed.stream()
              .flatMap(each -> each.positionIn(position.epoch()).stream())
              .max(Comparator.comparingLong(Position::number))
              .stream()
              .toList();
      replaceByEverything(logged, trimmed, last);
    }
    count();
  }

  /** Adds an entry that {@link #repeatIn} will find missing from every epoch. */
  synchronized void addRepeat(PurgeLogEntry entry) {
    put(logged, Item.of(entry));
  }

  /** Makes the logged purges that this epoch lacks due to be sent, and forgets the oldest. */
  synchronized void repeatIn(String epoch, Instant now) {
    List<Item> newestFirst = new ArrayList<>(logged.stream().toList());
    Collections.reverse(newestFirst);
    toRepeat.clear();
    for (Item item : newestFirst) {
      if (item.submitted().isBefore(now.minus(KEPT))) {
        logged.remove(item.id());
        unsaved.add(item.id());
      } else if (item.positionIn(epoch).isEmpty()) {
        toRepeat.add(item.id());
      }
    }
    count();
  }

  /**
   * Writes what has changed, and returns whether the disk has it all. It blocks, and only one
   * thread may call it.
   */
  boolean save() {
    Map<UUID, Optional<Item>> changes = takeUnsaved();
    Map<Long, byte[]> written = new HashMap<>();
    Map<UUID, Long> deleted = new HashMap<>();
    changes.forEach(
        (id, item) -> {
          if (item.isPresent()) {
            written.put(rows.computeIfAbsent(id, absent -> ++lastRow), item.get().bytes());
          } else if (rows.containsKey(id)) {
            deleted.put(id, rows.get(id));
          }
        });
    try {
      if (!written.isEmpty() || !deleted.isEmpty()) {
        disk.write(written, deleted.values()).join();
      }
      deleted.keySet().forEach(rows::remove);
      failing = false;
    } catch (CompletionException e) {
      if (!failing) {
        logger.error("Cannot save purges, so a restart could lose them: {}", e.getMessage());
      }
      failing = true;
      synchronized (this) {
        changes.keySet().stream().filter(rows::containsKey).forEach(unsaved::add);
      }
    }
    return !failing;
  }

  /** For each purge that has changed, what the disk should hold. */
  private synchronized Map<UUID, Optional<Item>> takeUnsaved() {
    Map<UUID, Optional<Item>> changes = new LinkedHashMap<>();
    unsaved.forEach(id -> changes.put(id, savesLogged ? find(id) : pending.get(id)));
    unsaved.clear();
    return changes;
  }

  private void replaceByEverything(Backlog backlog, List<Item> trimmed, List<Position> loggedAt) {
    trimmed.forEach(item -> unsaved.add(item.id()));
    trimmed.stream()
        .map(Item::submitted)
        .max(Comparator.naturalOrder())
        .map(at -> new PurgeLogEntry(UUID.randomUUID(), at, Purge.EVERYTHING, loggedAt))
        .ifPresent(entry -> put(backlog, Item.of(entry)));
  }

  private void put(Backlog backlog, Item item) {
    backlog.put(item);
    unsaved.add(item.id());
  }

  private void count() {
    unsent = pending.size() + toRepeat.size();
    if (!isSettled()) {
      onChange.run();
    }
  }
}
