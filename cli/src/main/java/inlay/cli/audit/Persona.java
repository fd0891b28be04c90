package inlay.cli.audit;

import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;

/**
 * A simulated reader.
 *
 * @param kind how they differ from the baseline reader, in one word
 * @param name completes "a reader ..."
 * @param headers what their browser sends; an empty one is left out
 * @param query parameters that they add to a URL, or nothing
 */
record Persona(String kind, String name, String address, Headers headers, String query) {
  /** An ampersand, as pages, scripts and nested URLs write it. */
  private static final String AND = "(?:&(?:amp;|#0?38;){0,3}|%26|\\\\u0026(?:amp;|#0?38;)?)";

  private static final String QUERY = "(\\?|%3[fF])";

  /** A reader who differs from this one by these headers. */
  Persona but(String otherKind, String otherName, String... pairs) {
    Headers changes = Headers.of(pairs);
    return new Persona(
        otherKind,
        otherName,
        address,
        headers.keep(header -> !changes.has(header)).plus(changes),
        query);
  }

  Persona at(String otherAddress) {
    return new Persona(kind, name, otherAddress, headers, query);
  }

  Persona adding(String parameters) {
    return new Persona(kind, name, address, headers, parameters);
  }

  RequestHead request(Url url) {
    HttpHeaders sent = new DefaultHttpHeaders();
    headers.forEach(
        (header, value) -> {
          if (!value.isEmpty()) {
            sent.add(header, value);
          }
        });
    String added = query.isEmpty() ? "" : (url.target().contains("?") ? "&" : "?") + query;
    return RequestHead.get(
        url.withTarget(url.target() + added), sent, new ClientInfo(address, url.scheme(), true));
  }

  /** Removes this reader's parameters where the page only copies them, whole, into its links. */
  String withoutOwnQuery(String page) {
    if (query.isEmpty()) {
      return page;
    }
    String carried = query.replace("&", AND).replace("=", "(?:=|%3[dD])");
    return page.replaceAll(QUERY + carried + AND, "$1")
        .replaceAll("(?:" + QUERY + "|" + AND + ")" + carried, "");
  }
}
