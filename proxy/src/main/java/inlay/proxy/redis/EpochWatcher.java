package inlay.proxy.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lettuce.core.ScriptOutputType;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Notices that any master may have lost data. It keeps an empty journal on each, so the test that
 * starts a new epoch of the purge log serves for all other data too.
 */
final class EpochWatcher {
  private static final Script EPOCH = Script.load("journal-open.lua", "journal-epoch.lua");

  private final RedisLink link;
  private final CircuitBreaker breaker;
  private final Set<Consumer<String>> listeners = new HashSet<>();
  private CompletableFuture<?> polling = completedFuture(true);
  private String epoch = "";
  private boolean started;

  EpochWatcher(RedisLink link, CircuitBreaker breaker) {
    this.link = link;
    this.breaker = breaker;
  }

  synchronized void add(Consumer<String> listener) {
    listeners.add(listener);
    if (!started) {
      started = true;
      breaker.afterEachPing(this::poll);
    } else if (!epoch.isEmpty()) {
      listener.accept(epoch);
    }
  }

  synchronized void remove(Consumer<String> listener) {
    listeners.remove(listener);
  }

  /** Called from one thread. It does not block, and a failure is left to the next call. */
  private void poll(RedisConnection connection) {
    if (polling.isDone()) {
      polling =
          connection.onePerMaster(number -> link.key(group(number), "")).stream()
              .map(this::epochOf)
              .reduce(completedFuture(""), (all, next) -> all.thenCombine(next, String::concat))
              .thenAccept(this::report);
    }
  }

  private CompletableFuture<String> epochOf(int number) {
    return link.<byte[]>eval(
            EPOCH,
            ScriptOutputType.VALUE,
            RedisJournal.keys(link, group(number)),
            UUID.randomUUID())
        .thenApply(name -> new String(name, UTF_8));
  }

  private synchronized void report(String present) {
    if (!present.equals(epoch)) {
      listeners.forEach(listener -> listener.accept(present));
      epoch = present;
    }
  }

  private static String group(int number) {
    return "epoch:" + number;
  }
}
