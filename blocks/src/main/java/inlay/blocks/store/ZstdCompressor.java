package inlay.blocks.store;

import static java.util.Objects.requireNonNullElseGet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * Makes zstd frames with contexts that are kept, since setting one up costs more than compressing a
 * page. No more exist than threads have used at once. A context keeps its largest tables, so this
 * is for low levels only.
 */
public final class ZstdCompressor {
  private static final int BUFFER_BYTES = 256 << 10;
  private static final Queue<ZstdCompressor> IDLE = new ConcurrentLinkedQueue<>();

  private final ZstdCompressCtx context = new ZstdCompressCtx();

  /** zstd needs room for the worst case, which for a page is twenty times what it writes. */
  private final byte[] buffer = new byte[BUFFER_BYTES];

  private ZstdCompressor() {}

  /** One frame. {@code settings} gets a context with zstd's defaults. */
  public static byte[] compress(byte[] plain, Consumer<ZstdCompressCtx> settings) {
    ZstdCompressor compressor = requireNonNullElseGet(IDLE.poll(), ZstdCompressor::new);
    try {
      settings.accept(compressor.context);
      return compressor.frame(plain);
    } finally {
      compressor.context.reset();
      IDLE.add(compressor);
    }
  }

  private byte[] frame(byte[] plain) {
    return Zstd.compressBound(plain.length) > buffer.length
        ? context.compress(plain)
        : Arrays.copyOf(buffer, context.compress(buffer, plain));
  }
}
