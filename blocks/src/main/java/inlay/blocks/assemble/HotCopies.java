package inlay.blocks.assemble;

import static java.util.Objects.requireNonNull;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.encoder.Encoder;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import com.github.luben.zstd.Zstd;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.store.FairShares;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Picks the content coding of a response. Gzip and {@code dcz} are always available, by splicing.
 * Brotli, zstd and plain bytes cannot be spliced from what is stored, so a hot page gets a whole
 * copy in those codings, once per set of fragments. It gets whole {@code dcz} too, and a very hot
 * page whole gzip, which are smaller than spliced. Copies are made in the background, with a
 * limited share of one core. Until a copy is ready, the client gets a spliced body, or plain bytes
 * that are inflated as they are sent.
 */
public final class HotCopies {
  static final int HOT = 8;
  static final int VERY_HOT = 1_000;

  /** Also keeps a zstd window below the 8 MB that RFC 9659 allows. */
  private static final int MAX_LENGTH = 4 << 20;

  /**
   * The best levels take a hundred times longer, so only a copy that has lasted this long gets
   * them.
   */
  private static final long SETTLED_MILLIS = 30_000;

  private static final int MAX_LENGTH_FOR_BEST = 256 << 10;
  private static final int MAX_QUEUED = 64;

  /** Making copies may take one twentieth of a core. */
  private static final int CPU_SHARE_DIVISOR = 20;

  private static final long WHOLE_SHARE = 10_000;

  private static final long BURST_NANOS = Duration.ofMillis(500).toNanos() * CPU_SHARE_DIVISOR;

  private enum Effort {
    QUICK,
    BEST
  }

  private record CopyKey(HitCounter page, Coding coding, @Nullable SiteDictionary dictionary) {}

  private record Copy(long version, Body body, long madeAt, boolean best) {}

  private final Cache<CopyKey, Copy> copies;

  /** Copies that were evicted or replaced, by identity, for as long as anything refers to them. */
  private final Cache<Body, Boolean> dropped =
      Caffeine.newBuilder().executor(Runnable::run).weakKeys().build();

  private final Set<CopyKey> queued = ConcurrentHashMap.newKeySet();
  private final Executor background;
  private final InstantSource clock;

  /** The {@link System#nanoTime} until which the work done so far uses up the CPU share. */
  private final AtomicLong budgetUsedUntil = new AtomicLong(System.nanoTime());

  /** How much of the node's CPU share is this site's, out of {@link #WHOLE_SHARE}. */
  private volatile long ownShare = WHOLE_SHARE;

  public HotCopies(long budgetBytes, Executor background, InstantSource clock) {
    this.background = background;
    this.clock = clock;
    this.copies =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(budgetBytes)
            .weigher((CopyKey key, Copy copy) -> (int) copy.body().length() + 250)
            .removalListener(
                (@Nullable CopyKey key, @Nullable Copy copy, RemovalCause cause) ->
                    dropped.put(requireNonNull(copy).body(), true))
            .build();
  }

  /** The best available body for the {@code accepted} set of codings. */
  public Body choose(Assembly assembly, HitCounter counter, int accepted, long now) {
    if (!assembly.isCompressed()) {
      return assembly.plain();
    }
    Body copy = copy(assembly, new CopyKey(counter, wanted(accepted), null), now);
    return copy == null ? assembly.gzipOrPlain(accepted) : copy;
  }

  /** The best available body for a client that has the dictionary. */
  public Body choose(Assembly assembly, HitCounter counter, SiteDictionary dictionary, long now) {
    Body copy = copy(assembly, new CopyKey(counter, Coding.DCZ, dictionary), now);
    return copy == null ? assembly.dcz(dictionary) : copy;
  }

