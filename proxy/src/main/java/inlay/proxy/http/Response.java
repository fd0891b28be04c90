package inlay.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import io.netty.handler.codec.http.HttpResponseStatus;

/**
 * A response to a client. The server adds the framing headers.
 *
 * @param headers those that many responses share, and that are therefore encoded once
 * @param ownHeaders those of this response alone
 */
public record Response(
    int status, Headers headers, Headers ownHeaders, Content content, CacheStatus cacheStatus) {

  private static final String ERROR_PAGE =
      """
      <!doctype html><html lang="en"><meta charset="utf-8">\
      <meta name="viewport" content="width=device-width">\
      <meta name="color-scheme" content="light dark"><title>%1$s %2$s</title>\
      <body style="font:1.1rem/1.5 system-ui,sans-serif;max-width:32rem;margin:20vh auto;padding:0 1rem">\
      <h1>%2$s</h1><p>%3$s</p></body></html>
      """;

  /** A response from one of Inlay's own endpoints, which nothing may store. */
  public static Response own(int status, String contentType, byte[] body) {
    return generated(status, contentType, body, Outcome.OWN, "");
  }

  /** A short page that gives away nothing about the origin. */
  public static Response error(int status, Outcome outcome, String reason) {
    String title = HttpResponseStatus.valueOf(status).reasonPhrase();
    String advice =
        status >= 500 || status == 429
            ? "The site cannot answer just now. Please try again in a moment."
            : "The site cannot answer this request.";
    String page = ERROR_PAGE.formatted(status, title, advice);
    Response response =
        generated(status, "text/html; charset=utf-8", page.getBytes(UTF_8), outcome, reason);
    return status == 503 || status == 429 ? response.with("Retry-After", "5") : response;
  }

  private static Response generated(
      int status, String contentType, byte[] body, Outcome outcome, String reason) {
    var cacheStatus = new CacheStatus(outcome, CacheStatus.Forward.NONE, false, reason);
    Headers headers =
        Headers.of(
            "Date",
            HttpDates.format(System.currentTimeMillis()),
            "Content-Type",
            contentType,
            "Cache-Control",
            "no-store",
            "X-Content-Type-Options",
            "nosniff",
            CacheStatus.HEADER,
            cacheStatus.header());
    return new Response(
        status,
        headers,
        Headers.NONE,
        new Content.Whole(Body.of(Coding.IDENTITY, body)),
        cacheStatus);
  }

  /** With this as the name's only line among the shared headers. */
  public Response with(String name, String value) {
    return new Response(status, headers.with(name, value), ownHeaders, content, cacheStatus);
  }

  public Response with(Content other) {
    return new Response(status, headers, ownHeaders, other, cacheStatus);
  }

  /** With a body whose coding was chosen by the request's Accept-Encoding. */
  public Response negotiated(Body body) {
    Response varying = with("Vary", "Accept-Encoding").with(new Content.Whole(body));
    return body.coding() == Coding.IDENTITY
        ? varying
        : varying.with("Content-Encoding", body.coding().token());
  }

  public Outcome outcome() {
    return cacheStatus.outcome();
  }

  /** Why the cache did not answer; empty if it did, even with a stale page. */
  public String reason() {
    return outcome() == Outcome.STALE ? "" : cacheStatus.detail();
  }

  /** Whether the status allows content at all. */
  public static boolean mayHaveContent(int status) {
    return status != 204 && status != 304;
  }
}
