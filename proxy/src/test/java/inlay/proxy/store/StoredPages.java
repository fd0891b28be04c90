package inlay.proxy.store;

import inlay.blocks.page.Charsets;
import inlay.blocks.store.Position;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Device;
import java.util.List;
import java.util.Optional;

/** Opens the stored form of pages to the fuzzer. */
public final class StoredPages {
  private static final CacheKey KEY =
      new CacheKey("https", new Url("news.example", "/"), Device.ANY, Headers.NONE, List.of());

  private StoredPages() {}

  public static byte[] pack(Page.Copy copy) {
    return new StoredPage(copy, new Position("epoch", 1)).pack();
  }

  /** Reads a value, readies it for hits as a node would, and writes it again. */
  public static Optional<byte[]> repack(byte[] value) {
    return StoredPage.unpack(value)
        .map(StoredPage::copy)
        .map(
            copy -> {
              new Page(KEY, copy, new Page.Provenance(0, 0, "")).headers().lowerCased();
              Charsets.encode("é", copy.template().charset());
              return pack(copy);
            });
  }
}
