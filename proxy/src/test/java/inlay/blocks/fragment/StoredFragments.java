package inlay.blocks.fragment;

import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import java.util.List;
import java.util.Optional;

/** Opens the stored form of fragments to the fuzzer. */
public final class StoredFragments {
  private StoredFragments() {}

  public static byte[] sample() {
    var subject = new PurgeSubject("news.example", "/a", List.of("post-1"));
    return new StoredFragment("<b>é</b>", subject, new Position("epoch", 1), 2, 3, 4).pack();
  }

  public static Optional<byte[]> repack(byte[] value) {
    return StoredFragment.unpack(value).map(StoredFragment::pack);
  }
}
