package inlay.proxy.accesslog;

import static java.util.Objects.requireNonNullElse;

import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;

/**
 * All that the log may know of a request. It holds no other header, so none can leak.
 *
 * @param at when the response ended, in epoch milliseconds
 */
record Line(
    AccessLogSettings settings,
    long at,
    ClientInfo client,
    String method,
    String host,
    String target,
    String protocol,
    String referer,
    String agent,
    int status,
    long bytes,
    long nanos,
    Outcome outcome,
    String reason) {

  static Line of(
      AccessLogSettings settings,
      long at,
      RequestHead request,
      Response response,
      long bytes,
      long nanos) {
    return new Line(
        settings,
        at,
        request.client(),
        request.method(),
        request.host(),
        request.target(),
        request.protocol(),
        requireNonNullElse(request.headers().get(HttpHeaderNames.REFERER), ""),
        requireNonNullElse(request.headers().get(HttpHeaderNames.USER_AGENT), ""),
        response.status(),
        bytes,
        nanos,
        response.outcome(),
        response.reason());
  }

  /** Bytes of heap. */
  int weight() {
    return 300
        + method.length()
        + host.length()
        + target.length()
        + referer.length()
        + agent.length();
  }
}
