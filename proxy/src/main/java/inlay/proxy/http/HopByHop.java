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

  /** Also removes the headers that {@code Connection} names, except for Content-Length. */
  public static void remove(HttpHeaders headers) {
    for (String named : Headers.tokensOf(headers, HttpHeaderNames.CONNECTION)) {
      if (!named.equals("content-length")) {
        headers.remove(named);
      }
    }
    NAMES.forEach(headers::remove);
  }
}
