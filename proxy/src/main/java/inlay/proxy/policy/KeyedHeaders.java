package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Picks the request headers that go into a key because origins answer by them and often send no
 * Vary. Most requests have none of them, and then this allocates nothing.
 */
final class KeyedHeaders {
  /** How htmx, Turbo, pjax, Unpoly, Inertia, Next.js and others ask for part of a page. */
  private static final List<AsciiString> PARTIAL =
      cached(
          List.of(
              "HX-Request",
              "Turbo-Frame",
              "X-PJAX",
              "X-Up-Version",
              "X-Inertia",
              "RSC",
              "X-Nextjs-Data",
              "X-Alpine-Request",
              "X-Livewire-Navigate",
              "X-Barba",
              "Datastar-Request"));

  /** Which part is wanted. These count only beside one of {@link #PARTIAL}. */
  private static final List<AsciiString> PARTIAL_DETAILS =
      cached(
          List.of(
              "HX-Boosted",
              "HX-Target",
              "HX-Trigger",
              "HX-Trigger-Name",
              "HX-History-Restore-Request",
              "X-PJAX-Container",
              "X-Up-Target",
              "X-Up-Mode",
              "X-Inertia-Version",
              "X-Inertia-Partial-Component",
              "X-Inertia-Partial-Data",
              "X-Inertia-Partial-Except",
              "Next-Router-State-Tree",
              "Next-Router-Prefetch",
              "Next-Router-Segment-Prefetch",
              "Next-Url",
              "X-Alpine-Target"));

  private static final AsciiString REQUESTED_WITH = AsciiString.cached("X-Requested-With");

  /** What a CMS sends in place of a page to a client that lists it in Accept. */
  private static final List<String> PAGE_FORMATS =
      List.of("json", "markdown", "turbo-stream", "x-component");

  private static final List<String> IMAGE_FORMATS =
      List.of("image/avif", "image/jxl", "image/webp");

  /** Browsers write these themselves, so they need no trusted proxy to vouch for them. */
  static final NamePatterns FROM_BROWSERS =
      new NamePatterns(List.of("accept-language", "dnt", "save-data", "sec-*"));

  private final List<AsciiString> fromAnyone;
  private final List<AsciiString> fromProxies;

  /** {@code configured} is {@code pages.key-headers}, in lower case. */
  KeyedHeaders(List<String> configured) {
    this.fromProxies = cached(configured);
    this.fromAnyone = cached(configured.stream().filter(FROM_BROWSERS::contains).toList());
  }

  static List<String> partialPageHeaders() {
    return Stream.concat(PARTIAL.stream(), Stream.of(REQUESTED_WITH))
        .map(name -> name.toLowerCase().toString())
        .toList();
  }

  /** For a page, or anything else that is not known by its extension to be a static file. */
  Headers ofPage(RequestHead request, String accept) {
    Headers headers = ofAny(request, acceptOfPage(accept));
    Headers partial = copy(request, PARTIAL, Headers.NONE);
    if (!partial.isEmpty()) {
      headers = copy(request, PARTIAL_DETAILS, headers.plus(partial));
    }
    String script = request.header(REQUESTED_WITH);
    // Android's web views put their app's name there, such as com.example.app, on every request.
    if (script == null || script.indexOf('.') >= 0) {
      return headers;
    }
    return headers.plus(
        REQUESTED_WITH.toString(),
        script.equalsIgnoreCase("XMLHttpRequest") ? "XMLHttpRequest" : script);
  }

  Headers ofStaticFile(RequestHead request, String accept) {
    return ofAny(request, imageFormats(accept));
  }

  private Headers ofAny(RequestHead request, String accept) {
    Headers headers = accept.isEmpty() ? Headers.NONE : Headers.of("Accept", accept);
    String origin = request.header(HttpHeaderNames.ORIGIN);
    return copy(
        request,
        request.client().viaTrustedProxy() ? fromProxies : fromAnyone,
        origin == null ? headers : headers.plus("Origin", origin));
  }

  /** Empty for a browser's navigation, so that all browsers share a page. */
  private static String acceptOfPage(String accept) {
    String folded = accept.toLowerCase(Locale.ROOT);
    for (int i = 0; i < PAGE_FORMATS.size(); i++) {
      if (folded.contains(PAGE_FORMATS.get(i))) {
        // Origins rank these against HTML each in their own way, so only equal headers may share.
        return accept;
      }
    }
    return folded.contains("text/html") ? "" : imageFormats(accept);
  }

  /** An Accept with just the newer image formats that this one takes; empty if it takes none. */
  private static String imageFormats(String accept) {
    String formats = "";
    for (int i = 0; i < IMAGE_FORMATS.size(); i++) {
      String format = IMAGE_FORMATS.get(i);
      if (accept.contains(format) && ContentCodings.takes(accept, format)) {
        formats += format + ",";
      }
    }
    return formats.isEmpty() ? "" : formats + "*/*;q=0.8";
  }

  private static Headers copy(RequestHead request, List<AsciiString> names, Headers onto) {
    Headers headers = onto;
    for (int i = 0; i < names.size(); i++) {
      String value = request.header(names.get(i));
      headers = value == null ? headers : headers.plus(names.get(i).toString(), value);
    }
    return headers;
  }

  private static List<AsciiString> cached(List<String> names) {
    return names.stream().map(AsciiString::cached).toList();
  }
}
