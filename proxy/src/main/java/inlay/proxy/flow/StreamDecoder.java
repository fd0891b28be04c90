package inlay.proxy.flow;

import inlay.proxy.http.Headers;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.compression.BrotliDecoder;
import io.netty.handler.codec.compression.JdkZlibDecoder;
import io.netty.handler.codec.compression.ZlibDecoder;
import io.netty.handler.codec.compression.ZlibWrapper;
import io.netty.handler.codec.compression.ZstdDecoder;
import java.io.ByteArrayOutputStream;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Undoes one content coding as the body arrives. Calls must not overlap. */
final class StreamDecoder implements AutoCloseable {
  private static final int MAX_DECODED_CHUNK = 64 << 20;
  private static final Set<String> CODINGS = Set.of("gzip", "x-gzip", "deflate", "br", "zstd");

  private final EmbeddedChannel channel = new EmbeddedChannel();
  private final ByteArrayOutputStream decoded = new ByteArrayOutputStream();
  private final @Nullable ChannelHandler decoder;

  StreamDecoder(Headers response) {
    decoder =
        switch (response.text("Content-Encoding").toLowerCase(Locale.ROOT)) {
          case "gzip", "x-gzip" -> new JdkZlibDecoder(ZlibWrapper.GZIP, false, 0);
          case "deflate" -> new JdkZlibDecoder(ZlibWrapper.ZLIB, false, 0);
          case "br" -> new BrotliDecoder();
          case "zstd" -> new ZstdDecoder();
          default -> null;
        };
    if (decoder != null) {
      channel.pipeline().addLast(decoder);
    }
    channel
        .pipeline()
        .addLast(
            new SimpleChannelInboundHandler<ByteBuf>() {
              @Override
              protected void channelRead0(ChannelHandlerContext context, ByteBuf plain) {
                if (decoded.size() + plain.readableBytes() > MAX_DECODED_CHUNK) {
                  throw new IllegalStateException(
                      "one chunk of the body decodes to over " + MAX_DECODED_CHUNK + " bytes");
                }
                decoded.writeBytes(ByteBufUtil.getBytes(plain));
              }
            });
  }

  static boolean canDecode(Headers response) {
    return !response.has("Content-Encoding")
        || CODINGS.contains(response.text("Content-Encoding").toLowerCase(Locale.ROOT));
  }

  /** Throws if the body is damaged. */
  byte[] decode(byte[] chunk) {
    decoded.reset();
    channel.writeInbound(Unpooled.wrappedBuffer(chunk));
    return decoded.toByteArray();
  }

  /** Netty's decoders say nothing of a body that was cut short; those for zlib can be asked. */
  void requireEnd() {
    if (decoder instanceof ZlibDecoder zlib && !zlib.isClosed()) {
      throw new IllegalStateException("the compressed body was cut short");
    }
  }

  @Override
  public void close() {
    channel.close();
  }
}
