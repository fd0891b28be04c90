package inlay.blocks.store.replica;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Journal;
import inlay.blocks.store.JournalFollower;
import inlay.blocks.store.Position;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Tells the other nodes which keys this one wrote, hears of theirs, and so knows which keys may
 * differ between Redis and {@code state.db}. A notice is lines: a node, a table, then keys.
 */
final class WriteNotices implements JournalFollower.Listener {
  /** Past this many waiting keys, comparing all of them takes their place. */
  private static final int MAX_DUE = 100_000;

  /**
   * Keys to compare.
   *
   * @param own whether this node wrote them, and may have failed to announce that
   */
  record Due(String table, boolean own) {}

  private final Optional<Journal> journal;
  private final String node = UUID.randomUUID().toString();
  private final Map<String, ReplicatedTable.Listener> listeners = new ConcurrentHashMap<>();
  private final AtomicLong losses = new AtomicLong();
  private volatile Runnable onWork = () -> {};
  private Map<Due, Set<String>> due = new HashMap<>();

  /** {@code journal} is absent on a node without Redis, which has nobody to tell. */
  WriteNotices(Optional<Journal> journal) {
    this.journal = journal;
  }

  void listen(String table, ReplicatedTable.Listener listener) {
    listeners.put(table, listener);
  }

  void tellListener(String table, List<String> keys) {
    Optional.ofNullable(listeners.get(table)).ifPresent(listener -> listener.changed(keys));
  }

  CompletableFuture<?> announce(String table, List<String> keys) {
    return keys.isEmpty()
        ? completedFuture(true)
        : journal
            .orElseThrow()
            .append((node + "\n" + table + "\n" + String.join("\n", keys)).getBytes(UTF_8));
  }

  void sendLater(String table, List<String> keys) {
    if (journal.isPresent()) {
      add(new Due(table, true), keys);
    }
  }

  /** How often it has become unknown which keys differ. */
  long losses() {
    return losses.get();
  }

  void anyKeyMayDiffer() {
    losses.incrementAndGet();
    onWork.run();
  }

  synchronized void add(Due kind, Collection<String> keys) {
    if (keys.isEmpty()) {
      return;
    }
    due.computeIfAbsent(kind, first -> new HashSet<>()).addAll(keys);
    if (due.values().stream().mapToInt(Set::size).sum() > MAX_DUE) {
      due.clear();
      anyKeyMayDiffer();
    }
    onWork.run();
  }

  synchronized Map<Due, Set<String>> takeDue() {
    Map<Due, Set<String>> taken = due;
    due = new HashMap<>();
    return taken;
  }

  /** Sets what is run whenever there may be something new to compare. It must be quick. */
  void onWork(Runnable task) {
    onWork = task;
  }

  @Override
  public void entry(Position position, byte[] entry) {
    List<String> lines = new String(entry, UTF_8).lines().toList();
    if (!lines.get(0).equals(node)) {
      List<String> keys = lines.subList(2, lines.size());
      add(new Due(lines.get(1), false), keys);
      tellListener(lines.get(1), keys);
    }
  }

  @Override
  public void restarted(Position position) {
    anyKeyMayDiffer();
    listeners.values().forEach(ReplicatedTable.Listener::missedChanges);
  }
}
