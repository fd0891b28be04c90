package inlay.proxy.cache;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.HitCounter;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.ConditionalRequests;
import inlay.proxy.policy.DictionaryHeaders;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.ResponseHeaders;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored page in memory. Its content never changes, but it can gain compressed forms. Event loops
 * race on its usage counts without locks: a lost write only delays the moment at which it counts as
 * hot.
 */
public final class CacheEntry {
  private static final long NEVER = Long.MAX_VALUE;
  private static final int HOT_HITS = 10;
  private static final long HOT_FOR_MILLIS = Duration.ofMinutes(5).toMillis();
  private static final long MAX_BACK_OFF_MILLIS = 30_000;

  private final CacheKey key;
  private final boolean forAnyDevice;
  private final StoredResponse response;
  private final long regionsExpireAt;
  private final long purgeMark;
  private final long startedAt;
  private final String configHash;
  private final PurgeStamp stamp;
  private final Headers headers;
  private final Headers notModifiedHeaders;
  private final @Nullable String originEtag;
  private final boolean compressedHtml;
  private final boolean mayOfferDictionary;
  private final HitCounter hitCounter = new HitCounter();
  private int hits;
  private volatile int weight;
  private volatile @Nullable Headers dczHeaders;
  private volatile long lastHitAt;
  private volatile long backOff;
  private volatile long retryAt;
  private volatile long invalidatedAt = NEVER;

  /** {@code fetchedAs}, {@code purgeMark} and {@code startedAt} are those of its {@link Ticket}. */
  CacheEntry(
      CacheKey fetchedAs,
      StoredResponse response,
      long purgeMark,
      long startedAt,
      String configHash) {
    this.forAnyDevice =
        fetchedAs.device().takesCommonPage() && ResponseHeaders.isForAnyDevice(response.headers());
    this.key = forAnyDevice ? fetchedAs.forAnyDevice() : fetchedAs;
    this.regionsExpireAt = response.regions().expiresAt();
    this.response = response;
    this.purgeMark = purgeMark;
    this.startedAt = startedAt;
    this.configHash = configHash;
    this.stamp = new PurgeStamp(subject(key, response.tags()), purgeMark);
    this.headers =
        ResponseHeaders.stored(response.headers(), key, response.freshness(), response.template());
    this.notModifiedHeaders = ResponseHeaders.notModified(headers);
    String etag =
        (response.freshness().byOrigin() || MediaType.of(response.headers()).isAsset())
                && !response.template().isLive()
            ? response.headers().get("ETag")
            : null;
    this.originEtag =
        etag != null && response.template().isCompressed() ? ConditionalRequests.weak(etag) : etag;
    this.compressedHtml =
        response.template().isCompressed() && MediaType.of(response.headers()).isHtml();
    this.mayOfferDictionary =
        compressedHtml && response.status() == 200 && DictionaryHeaders.allowDownload(headers);
    this.weight = weigh();
  }

  /** What purges match in a page of this key that has these tags. */
  public static PurgeSubject subject(CacheKey key, List<String> tags) {
    return new PurgeSubject(key.url().hostWithoutPort(), key.purgeTarget(), tags);
  }

  /** This page with other regions, which are right as of {@code mark}. */
  CacheEntry with(StoredResponse changed, long mark) {
    return new CacheEntry(key, changed, mark, startedAt, configHash);
  }

  public CacheKey key() {
    return key;
  }

  /** Whether it is the page for a key of the same URL, before any header that Vary names. */
  boolean isFor(CacheKey wanted) {
    return forAnyDevice
        ? wanted.device().takesCommonPage() && key.headers().equals(wanted.headers())
        : key.sameVariant(wanted);
  }

  /** Judges the part of the page that has these tags. */
  Verdict verdictOn(List<String> tags, Purges purges) {
    return purges.since(purgeMark, subject(key, tags));
  }

  boolean hasRegions() {
    return !response.regions().list().isEmpty();
  }

  long regionsExpireAt() {
    return regionsExpireAt;
  }

  public StoredResponse response() {
    return response;
  }

  long purgeMark() {
    return purgeMark;
  }

  long startedAt() {
    return startedAt;
  }

  String configHash() {
    return configHash;
  }

  PurgeStamp stamp() {
    return stamp;
  }

  public Freshness freshness() {
    return response.freshness();
  }

  /** The headers as readers get them. */
  public Headers headers() {
    return headers;
  }

  /** The headers as readers of a {@code dcz} body get them. */
  public Headers dczHeaders() {
    Headers known = dczHeaders;
    if (known == null) {
      known = DictionaryHeaders.forDcz(headers);
      dczHeaders = known;
    }
    return known;
  }

  /** Only such a page is compressed with the site's dictionary. */
  public boolean isCompressedHtml() {
    return compressedHtml;
  }

  public boolean mayOfferDictionary() {
    return mayOfferDictionary;
  }

  public Headers notModifiedHeaders() {
    return notModifiedHeaders;
  }

  public HitCounter hitCounter() {
    return hitCounter;
  }

  /** The ETag is weak where several content codings share it. */
  public String etag(Assembly assembly) {
    if (originEtag != null) {
      return originEtag;
    }
    return (assembly.isCompressed() ? "W/\"" : "\"")
        + HexFormat.of().toHexDigits(assembly.version())
        + '"';
  }

  /**
   * Counts a hit. It seldom writes, since a write would evict this object from every core's cache.
   */
  void hit(long now) {
    if (hits < HOT_HITS) {
      hits++;
    }
    if (Math.abs(now - lastHitAt) >= 1_000) {
      lastHitAt = now;
    }
  }

  public boolean isHot(long now) {
    return hits >= HOT_HITS && now - lastHitAt < HOT_FOR_MILLIS;
  }

  /** Notes that a fetch could not replace this page, and puts off the next for longer each time. */
  synchronized void fetchFailed(long now) {
    backOff = Math.min(Math.max(1_000, 2 * backOff), MAX_BACK_OFF_MILLIS);
    retryAt = now + backOff;
  }

  /** A clock that is set back does not lengthen the delay. */
  boolean isBackingOff(long now) {
    return now < retryAt && retryAt - now <= 2 * MAX_BACK_OFF_MILLIS;
  }

  /** Notes that an unsafe request may have changed the page at the origin. */
  synchronized void invalidate(long at) {
    invalidatedAt = Math.min(invalidatedAt, at);
    retryAt = 0;
  }

  boolean isInvalidated() {
    return invalidatedAt != NEVER;
  }

  /** Whether it may be served in place of an error. Invalidation ends an origin's own lifetime. */
  boolean allowsStaleIfError(long now) {
    Freshness freshness = freshness();
    return freshness.allowsStaleIfError(now)
        && !(isInvalidated()
            && freshness.byOrigin()
            && Math.max(0, now - invalidatedAt) >= freshness.ifError());
  }

  long lastUsedAt() {
    return Math.max(lastHitAt, response.freshness().fetchedAt());
  }

  /** Bytes of heap. */
  public int weight() {
    return weight;
  }

  /** Counts the forms that the page has gained. Gives whether its weight has changed. */
  boolean reweigh() {
    int before = weight;
    weight = weigh();
    return weight != before;
  }

  private int weigh() {
    Headers forDcz = dczHeaders;
    int keyLength =
        key.url().target().length()
            + key.url().host().length()
            + (key.headers().isEmpty() ? 0 : key.headers().weight());
    return 900
        + keyLength
        + response.template().weight()
        + response.regions().weight()
        + response.headers().weight()
        + (forDcz == null ? 0 : forDcz.weight())
        + response.variant().values().weight()
        + 40 * response.tags().size();
  }
}
