package inlay.proxy.policy;

import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.proxy.http.Headers;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.compression.BrotliDecompressor;
import io.netty.handler.codec.compression.DecompressionException;
import io.netty.handler.codec.compression.Decompressor;
import io.netty.handler.codec.compression.JdkZlibDecompressor;
import io.netty.handler.codec.compression.ZlibWrapper;
import io.netty.handler.codec.compression.ZstdDecompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.zip.GZIPInputStream;

/** Undoes a response's content codings, at once or as the body arrives. Calls must not overlap. */
public final class ContentDecoder implements AutoCloseable {
  private static final int MAX_CODINGS = 3;
  private static final int GZIP_BUFFER = 16 << 10;
  private static final int USUAL_RATIO = 6;
  private static final String DAMAGED = "the compressed body is damaged or cut short";
  private static final Set<String> KNOWN =
      Set.of("gzip", "x-gzip", "deflate", "br", "zstd", "identity");

  /** In the order in which they are undone. */
  private final List<Decompressor> decompressors = new ArrayList<>();

  private boolean closed;

  /** Like browsers, it ignores whatever follows the first member of a gzip body. */
  public ContentDecoder(Headers response) {
    this(response.tokens("Content-Encoding"));
  }

  private ContentDecoder(List<String> applied) {
    for (String coding : applied) {
      Decompressor.AbstractDecompressorBuilder builder =
          switch (coding) {
            case "gzip", "x-gzip" -> JdkZlibDecompressor.builder().wrapper(ZlibWrapper.GZIP);
            case "deflate" -> JdkZlibDecompressor.builder().wrapper(ZlibWrapper.ZLIB);
            case "br" -> BrotliDecompressor.builder();
            case "zstd" -> ZstdDecompressor.builder();
            default -> null;
          };
      if (builder != null) {
        decompressors.add(0, builder.build(ByteBufAllocator.DEFAULT));
      }
    }
  }

  public static boolean canDecode(Headers response) {
    List<String> applied = response.tokens("Content-Encoding");
    return applied.size() <= MAX_CODINGS && KNOWN.containsAll(applied);
  }

  /** The plain body, or nothing if that is over the limit. Throws if the body is damaged or cut. */
  public static Optional<byte[]> decode(Headers response, byte[] body, int limit) {
    if (body.length == 0) {
      return Optional.of(body);
    }
    List<String> applied = response.tokens("Content-Encoding");
    Optional<byte[]> plain = Optional.of(body);
    for (int i = applied.size() - 1; i >= 0; i--) {
      String coding = applied.get(i);
      plain = plain.flatMap(coded -> decode(coding, coded, limit));
    }
    return plain.filter(bytes -> bytes.length <= limit);
  }

  private static Optional<byte[]> decode(String coding, byte[] coded, int limit) {
    if (coding.equals("gzip") || coding.equals("x-gzip")) {
      return gunzip(coded, limit);
    }
    try (var decoder = new ContentDecoder(List.of(coding))) {
      return decoder.next(coded, true, limit);
    }
  }

  /**
   * PHP may print a notice after a page that it has compressed. The JDK ignores such text but
   * refuses a further member that is cut, while Netty cannot tell the two apart.
   */
  private static Optional<byte[]> gunzip(byte[] coded, int limit) {
    var source =
        new ByteArrayInputStream(coded) {
          /** At zero, the JDK takes up to 18 bytes of a further member for the body's end. */
          @Override
          public synchronized int available() {
            return 1;
          }
        };
    try (var members = new GZIPInputStream(source, GZIP_BUFFER)) {
      // Inflating is quickest into one large array.
      byte[] plain = {};
      int size = 0;
      while (size == plain.length && size <= limit) {
        long room = Math.max(2L * size, (long) USUAL_RATIO * coded.length + 1);
        plain = Arrays.copyOf(plain, (int) Math.min(room, limit + 1L));
        size += members.readNBytes(plain, size, plain.length - size);
      }
      return size > limit ? Optional.empty() : Optional.of(Arrays.copyOf(plain, size));
    } catch (IOException e) {
      throw new UncheckedIOException(DAMAGED, e);
    }
  }

  /**
   * The plain bytes that a chunk completes, or nothing if they are over the limit. Throws if the
   * body is damaged, or is cut short at the {@code last} chunk.
   */
  public Optional<byte[]> next(byte[] chunk, boolean last, int limit) {
    Optional<byte[]> plain = Optional.of(chunk);
    try {
      for (Decompressor decompressor : decompressors) {
        plain = plain.flatMap(coded -> undo(decompressor, coded, last, limit));
      }
    } catch (DecompressionException e) {
      throw new UncheckedIOException(DAMAGED, new IOException(e));
    }
    return plain.filter(bytes -> bytes.length <= limit);
  }

  private static Optional<byte[]> undo(
      Decompressor decompressor, byte[] coded, boolean last, int limit) {
    List<byte[]> parts = new ArrayList<>();
    long size = 0;
    if (coded.length > 0 && decompressor.status() == Decompressor.Status.NEED_INPUT) {
      decompressor.addInput(Unpooled.wrappedBuffer(coded));
    }
    while (size <= limit) {
      Decompressor.Status status = decompressor.status();
      if (status == Decompressor.Status.NEED_OUTPUT) {
        ByteBuf part = decompressor.takeOutput();
        size += part.readableBytes();
        parts.add(ByteBufUtil.getBytes(part));
        part.release();
      } else if (status == Decompressor.Status.NEED_INPUT && last) {
        decompressor.endOfInput();
      } else {
        return Optional.of(new Body(Coding.IDENTITY, size, parts).toBytes());
      }
    }
    return Optional.empty();
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      decompressors.forEach(Decompressor::close);
    }
  }
}
