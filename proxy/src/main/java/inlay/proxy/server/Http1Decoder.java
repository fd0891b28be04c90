package inlay.proxy.server;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.util.AsciiString;
import java.util.List;

/**
 * Netty's request decoder, made to stop after each request until that is answered. Pipelined
 * requests thus wait as bytes, in order, and the socket is not read while any do.
 */
final class Http1Decoder extends HttpRequestDecoder {
  private static final HttpHeadersFactory HEADERS =
      DefaultHttpHeadersFactory.headersFactory()
          .withNameValidation(false)
          .withValueValidator(Http1Decoder::refuseControlCharacters);
  private static final HeaderNames NAMES = new HeaderNames();

  private boolean held;
  private boolean raw;
  private boolean discarding;
  private boolean inHeader;

  Http1Decoder() {
    super(
        new HttpDecoderConfig()
            .setMaxInitialLineLength(ServerSettings.Limits.REQUEST_LINE)
            .setMaxHeaderSize(ServerSettings.Limits.HEADERS)
            .setMaxChunkSize(64 << 10)
            .setHeadersFactory(HEADERS));
  }

  /** Netty's own check, a character at a time, takes a twentieth of a hit. */
  private static void refuseControlCharacters(CharSequence value) {
    String text = value.toString();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' ? c != '\t' : c == 127) {
        throw new IllegalArgumentException("a control character in a header");
      }
    }
  }

  @Override
  protected AsciiString splitHeaderName(byte[] line, int start, int length) {
    return NAMES.of(line, start, length);
  }

  void hold() {
    held = true;
  }

  /** Takes effect with the next read, which the caller may have to cause. */
  void release() {
    held = false;
  }

  /** From now on, bytes pass as they are. */
  void stopDecoding() {
    raw = true;
    held = false;
  }

  void discardAll() {
    discarding = true;
    held = false;
  }

  /** Whether, between requests, part of the next one's header has come. */
  boolean isInHeader() {
    return inHeader;
  }

  /** Decodes the bytes that arrived while the decoder was held. */
  void decodeWaiting(ChannelHandlerContext context) {
    try {
      channelRead(context, Unpooled.EMPTY_BUFFER);
    } catch (Exception e) {
      context.fireExceptionCaught(e);
    }
  }

  boolean hasBytes() {
    return actualReadableBytes() > 0;
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws Exception {
    if (discarding) {
      in.skipBytes(in.readableBytes());
    } else if (held) {
      context.channel().config().setAutoRead(false);
    } else if (raw) {
      out.add(in.readRetainedSlice(in.readableBytes()));
    } else {
      super.decode(context, in, out);
      inHeader = out.isEmpty();
    }
  }

  @Override
  protected void decodeLast(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    // Http1Connection handles a request that was cut short.
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    // The inherited method reads on until something is decoded, which would defeat holding.
    discardSomeReadBytes();
    context.fireChannelReadComplete();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    // The inherited method drops waiting requests when their sender half-closes.
    context.fireUserEventTriggered(event);
  }

  @Override
  protected void handleTransferEncodingChunkedWithContentLength(HttpMessage message) {
    throw new IllegalArgumentException("both Transfer-Encoding and Content-Length");
  }
}
