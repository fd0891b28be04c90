package inlay.proxy.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Charsets;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.store.Position;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Device;
import inlay.proxy.testing.RedisServer;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Opens the stored form of pages to the fuzzer. */
public final class PackedPages {
  public static final int FORMAT = PackedPage.FORMAT;

  private static final CacheKey KEY =
      new CacheKey(new Url("https", "news.example", "/"), Device.ANY, Headers.NONE, List.of());

  private static final SiteDictionary DICTIONARY =
      new SiteDictionary("<html><head><title>".getBytes(UTF_8));

  private PackedPages() {}

  public static byte[] pack(StoredResponse copy, boolean withDictionary) {
    return new PackedPage(copy, new Position("epoch", 1)).pack(withDictionary ? DICTIONARY : null);
  }

  /** Reads a value, readies it for hits as a node would, and writes it again. */
  public static Optional<byte[]> repack(byte[] value) {
    var withDictionary = new AtomicBoolean();
    return PackedPage.unpack(
            value,
            id -> Optional.of(DICTIONARY).filter(any -> withDictionary.compareAndSet(false, true)))
        .map(PackedPage::response)
        .map(
            copy -> {
              new CacheEntry(KEY, copy, 0, 0, "").headers().lowerCased();
              Charsets.encode("é", copy.template().charset());
              return pack(copy, withDictionary.get());
            });
  }

  /** The keys in Redis, and the headers, tags and plain text of every page there. */
  public static String allIn(RedisServer redis) {
    String asHex =
        "for _, key in ipairs(redis.call('KEYS', '*pages:*')) do if redis.call('TYPE', key).ok == 'string' then"
            + " ARGV[#ARGV + 1] = redis.call('GET', key):gsub('.', function(c) return ('%02x'):format(c:byte()) end) end end return ARGV";
    var text = new StringBuilder(redis.cli("keys", "*"));
    for (String hex : redis.cli("eval", asHex, "0").lines().toList()) {
      PackedPage.unpack(
              HexFormat.of().parseHex(hex.strip()),
              id -> {
                throw new AssertionError("a page needs dictionary " + id);
              })
          .map(PackedPage::response)
          .ifPresent(
              page -> {
                text.append(page.headers()).append(page.tags());
                page.template()
                    .literals()
                    .forEach(piece -> text.append(new String(piece.plain(), UTF_8)));
              });
    }
    return text.toString();
  }
}
