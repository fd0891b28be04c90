package inlay.blocks.page;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDictCompress;
import com.github.luben.zstd.ZstdDictContentType;
import com.github.luben.zstd.ZstdDictDecompress;
import inlay.blocks.store.ZstdCompressor;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Text that a site's pages share, as a raw zstd dictionary (RFC 9842). Any thread may use it.
 *
 * <p>zstd's tables for a dictionary are several times its size and lie outside the heap, so they
 * are made on first use, and dropped by {@link #releaseIfIdle}.
 */
public final class SiteDictionary {
  /** How many of a site's dictionaries browsers may use at one time: the newest ones. */
  public static final int MAX_IN_USE = 3;

  /**
   * Level 6 saves up to a tenth on large pages, in five times as long. Hot copies use higher
   * levels.
   */
  private static final int LEVEL = 3;

  /** A skippable zstd frame of 32 bytes, which hold the dictionary's hash. */
  private static final byte[] DCZ_MAGIC = {0x5e, 0x2a, 0x4d, 0x18, 0x20, 0, 0, 0};

  private record Prepared(ZstdDictCompress forCompressing, ZstdDictDecompress forDecompressing) {}

  private final byte[] text;
  private final String id;
  private final String available;
  private final byte[] dczHeader;
  private volatile @Nullable Prepared prepared;
  private volatile boolean used;

  public SiteDictionary(byte[] text) {
    byte[] hash = Digest.of(text);
    this.text = text;
    this.id = HexFormat.of().formatHex(hash, 0, 10);
    this.available = ":" + Base64.getEncoder().encodeToString(hash) + ":";
    this.dczHeader =
        ByteBuffer.allocate(DCZ_MAGIC.length + hash.length).put(DCZ_MAGIC).put(hash).array();
  }

  /** The caller must not change it. */
  public byte[] text() {
    return text;
  }

  /** The start of its hash, in hex. */
  public String id() {
    return id;
  }

  /** Whether this is the dictionary that an Available-Dictionary header names. */
  public boolean isNamedBy(String availableDictionary) {
    return available.equals(availableDictionary);
  }

  /** What the frames of a {@code dcz} body follow. The caller must not change it. */
  public byte[] dczHeader() {
    return dczHeader;
  }

  /** One zstd frame. */
  public byte[] compress(byte[] plain) {
    return ZstdCompressor.compress(plain, zstd -> zstd.loadDict(prepared().forCompressing()));
  }

  /** At a level of the caller's choice, for which the dictionary has to be indexed again. */
  public byte[] compress(byte[] plain, int level) {
    try (var context = new ZstdCompressCtx().setLevel(level)) {
      context.loadDict(text, ZstdDictContentType.RAW_CONTENT);
      return context.compress(plain);
    }
  }

  byte[] decompress(byte[] frame, int length) {
    return Zstd.decompress(frame, prepared().forDecompressing(), length);
  }

  private Prepared prepared() {
    used = true;
    Prepared known = prepared;
    if (known == null) {
      known =
          new Prepared(
              new ZstdDictCompress(text, LEVEL, ZstdDictContentType.RAW_CONTENT),
              new ZstdDictDecompress(text, ZstdDictContentType.RAW_CONTENT));
      prepared = known;
    }
    return known;
  }

  /** Leaves zstd's tables to the garbage collector, unless they were used since the last call. */
  public void releaseIfIdle() {
    prepared = used ? prepared : null;
    used = false;
  }
}
