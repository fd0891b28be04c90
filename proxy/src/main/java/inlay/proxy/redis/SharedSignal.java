package inlay.proxy.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.store.Journal;
import inlay.blocks.store.JournalFollower;
import inlay.blocks.store.Position;
import inlay.blocks.store.SiteLog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Lets the readers of all further sites' journals wait on one connection. After each append, the
 * journal's name goes into one more journal, which every node follows. That only wakes a reader,
 * who then reads its own. Whenever a name may have been missed, all readers are woken.
 */
final class SharedSignal implements JournalFollower.Listener {
  private static final int MAX_NAMES = 10_000;
  private static final long WAIT_WHILE_BEHIND_MILLIS = 500;

  private final RedisLink link;
  private final Map<String, CompletableFuture<Boolean>> waiting = new ConcurrentHashMap<>();

  /** Journals with an entry that Redis may have taken, but that other nodes were not told of. */
  private final Set<String> unannounced = ConcurrentHashMap.newKeySet();

  private @Nullable Journal names;
  private @Nullable JournalFollower follower;
  private volatile boolean caughtUp;

  SharedSignal(RedisLink link) {
    this.link = link;
  }

  /** The same journal, but its one waiting reader waits here. */
  Journal around(Journal journal, String name) {
    names();
    return new Journal() {
      @Override
      public CompletableFuture<Position> append(byte[] entry) {
        CompletableFuture<Position> appended = journal.append(entry);
        return appended
            .handle((position, failure) -> announce(name))
            .thenCompose(announced -> announced)
            .thenCompose(announced -> appended);
      }

      @Override
      public CompletableFuture<Batch> read(Position after, Duration maxWait) {
        if (maxWait.isZero()) {
          // Any number of callers may read like this, and must not take the waiting reader's place.
          return journal.read(after, maxWait);
        }
        // Registered before the read, so that no append can fall between reading and waiting.
        var woken = new CompletableFuture<Boolean>();
        waiting.put(name, woken);
        long millis =
            caughtUp ? maxWait.toMillis() : Math.min(maxWait.toMillis(), WAIT_WHILE_BEHIND_MILLIS);
        return journal
            .read(after, Duration.ZERO)
            .thenCompose(
                batch ->
                    batch.isNewsTo(after)
                        ? completedFuture(batch)
                        : woken
                            .completeOnTimeout(false, millis, MILLISECONDS)
                            .thenCompose(
                                signalled ->
                                    signalled
                                        ? journal.read(after, Duration.ZERO)
                                        : completedFuture(batch)));
      }
    };
  }

  /** Starts following at the first call, so that a node with one site has no such journal. */
  private synchronized Journal names() {
    if (names == null) {
      names = link.journal("sites", MAX_NAMES, Duration.ofMinutes(1));
      Journal shared = names;
      follower =
          SiteLog.building(SiteLog.NO_NAME, () -> new JournalFollower("sites", shared, this));
      follower.start();
    }
    return names;
  }

  private CompletableFuture<?> announce(String name) {
    wake(name);
    return names()
        .append(name.getBytes(UTF_8))
        .handle((position, failure) -> failure != null && unannounced.add(name));
  }

  private void wake(String name) {
    CompletableFuture<Boolean> reader = waiting.remove(name);
    if (reader != null) {
      reader.complete(true);
    }
  }

  @Override
  public void entry(Position position, byte[] name) {
    wake(new String(name, UTF_8));
  }

  @Override
  public void restarted(Position position) {
    wakeAll();
  }

  @Override
  public void caughtUp() {
    caughtUp = true;
    List.copyOf(unannounced).stream().filter(unannounced::remove).forEach(this::announce);
  }

  @Override
  public void lost() {
    caughtUp = false;
    wakeAll();
  }

  private void wakeAll() {
    List.copyOf(waiting.keySet()).forEach(this::wake);
  }

  void close() {
    JournalFollower started;
    synchronized (this) {
      started = follower;
    }
    // Outside the lock, which the follower's thread takes to announce.
    if (started != null) {
      started.close();
    }
  }
}
