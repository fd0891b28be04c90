package inlay.proxy.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Digest;
import inlay.blocks.store.BlobCache;
import io.lettuce.core.RedisException;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.LongSupplier;

/**
 * Pages or fragments as Redis strings, spread by the digest of their keys over sections that each
 * have a cluster slot, an equal share of the budget, and an index of what to evict next.
 *
 * <p>A value that has been read, or written a second time, outranks for an hour those that were
 * written once and never asked for, so a crawl of junk URLs pushes out only other junk.
 */
final class RedisBlobCache implements BlobCache {
  private static final Script PUT = Script.load("blobs-open.lua", "blobs-put.lua");
  private static final Script TOUCH = Script.load("blobs-open.lua", "blobs-touch.lua");
  private static final Script DELETE = Script.load("blobs-open.lua", "blobs-delete.lua");
  private static final int SECTIONS = 16;
  private static final int MOST_BYTES_IN_FLIGHT = 16 << 20;

  /**
   * A page's Redis key holds a digest, since a URL may be long. A fragment's holds its readable
   * key.
   */
  enum Kind {
    PAGES,
    FRAGMENTS
  }

  private final RedisLink link;
  private final Kind kind;
  private final LongSupplier budget;
  private final Semaphore unsent = new Semaphore(MOST_BYTES_IN_FLIGHT);

  RedisBlobCache(RedisLink link, Kind kind, LongSupplier budget) {
    this.link = link;
    this.kind = kind;
    this.budget = budget;
  }

  @Override
  public CompletableFuture<Optional<byte[]>> get(String key) {
    List<String> keys = keys(key);
    return link.run(redis -> redis.get(keys.get(0)))
        .thenApply(
            page -> {
              if (page != null) {
                link.eval(TOUCH, ScriptOutputType.INTEGER, keys, System.currentTimeMillis());
              }
              return Optional.ofNullable(page);
            });
  }

  @Override
  public CompletableFuture<Void> put(String key, byte[] value, Duration ttl) {
    if (!unsent.tryAcquire(value.length)) {
      return CompletableFuture.failedFuture(
          new RedisException("too many bytes are on their way to Redis"));
    }
    return link.eval(
            PUT,
            ScriptOutputType.INTEGER,
            keys(key),
            System.currentTimeMillis(),
            value,
            RedisLink.millis(ttl),
            budget.getAsLong() / SECTIONS)
        .whenComplete((stored, failure) -> unsent.release(value.length))
        .thenAccept(stored -> {});
  }

  @Override
  public CompletableFuture<Void> delete(String key) {
    return link.eval(DELETE, ScriptOutputType.INTEGER, keys(key), System.currentTimeMillis())
        .thenAccept(done -> {});
  }

  private List<String> keys(String key) {
    byte[] digest = Digest.of(key.getBytes(UTF_8));
    boolean page = kind == Kind.PAGES;
    String section = (page ? "pages:" : "fragments:") + Math.floorMod(digest[0], SECTIONS);
    return List.of(
        link.key(
            section, page ? Base64.getUrlEncoder().withoutPadding().encodeToString(digest) : key),
        link.key(section, "ranks"),
        link.key(section, "sizes"));
  }
}
