package inlay.proxy.http;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * A request's line and headers, once they have passed the server's checks. It holds no connection,
 * so decisions made from it need no I/O.
 *
 * @param host in lower case, with the port if the client gave one
 * @param target path and query, in ASCII
 * @param headers without those that concern only the client's connection
 * @param upgrade whether the client asks for a WebSocket
 */
public record RequestHead(
    String method,
    String host,
    String target,
    String protocol,
    HttpHeaders headers,
    ClientInfo client,
    boolean hasBody,
    boolean upgrade) {

  /** A GET that Inlay makes itself. */
  public static RequestHead get(Url url, HttpHeaders headers) {
    return get(url, headers, new ClientInfo("127.0.0.1", url.scheme(), false));
  }

  public static RequestHead get(Url url, HttpHeaders headers, ClientInfo client) {
    return new RequestHead(
        "GET", url.host(), url.target(), "HTTP/1.1", headers, client, false, false);
  }

  public RequestHead withHeaders(HttpHeaders others) {
    return new RequestHead(method, host, target, protocol, others, client, hasBody, upgrade);
  }

  /** A header's lines joined into one, so that nothing can hide in a second line. */
  public @Nullable String header(CharSequence name) {
    if (!headers.contains(name)) {
      return null;
    }
    Iterator<String> lines = headers.valueStringIterator(name);
    String first = lines.next();
    if (!lines.hasNext()) {
      return first;
    }
    return String.join(
        HttpHeaderNames.COOKIE.contentEqualsIgnoreCase(name) ? "; " : ", ", headers.getAll(name));
  }

  public Url url() {
    return new Url(client.scheme(), host, target);
  }

  public String path() {
    return url().path();
  }

  public boolean isHead() {
    return method.equals("HEAD");
  }

  public boolean isRead() {
    return method.equals("GET") || isHead();
  }
}
