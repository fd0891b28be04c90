package inlay.cli.audit;

import inlay.cli.crawl.DryRun;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;

/**
 * Someone whom the audit pretends to be.
 *
 * @param kind in what they differ from the reader whom they are compared with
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
        headers.keep(field -> !changes.has(field)).plus(changes),
        query);
  }

  Persona at(String otherAddress) {
    return new Persona(kind, name, otherAddress, headers, query);
  }

  Persona adding(String parameters) {
    return new Persona(kind, name, address, headers, parameters);
  }

  RequestHead request(DryRun origin, Url link) {
    HttpHeaders sent = new DefaultHttpHeaders();
    headers.forEach(
        (field, value) -> {
          if (!value.isEmpty()) {
            sent.add(field, value);
          }
        });
    String added = query.isEmpty() ? "" : (link.target().contains("?") ? "&" : "?") + query;
    return origin.request(
        new Url(link.scheme(), link.host(), link.target() + added), address, sent);
  }

  /**
   * A page without this reader's parameters where it only carries them on, whole, in its own URLs.
   */
  String withoutCarried(String page) {
    if (query.isEmpty()) {
      return page;
    }
    String carried = query.replace("&", AND).replace("=", "(?:=|%3[dD])");
    return page.replaceAll(QUERY + carried + AND, "$1")
        .replaceAll("(?:" + QUERY + "|" + AND + ")" + carried, "");
  }
}
