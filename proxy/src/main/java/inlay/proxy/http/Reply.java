package inlay.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import io.netty.handler.codec.http.HttpResponseStatus;

/**
 * An answer to a request. Framing fields are the server's to add.
 *
 * @param fields those that many replies share, and that are therefore encoded once
 * @param ownFields those of this reply alone
 * @param reason why the cache did not answer, from a fixed set of words; or empty
 */
public record Reply(
    int status, Fields fields, Fields ownFields, Content content, Outcome outcome, String reason) {
  public static final String CACHE_STATUS = "Cache-Status";

  /** A reply from one of Inlay's own endpoints, which nothing may store. */
  public static Reply own(int status, String contentType, byte[] body) {
    return made(status, contentType, body, Outcome.OWN, "");
  }

  /** A short page that gives away nothing about the origin. */
  public static Reply error(int status, Outcome outcome, String reason) {
    String title = HttpResponseStatus.valueOf(status).reasonPhrase();
    String advice =
        status >= 500
            ? "The site cannot answer just now. Please try again in a moment."
            : "The site cannot answer this request.";
    String page =
        "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">"
            + "<meta name=\"color-scheme\" content=\"light dark\"><title>"
            + status
            + " "
            + title
            + "</title>"
            + "<body style=\"font:1.1rem/1.5 system-ui,sans-serif;max-width:32rem;margin:20vh auto;padding:0 1rem\">"
            + "<h1>"
            + title
            + "</h1><p>"
            + advice
            + "</p></body></html>\n";
    Reply reply = made(status, "text/html; charset=utf-8", page.getBytes(UTF_8), outcome, reason);
    return status == 503 ? reply.with("Retry-After", "5") : reply;
  }

  private static Reply made(
      int status, String contentType, byte[] body, Outcome outcome, String reason) {
    Fields fields =
        Fields.of(
            "Date",
            Dates.format(System.currentTimeMillis()),
            "Content-Type",
            contentType,
            "Cache-Control",
            "no-store",
            "X-Content-Type-Options",
            "nosniff",
            CACHE_STATUS,
            "inlay; detail=" + (reason.isEmpty() ? outcome.label() : reason));
    return new Reply(
        status,
        fields,
        Fields.NONE,
        new Content.Whole(Body.of(Coding.IDENTITY, body)),
        outcome,
        reason);
  }

  /** With this as the name's only line among the shared fields. */
  public Reply with(String name, String value) {
    return new Reply(status, fields.with(name, value), ownFields, content, outcome, reason);
  }

  /** Whether the status allows content at all. */
  public static boolean mayHaveContent(int status) {
    return status != 204 && status != 304;
  }
}
