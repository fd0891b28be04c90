package inlay.proxy.store;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.HitCounter;
import inlay.blocks.page.Template;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.ConditionalRequests;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Variant;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored page. What it is never changes; how it is being used does, in headers that event loops
 * race on harmlessly.
 */
public final class Page {
  private static final int HOT_HITS = 10;
  private static final long HOT_FOR_MILLIS = Duration.ofMinutes(5).toMillis();
  private static final long MAX_BACK_OFF_MILLIS = 30_000;

  /**
   * What the origin sent.
   *
   * @param headers as the origin gave them, less the tags, and less the coding if that was undone
   */
  public record Copy(
      int status,
      Headers headers,
      Variant variant,
      Template template,
      Freshness freshness,
      List<String> tags) {}

  /**
   * When and how a page was got.
   *
   * @param mark the purge clock at the start of the fetch
   * @param startedAt that start, on {@link System#nanoTime}'s scale
   * @param configHash names the settings that the page was judged and scanned under
   */
  public record Provenance(long mark, long startedAt, String configHash) {}

  private final CacheKey key;
  private final Copy copy;
  private final Provenance provenance;
  private final PurgeStamp stamp;
  private final Headers headers;
  private final Headers notModifiedHeaders;
  private final @Nullable String originEtag;
  private final int weight;
  private final HitCounter heat = new HitCounter();
  private int hits;
  private volatile long lastHitAt;
  private volatile long backOff;
  private volatile long retryAt;

  public Page(CacheKey key, Copy copy, Provenance provenance) {
    this.key = key;
    this.copy = copy;
    this.provenance = provenance;
    this.stamp = new PurgeStamp(subject(key, copy.tags()), provenance.mark());
    this.headers = ResponseHeaders.stored(copy.headers(), key, copy.freshness(), copy.template());
    this.notModifiedHeaders = ResponseHeaders.notModified(headers);
    String etag =
        (copy.freshness().byOrigin() || MediaType.of(copy.headers()).isAsset())
                && !copy.template().isLive()
            ? copy.headers().get("ETag")
            : null;
    this.originEtag =
        etag != null && copy.template().isDeflated() ? ConditionalRequests.weak(etag) : etag;
    this.weight = weigh(key, copy);
  }

  public static PurgeSubject subject(CacheKey key, List<String> tags) {
    return new PurgeSubject(key.url().hostWithoutPort(), key.purgeTarget(), tags);
  }

  public CacheKey key() {
    return key;
  }

  public Copy copy() {
    return copy;
  }

  public Provenance provenance() {
    return provenance;
  }

  public Freshness freshness() {
    return copy.freshness();
  }

  /** As readers get them. */
  public Headers headers() {
    return headers;
  }

  public Headers notModifiedHeaders() {
    return notModifiedHeaders;
  }

  public HitCounter heat() {
    return heat;
  }

  /** A page from other settings counts as softly purged, so a reload empties nothing. */
  public Verdict verdict(Purges purges, String configHash) {
    Verdict verdict = stamp.verdict(purges);
    return verdict == Verdict.VALID && !provenance.configHash().equals(configHash)
        ? Verdict.SOFT
        : verdict;
  }

  /** Weak where several codings share it. */
  public String etag(Assembly assembly) {
    if (originEtag != null) {
      return originEtag;
    }
    return (assembly.isDeflated() ? "W/\"" : "\"")
        + HexFormat.of().toHexDigits(assembly.version())
        + '"';
  }

  /** Writes seldom, since every core reads this object. */
  public void hit(long now) {
    if (hits < HOT_HITS) {
      hits++;
    }
    if (now - lastHitAt >= 1_000) {
      lastHitAt = now;
    }
  }

  public boolean isHot(long now) {
    return hits >= HOT_HITS && now - lastHitAt < HOT_FOR_MILLIS;
  }

  /** Notes that a fetch could not replace this page, and puts off the next for longer each time. */
  public synchronized void fetchFailed(long now) {
    backOff = Math.min(Math.max(1_000, 2 * backOff), MAX_BACK_OFF_MILLIS);
    retryAt = now + backOff;
  }

  public boolean isBackingOff(long now) {
    return now < retryAt;
  }

  long lastUsedAt() {
    return Math.max(lastHitAt, copy.freshness().fetchedAt());
  }

  /** Bytes of heap. */
  public int weight() {
    return weight;
  }

  private static int weigh(CacheKey key, Copy copy) {
    int keyLength =
        key.url().target().length()
            + key.url().host().length()
            + (key.headers().isEmpty() ? 0 : key.headers().weight());
    return 900
        + keyLength
        + copy.template().weight()
        + copy.headers().weight()
        + copy.variant().values().weight()
        + 40 * copy.tags().size();
  }
}
