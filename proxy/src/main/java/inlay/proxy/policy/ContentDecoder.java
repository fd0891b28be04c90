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
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Undoes a response's content codings, at once or as the body arrives. Calls must not overlap. */
public final class ContentDecoder implements AutoCloseable {
  private static final int MAX_CODINGS = 3;
  private static final Set<String> KNOWN =
      Set.of("gzip", "x-gzip", "deflate", "br", "zstd", "identity");

  /** In the order in which they are undone. */
  private final List<Decompressor> decompressors = new ArrayList<>();

  private boolean closed;

  /** Like browsers, it ignores whatever follows the first member of a gzip body. */
  public ContentDecoder(Headers response) {
    this(response, false);
  }

  private ContentDecoder(Headers response, boolean allMembers) {
    for (String coding : response.tokens("Content-Encoding")) {
      Decompressor.AbstractDecompressorBuilder builder =
          switch (coding) {
            case "gzip", "x-gzip" ->
                JdkZlibDecompressor.builder()
                    .wrapper(ZlibWrapper.GZIP)
                    .decompressConcatenated(allMembers);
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
    try (var allMembers = new ContentDecoder(response, true)) {
      return allMembers.next(body, true, limit);
    } catch (UncheckedIOException notOnlyMembers) {
      // PHP may print a newline or a notice after a page that it has compressed.
      try (var firstMember = new ContentDecoder(response)) {
        return firstMember.next(body, true, limit);
      }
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
      throw new UncheckedIOException(
          "the compressed body is damaged or cut short", new IOException(e));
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
