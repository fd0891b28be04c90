package inlay.proxy.purge;

import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;

/** Opens the stored form of purges, and their index, to the fuzzer. */
public final class StoredPurges {
  private StoredPurges() {}

  public static byte[] encode(Purge purge) {
    return new PurgeLogEntry(new UUID(1, 2), Instant.EPOCH, purge).encode();
  }

  public static Purge decode(byte[] entry) throws IOException {
    return PurgeLogEntry.decode(entry).purge();
  }

  /** Reads and writes an entry; returns nothing if it is refused as damaged. */
  public static Optional<byte[]> repack(byte[] entry) {
    try {
      return Optional.of(PurgeLogEntry.decode(entry).encode());
    } catch (IOException damaged) {
      return Optional.empty();
    }
  }

  public static boolean drops(Purge purge, PurgeSubject page) {
    var index = new PurgeIndex();
    index.add(purge, 2);
    return index.since(1, page) != Purges.Verdict.VALID;
  }
}
