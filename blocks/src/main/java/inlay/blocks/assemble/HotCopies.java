package inlay.blocks.assemble;

import static java.util.Objects.requireNonNull;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.encoder.Encoder;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import com.github.luben.zstd.Zstd;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Picks the coding of a response. Gzip is always at hand, by splicing. Brotli, zstd and plain bytes
 * cannot be spliced from what is stored, so a hot page gets a whole copy in them, once per set of
 * fragments; a very hot one gets whole gzip too, which is a tenth smaller than spliced. Copies are
 * made in the background within a share of one core. Until one is ready, the reader gets spliced
 * gzip, or plain bytes inflated on the way out.
 */
public final class HotCopies {
  static final int HOT = 8;
  static final int VERY_HOT = 1_000;

  /** Also keeps a zstd window below the 8 MB that RFC 9659 allows. */
  private static final int MAX_LENGTH = 4 << 20;

  /** The best levels take a hundred times longer, which only a lasting copy repays. */
  private static final long SETTLED_MILLIS = 30_000;

  private static final int MAX_LENGTH_FOR_BEST = 256 << 10;
  private static final int MAX_QUEUED = 64;

  /** Copies may take one part in this many of a core's time. */
  private static final int ONE_IN = 20;

  private static final long BURST_NANOS = Duration.ofMillis(500).toNanos() * ONE_IN;

  private record Key(HitCounter page, Coding coding) {}

  private record Copy(long version, Body body, long madeAt, boolean best) {}

  private final Cache<Key, Copy> copies;

  /** Copies that were evicted or replaced, by identity, for as long as anything refers to them. */
  private final Cache<Body, Boolean> dropped =
      Caffeine.newBuilder().executor(Runnable::run).weakKeys().build();

  private final Set<Key> queued = ConcurrentHashMap.newKeySet();
  private final Executor background;
  private final InstantSource clock;

  /** When the work done so far will have been earned, on {@link System#nanoTime}'s scale. */
  private final AtomicLong paidOffAt = new AtomicLong(System.nanoTime());

  public HotCopies(long budgetBytes, Executor background, InstantSource clock) {
    this.background = background;
    this.clock = clock;
    this.copies =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(budgetBytes)
            .weigher((Key key, Copy copy) -> (int) copy.body().length() + 250)
            .removalListener(
                (@Nullable Key key, @Nullable Copy copy, RemovalCause cause) ->
                    dropped.put(requireNonNull(copy).body(), true))
            .build();
  }

  /** The best body at hand for a reader who takes the {@code accepted} set of codings. */
  public Body choose(Assembly assembly, HitCounter heat, int accepted, long now) {
    if (!assembly.isDeflated()) {
      return assembly.plain();
    }
    Coding wanted = wanted(accepted);
    int hits = heat.hit(assembly.version());
    boolean gzip = wanted == Coding.GZIP;
    if ((hits >= (gzip ? VERY_HOT : HOT) || heat.wasCopied(wanted))
        && assembly.length() <= MAX_LENGTH) {
      var key = new Key(heat, wanted);
      Copy copy = copies.getIfPresent(key);
      if (copy != null && copy.version() == assembly.version()) {
        if (!copy.best() && hits >= VERY_HOT && now - copy.madeAt() >= SETTLED_MILLIS) {
          order(key, assembly, true);
        }
        return copy.body();
      }
      // When more pages are hot than there is room for, copying them over and over helps nobody.
      if (hits >= VERY_HOT || !heat.wasCopied(wanted)) {
        order(key, assembly, false);
      }
    }
    return Coding.GZIP.isIn(accepted) ? assembly.gzip() : assembly.plain();
  }

  /** Whether a body from {@link #choose} is a copy that is no longer kept. */
  public boolean hasDropped(Body body) {
    return dropped.getIfPresent(body) != null;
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

  private void order(Key key, Assembly assembly, boolean best) {
    if (isOverBudget() || queued.contains(key) || queued.size() >= MAX_QUEUED || !queued.add(key)) {
      return;
    }
    background.execute(
        () -> {
          try {
            if (!isOverBudget()) {
              make(key, assembly, best);
            }
          } finally {
            queued.remove(key);
          }
        });
  }

  private boolean isOverBudget() {
    return paidOffAt.get() - System.nanoTime() > BURST_NANOS;
  }

  private void make(Key key, Assembly assembly, boolean best) {
    if (key.coding() == Coding.BROTLI) {
      Brotli4jLoader.ensureAvailability();
    }
    long start = System.nanoTime();
    byte[] plain = assembly.plain().toBytes();
    byte[] coded =
        switch (key.coding()) {
          case BROTLI -> brotli(plain, best ? 11 : 6);
          case ZSTD -> Zstd.compress(plain, best ? 19 : 9);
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
    long cost = (System.nanoTime() - start) * ONE_IN;
    paidOffAt.updateAndGet(at -> (at - start > 0 ? at : start) + cost);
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
