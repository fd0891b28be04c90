package inlay.proxy.cdn;

import inlay.blocks.page.Piece;
import inlay.blocks.page.Placeholder;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Device;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds the request headers by which a stored page differs between readers. Inlay's own Vary also
 * names those by which a page might differ, and many CDNs store nothing that varies.
 */
record Variations(CachePolicy policy, PageCache cache) {
  static final String USER_AGENT = "user-agent";
  static final String DEVICE_HINT = "sec-ch-ua-mobile";

  /**
   * Whether the page answers a keyed cookie, a member, or a script's request for part of a page.
   */
  static boolean isForFewReaders(CacheKey key) {
    return !key.headers()
        .without("Accept", "Origin")
        .keep(name -> name.equalsIgnoreCase("Cookie") || !key.keyedBy().contains(name))
        .isEmpty();
  }

  /**
   * In lower case.
   *
   * @param sameOnAllDevices whether {@link #twins} has found the page to be so
   */
  Set<String> of(CacheEntry page, boolean sameOnAllDevices) {
    CacheKey key = page.key();
    Headers fromOrigin = page.response().headers();
    boolean file = CachePolicy.isStatic(key.url().path());
    Set<String> names = new TreeSet<>(policy.variesBy(fromOrigin));
    for (String name : page.headers().tokens("Vary")) {
      if (key.headers().has(name) || name.equals("origin")) {
        names.add(name);
      }
    }
    key.keyedBy().forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
    if (file && !fromOrigin.tokens("Vary").contains("cookie")) {
      names.remove("cookie");
    }
    if (sameOnAllDevices) {
      names.removeAll(List.of(USER_AGENT, DEVICE_HINT));
    } else if (key.device() != Device.ANY) {
      names.addAll(List.of(USER_AGENT, DEVICE_HINT));
    }
    if (!file && policy.settings().searchEngines()) {
      names.add(USER_AGENT);
    }
    return names;
  }

  /**
   * The other devices' copies of a page, if phones and desktops both have a fresh one and all are
   * the same. Otherwise none.
   */
  List<CacheEntry> twins(CacheEntry page, long now) {
    if (page.key().device() == Device.ANY) {
      return List.of();
    }
    List<CacheEntry> twins = new ArrayList<>(1);
    Set<Device> devices = EnumSet.of(page.key().device());
    for (CacheEntry other : cache.variantsOf(page.key().url())) {
      if (other.key().device() != page.key().device()
          && other.key().headers().equals(page.key().headers())
          && variant(other).equals(variant(page))
          && cache.ttlSeconds(other, now) > 0
          && !cache.isPurged(other)) {
        if (!isSame(page.response(), other.response())) {
          return List.of();
        }
        twins.add(other);
        devices.add(other.key().device());
      }
    }
    return devices.contains(Device.DESKTOP) && devices.contains(Device.PHONE) ? twins : List.of();
  }

  private static Headers variant(CacheEntry page) {
    return page.response().variant().values().without(USER_AGENT, DEVICE_HINT);
  }

  private static boolean isSame(StoredResponse one, StoredResponse other) {
    List<Piece> literals = one.template().literals();
    List<Placeholder> placeholders = one.template().placeholders();
    boolean same =
        one.status() == other.status() && literals.size() == other.template().literals().size();
    for (int i = 0; same && i < literals.size(); i++) {
      same = literals.get(i).digest() == other.template().literals().get(i).digest();
    }
    for (int i = 0; same && i < placeholders.size(); i++) {
      Placeholder theirs = other.template().placeholders().get(i);
      same =
          placeholders.get(i).ref().key().equals(theirs.ref().key())
              && placeholders.get(i).fallback().digest() == theirs.fallback().digest();
    }
    return same;
  }
}
