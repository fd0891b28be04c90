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
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One site's connection to Redis: a server, a Sentinel group or a cluster. No call waits for Redis,
 * and futures complete on the link's one I/O thread, so callbacks must be quick.
 */
public final class RedisLink implements AutoCloseable {
  private final String site;
  private final CircuitBreaker breaker;

  private RedisLink(String site, CircuitBreaker breaker) {
    this.site = site;
    this.breaker = breaker;
  }

  /**
   * Starts to connect in the background. Commands fail until it has; {@link #ping} waits for that.
   *
   * @param caFile PEM certificates to trust in place of the system's
   * @throws IllegalArgumentException for a bad URL, site or file, but never because Redis is down
   */
  public static RedisLink open(String url, String site, @Nullable Path caFile) {
    if (!site.matches("[A-Za-z0-9_.-]+(:@[a-z0-9_.-]+)?")) {
      throw new IllegalArgumentException("a site's name may hold only A-Z a-z 0-9 _ . -");
    }
    if (caFile != null) {
      checkCertificates(caFile);
    }
    var breaker = new CircuitBreaker(RedisAddress.parse(url), caFile);
    breaker.start();
    return new RedisLink(site, breaker);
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
    breaker.afterEachPing(new EpochWatcher(this, listener)::poll);
  }

  /** The URL without its credentials. */
  public String describe() {
    return breaker.address().shown();
  }

  public KeyValueStore values() {
    return new RedisKeyValueStore(this);
  }

  /** Each call opens one more connection, for the journal's reader to wait on. */
  public Journal journal(String name, int maxEntries, Duration maxAge) {
    return new RedisJournal(this, breaker, name, maxEntries, maxAge);
  }

  public BlobCache pages(long budgetBytes) {
    return new RedisBlobCache(this, RedisBlobCache.Kind.PAGES, budgetBytes);
  }

  /** Rendered fragments have a budget separate from that of pages. */
  public BlobCache fragments(long budgetBytes) {
    return new RedisBlobCache(this, RedisBlobCache.Kind.FRAGMENTS, budgetBytes);
  }

  @Override
  public void close() {
    breaker.close();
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
    return breaker.run(0, CircuitBreaker.TIMEOUT, command);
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