  /** Counts a hit, and starts a copy if one is due. */
  private @Nullable Body copy(Assembly assembly, CopyKey key, long now) {
    HitCounter counter = key.page();
    Coding wanted = key.coding();
    int hits = counter.hit(assembly.version());
    if ((hits >= (wanted == Coding.GZIP ? VERY_HOT : HOT) || counter.wasCopied(wanted))
        && assembly.length() <= MAX_LENGTH) {
      Copy copy = copies.getIfPresent(key);
      if (copy != null && copy.version() == assembly.version()) {
        if (!copy.best() && hits >= VERY_HOT && now - copy.madeAt() >= SETTLED_MILLIS) {
          schedule(key, assembly, Effort.BEST);
        }
        return copy.body();
      }
      // An evicted copy is made again only if the page is very hot, to avoid thrashing.
      if (hits >= VERY_HOT || !counter.wasCopied(wanted)) {
        schedule(key, assembly, Effort.QUICK);
      }
    }
    return null;
  }

  /** Whether a body from {@link #choose} is a copy that is no longer kept. */
  public boolean hasDropped(Body body) {
    return dropped.getIfPresent(body) != null;
  }

  public void share(FairShares.Member shares) {
    shares.share("hot copies", List.of(copies));
    shares.share(
        "time for hot copies",
        WHOLE_SHARE,
        () -> budgetUsedUntil.get() - System.nanoTime() > 0 ? WHOLE_SHARE : 0,
        limit -> ownShare = limit);
  }

  public long bytes() {
    return copies.policy().eviction().orElseThrow().weightedSize().orElse(0);
  }

  private static Coding wanted(int accepted) {
    if (Coding.BROTLI.isIn(accepted)) {
      return Coding.BROTLI;
    }
    if (Coding.ZSTD.isIn(accepted)) {
      return Coding.ZSTD;
    }
    return Coding.GZIP.isIn(accepted) ? Coding.GZIP : Coding.IDENTITY;
  }

  private void schedule(CopyKey key, Assembly assembly, Effort effort) {
    if (isOverBudget() || queued.contains(key) || queued.size() >= MAX_QUEUED || !queued.add(key)) {
      return;
    }
    background.execute(
        () -> {
          try {
            if (!isOverBudget()) {
              make(key, assembly, effort);
            }
          } finally {
            queued.remove(key);
          }
        });
  }

  private boolean isOverBudget() {
    return budgetUsedUntil.get() - System.nanoTime() > BURST_NANOS;
  }

  private void make(CopyKey key, Assembly assembly, Effort effort) {
    if (key.coding() == Coding.BROTLI) {
      Brotli4jLoader.ensureAvailability();
    }
    long start = System.nanoTime();
    boolean best = effort == Effort.BEST;
    int zstdLevel = best ? 19 : 9;
    byte[] plain = assembly.toBytes();
    byte[] coded =
        switch (key.coding()) {
          case BROTLI -> brotli(plain, best ? 11 : 6);
          case ZSTD -> Zstd.compress(plain, zstdLevel);
          case DCZ -> dcz(plain, requireNonNull(key.dictionary()), zstdLevel);
          case GZIP -> gzip(plain);
          case IDENTITY -> plain;
        };
    boolean last =
        best
            || key.coding() == Coding.IDENTITY
            || key.coding() == Coding.GZIP
            || plain.length > MAX_LENGTH_FOR_BEST;
    copies.put(
        key, new Copy(assembly.version(), Body.of(key.coding(), coded), clock.millis(), last));
    key.page().copied(assembly.version(), key.coding());
    long cost = (System.nanoTime() - start) * CPU_SHARE_DIVISOR * WHOLE_SHARE / ownShare;
    budgetUsedUntil.updateAndGet(at -> (at - start > 0 ? at : start) + cost);
  }

  private static byte[] dcz(byte[] plain, SiteDictionary dictionary, int level) {
    byte[] frame = dictionary.compress(plain, level);
    return Body.of(Coding.DCZ, List.of(dictionary.dczHeader(), frame)).toBytes();
  }

  private static byte[] gzip(byte[] plain) {
    var coded = new ByteArrayOutputStream(plain.length / 4);
    try (var gzip = new GZIPOutputStream(coded, 16 << 10)) {
      gzip.write(plain);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return coded.toByteArray();
  }

  private static byte[] brotli(byte[] plain, int quality) {
    try {
      return Encoder.compress(plain, new Encoder.Parameters().setQuality(quality));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
