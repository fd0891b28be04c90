package inlay.proxy.policy;

import inlay.blocks.assemble.Coding;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules of RFC 9842 that concern the headers of a page and of the request for it. */
public final class DictionaryHeaders {
  private static final AsciiString AVAILABLE = AsciiString.cached("available-dictionary");
  private static final AsciiString FETCH_SITE = AsciiString.cached("sec-fetch-site");
  private static final AsciiString FETCH_MODE = AsciiString.cached("sec-fetch-mode");
  private static final Set<String> READABLE_MODES = Set.of("navigate", "same-origin");

  private DictionaryHeaders() {}

  /** Dictionaries are for secure contexts only, which to a browser includes loopback. */
  public static boolean isSecure(RequestHead request) {
    return request.client().scheme().equals("https") || request.client().isLoopback();
  }

  /**
   * The dictionary that a request names, if it may be answered in {@code dcz}. Another site's
   * script may not be: the size of a response that it cannot read would tell it too much.
   */
  public static @Nullable String available(RequestHead request) {
    String dictionary = request.header(AVAILABLE);
    if (dictionary == null
        || !Coding.DCZ.isIn(ContentCodings.accepted(request))
        || request.headers().contains(HttpHeaderNames.RANGE)) {
      return null;
    }
    String mode = request.header(FETCH_MODE);
    return mode == null
            || READABLE_MODES.contains(mode)
            || "same-origin".equals(request.header(FETCH_SITE))
        ? dictionary
        : null;
  }

  /**
   * Private as well as varying, since a shared cache that ignores Vary, as some CDNs do, would give
   * the body to browsers that cannot read it.
   */
  public static Headers forDcz(Headers page) {
    return ResponseHeaders.varying(
        ResponseHeaders.asPrivate(page), List.of("Available-Dictionary"));
  }

  /** Whether a page's Content-Security-Policy lets the browser download the site's dictionary. */
  public static boolean allowDownload(Headers page) {
    return Stream.of("Content-Security-Policy", "Content-Security-Policy-Report-Only")
        .filter(page::has)
        .flatMap(name -> Stream.of(page.text(name).split(",")))
        .allMatch(
            policy ->
                sources(policy, "connect-src")
                    .or(() -> sources(policy, "default-src"))
                    .map(sources -> sources.contains("'self'") || sources.contains("*"))
                    .orElse(true));
  }

  private static Optional<List<String>> sources(String policy, String directive) {
    return Stream.of(policy.split(";"))
        .map(Headers::tokensOf)
        .filter(words -> words.indexOf(directive) == 0)
        .findFirst();
  }
}
