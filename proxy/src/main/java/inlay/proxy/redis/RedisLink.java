package inlay.proxy.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.store.BlobCache;
import inlay.blocks.store.Journal;
import inlay.blocks.store.KeyValueStore;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One site's connection to Redis: a server, a Sentinel group or a cluster. No call waits for Redis,
 * and futures complete on the link's one I/O thread, so callbacks must be quick.
 */
public final class RedisLink implements AutoCloseable {
  private static final int MOST_IN_FLIGHT = 10_000;

  private final String site;
  private final CircuitBreaker breaker;
  private final Semaphore inFlight = new Semaphore(MOST_IN_FLIGHT);
  private final List<Consumer<String>> epochListeners = new CopyOnWriteArrayList<>();
  private final boolean ownsConnections;
  private final EpochWatcher epochs;
  private final SharedSignal signal;

  private RedisLink(String site, CircuitBreaker breaker, @Nullable RedisLink owner) {
    this.site = site;
    this.breaker = breaker;
    ownsConnections = owner == null;
    epochs = owner == null ? new EpochWatcher(this, breaker) : owner.epochs;
    signal = owner == null ? new SharedSignal(this) : owner.signal;
  }

  /**
   * Starts to connect in the background. Commands fail until it has; {@link #ping} waits for that.
   *
   * @param caFile PEM certificates to trust in place of the system's
   * @throws IllegalArgumentException for a bad URL, site or file, but never because Redis is down
   */
  public static RedisLink open(String url, String site, @Nullable Path caFile) {
    if (!site.matches("[A-Za-z0-9_.-]+")) {
      throw new IllegalArgumentException("a site's name may hold only A-Z a-z 0-9 _ . -");
    }
    if (caFile != null) {
      checkCertificates(caFile);
    }
    var breaker = new CircuitBreaker(RedisAddress.parse(url), caFile);
    breaker.start();
    return new RedisLink(site, breaker, null);
  }

  /**
   * A link for another site of the node, over this one's connections. Its keys lie within this
   * one's prefix, so two installations on one Redis may each have a site of that name. No name of
   * this link's own starts with @.
   */
  public RedisLink forSite(String name) {
    return new RedisLink(site + ":@" + name, breaker, this);
  }

  /** Throws IllegalArgumentException if the URL is bad; the message holds no password. */
  public static void validate(String url) {
    RedisAddress.parse(url);
  }

  public boolean isUp() {
    return breaker.isUp();
  }

  /** Waits for the first attempt to connect, then gives PONG or fails with the reason. */
  public CompletableFuture<String> ping() {
    return breaker.firstAttempt().thenCompose(ended -> run(RedisClusterAsyncCommands::ping));
  }

  /**
   * Adds a listener, which must be quick, for the name of Redis's present epoch. It is told the
   * first, and then each change within half a second. The name is the same on all nodes, and
   * changes when any master has been flushed, restarted or replaced.
   */
  public void onEpoch(Consumer<String> listener) {
    epochListeners.add(listener);
    epochs.add(listener);
  }

  /** The URL without its credentials. */
  public String describe() {
    return breaker.address().shown();
  }

  public KeyValueStore values() {
    return new RedisKeyValueStore(this);
  }

  /** Each call opens one more connection for the reader to wait on, unless the link shares them. */
  public Journal journal(String name, int maxEntries, Duration maxAge) {
    var journal = new RedisJournal(this, breaker, name, maxEntries, maxAge);
    return ownsConnections ? journal : signal.around(journal, key(name));
  }

  public BlobCache pages(long budgetBytes) {
    return pages(() -> budgetBytes);
  }

  /** The budget is asked for at each write. */
  public BlobCache pages(LongSupplier budgetBytes) {
    return new RedisBlobCache(this, RedisBlobCache.Kind.PAGES, budgetBytes);
  }

  /** Rendered fragments have a budget separate from that of pages. */
  public BlobCache fragments(long budgetBytes) {
    return new RedisBlobCache(this, RedisBlobCache.Kind.FRAGMENTS, () -> budgetBytes);
  }

  @Override
  public void close() {
    epochListeners.forEach(epochs::remove);
    if (ownsConnections) {
      signal.close();
      breaker.close();
    }
  }

  /** This site's key for any name. Braces are escaped, so a name cannot choose a cluster slot. */
  String key(String name) {
    return site + ":" + escape(name);
  }

  /** A key in the same cluster slot as the others of its group, so one script may use them all. */
  String key(String group, String name) {
    return site + ":{" + key(group) + "}:" + name;
  }

  /** Runs a command under the breaker and the timeout. Its keys must come from {@code key}. */
  <T> CompletableFuture<T> run(
      Function<RedisClusterAsyncCommands<String, byte[]>, ? extends CompletionStage<T>> command) {
    if (!inFlight.tryAcquire()) {
      return CompletableFuture.failedFuture(
          breaker.unavailable(MOST_IN_FLIGHT + " commands are waiting"));
    }
    return breaker
        .run(0, CircuitBreaker.TIMEOUT, command)
        .whenComplete((value, failure) -> inFlight.release());
  }

  /**
   * Runs a script. The source goes with every call: asking by digest and again after a miss would
   * let later commands overtake it.
   *
   * @param arguments byte arrays go as they are, and anything else as its text
   */
  <T> CompletableFuture<T> eval(
      Script script, ScriptOutputType output, List<String> keys, Object... arguments) {
    byte[][] values =
        Arrays.stream(arguments)
            .map(each -> each instanceof byte[] bytes ? bytes : each.toString().getBytes(UTF_8))
            .toArray(byte[][]::new);
    return run(
        redis -> redis.<T>eval(script.source(), output, keys.toArray(String[]::new), values));
  }

  /** Redis refuses a lifetime of zero. */
  static long millis(Duration ttl) {
    return Math.max(1, ttl.toMillis());
  }

  private static String escape(String name) {
    return name.replace("%", "%25").replace("{", "%7b").replace("}", "%7d");
  }

  private static void checkCertificates(Path caFile) {
    try (InputStream in = Files.newInputStream(caFile)) {
      if (CertificateFactory.getInstance("X.509").generateCertificates(in).isEmpty()) {
        throw new CertificateException("empty");
      }
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read the Redis CA file " + caFile, e);
    } catch (CertificateException e) {
      throw new IllegalArgumentException(caFile + " holds no PEM certificate", e);
    }
  }
}
