package inlay.blocks.dictionary;

import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import java.util.List;
import java.util.Optional;

/** Opens the stored list of dictionaries to the fuzzer. */
public final class DictionaryLists {
  private DictionaryLists() {}

  public static byte[] sample() {
    var source = new PurgeSubject("news.example", "/a", List.of("post-1"));
    return new DictionaryList(
            List.of(new DictionaryList.Entry("id", 1)),
            source.host(),
            List.of(source),
            2,
            new Position("epoch", 3))
        .pack();
  }

  public static Optional<byte[]> repack(byte[] value) {
    return DictionaryList.unpack(value).map(DictionaryList::pack);
  }
}
