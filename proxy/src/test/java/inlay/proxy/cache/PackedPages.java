package inlay.proxy.cache;

import inlay.blocks.page.Charsets;
import inlay.blocks.store.Position;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Device;
import java.util.List;
import java.util.Optional;

/** Opens the stored form of pages to the fuzzer. */
public final class PackedPages {
  private static final CacheKey KEY =
      new CacheKey(new Url("https", "news.example", "/"), Device.ANY, Headers.NONE, List.of());

  private PackedPages() {}

  public static byte[] pack(StoredResponse copy) {
    return new PackedPage(copy, new Position("epoch", 1)).pack();
  }

  /** Reads a value, readies it for hits as a node would, and writes it again. */
  public static Optional<byte[]> repack(byte[] value) {
    return PackedPage.unpack(value)
        .map(PackedPage::response)
        .map(
            copy -> {
              new CacheEntry(KEY, copy, 0, 0, "").headers().lowerCased();
              Charsets.encode("é", copy.template().charset());
              return pack(copy);
            });
  }
}
