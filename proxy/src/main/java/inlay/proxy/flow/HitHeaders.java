package inlay.proxy.flow;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Coding;
import inlay.blocks.assemble.HitCounter;
import inlay.blocks.page.SiteDictionary;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.dictionary.DictionaryEndpoint;
import inlay.proxy.http.CacheStatus;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.ResponseHeaders;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The headers that a response from a stored page adds to the page's own: Age, ETag, Cache-Status,
 * Content-Encoding, and the Link to a dictionary. They hold for up to a second, so a busy page's
 * are written and encoded once in that time. Each thread keeps its last few.
 */
final class HitHeaders {
  private static final int KEPT = 1 << 10;

  private static final ThreadLocal<@Nullable HitHeaders[]> RECENT =
      ThreadLocal.withInitial(() -> new HitHeaders[KEPT]);

  /**
   * Everything that the headers depend on. The hit counter identifies the entry without keeping it
   * in memory.
   */
  private record Basis(HitCounter page, long version, long age, long ttl, CacheStatus status) {}

  /** The headers last made with a Link to a dictionary. */
  private record Offer(Coding coding, SiteDictionary dictionary, Headers headers) {}

  private final Basis basis;
  private final String etag;
  private final Headers uncoded;
  private final Map<Coding, Headers> coded = new EnumMap<>(Coding.class);
  private @Nullable Offer offer;

  private HitHeaders(Basis basis, String etag) {
    this.basis = basis;
    this.etag = etag;
    this.uncoded =
        Headers.of(
            "Age",
            Long.toString(basis.age()),
            "ETag",
            etag,
            CacheStatus.HEADER,
            basis.status().header(basis.ttl()));
  }

  static HitHeaders of(PageSource.Cached found, Assembly assembly, long now, long ttl) {
    CacheEntry page = found.entry();

    var basis =
        new Basis(
            page.hitCounter(),
            assembly.version(),
            page.freshness().ageSeconds(now),
            ttl,
            found.status());
    @Nullable HitHeaders[] recent = RECENT.get();
    int place = (int) assembly.version() & (KEPT - 1);
    HitHeaders own = recent[place];
    if (own == null || !own.basis.equals(basis)) {
      own = new HitHeaders(basis, page.etag(assembly));
      recent[place] = own;
    }
    return own;
  }

  String etag() {
    return etag;
  }

  Headers in(Coding coding) {
    return coded.computeIfAbsent(coding, first -> ResponseHeaders.coded(uncoded, first));
  }

  /** Not for a 304, whose Link would replace the page's own in the browser's cache. */
  Headers in(Coding coding, @Nullable SiteDictionary offered) {
    if (offered == null) {
      return in(coding);
    }
    if (offer == null || offer.coding() != coding || !offer.dictionary().equals(offered)) {
      offer = new Offer(coding, offered, in(coding).plus("Link", DictionaryEndpoint.link(offered)));
    }
    return offer.headers();
  }
}
