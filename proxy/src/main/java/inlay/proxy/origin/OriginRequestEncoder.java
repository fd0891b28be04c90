package inlay.proxy.origin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequestEncoder;

/** Netty's request encoder, made to copy the headers at once and not a character at a time. */
final class OriginRequestEncoder extends HttpRequestEncoder {
  @Override
  protected void encodeHeaders(HttpHeaders headers, ByteBuf out) {
    var lines = new StringBuilder(1024);
    headers.forEach(
        line -> lines.append(line.getKey()).append(": ").append(line.getValue()).append("\r\n"));
    out.writeBytes(lines.toString().getBytes(ISO_8859_1));
  }
}
