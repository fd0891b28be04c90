package inlay.proxy.http;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.stream.Stream;

/** Headers that describe one connection, and are never passed on. */
public final class HopByHop {
  private static final List<AsciiString> NAMES =
      Stream.of(
              "connection",
              "keep-alive",
              "proxy-connection",
              "te",
              "transfer-encoding",
              "upgrade",
              "http2-settings",
              "proxy-authenticate",
              "proxy-authentication-info",
              "proxy-authorization")
          .map(AsciiString::cached)
          .toList();

  private HopByHop() {}

  /** Removes them, and those that {@code Connection} names. Framing stays out of its reach. */
  public static void remove(HttpHeaders headers) {
    if (headers.contains(HttpHeaderNames.CONNECTION)) {
      for (String line : headers.getAll(HttpHeaderNames.CONNECTION)) {
        for (String named : Headers.tokensOf(line)) {
          if (!named.equals("content-length")) {
            headers.remove(named);
          }
        }
      }
    }
    for (int i = 0; i < NAMES.size(); i++) {
      headers.remove(NAMES.get(i));
    }
  }
}
