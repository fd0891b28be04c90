package inlay.proxy.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.assemble.Coding;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns the origin's headers into those that readers, and caches nearer to them, get. */
public final class ResponseHeaders {
  private static final String[] TAG_HEADERS = {
    "Surrogate-Key", "xkey", "Cache-Tags", "X-Cache-Tags", "Purge-Cache-Tags", "X-Magento-Tags"
  };
  private static final String[] LIFETIME_HEADERS = {
    "Expires", "CDN-Cache-Control", "Cloudflare-CDN-Cache-Control"
  };

  /** Headers about the origin's exact bytes, which Inlay's own bytes may not match. */
  private static final String[] BYTE_HEADERS = {
    "Content-MD5", "Content-Digest", "Repr-Digest", "Digest"
  };

  private static final Set<String> IN_NOT_MODIFIED =
      Set.of(
          "cache-control",
          "cdn-cache-control",
          "content-location",
          "date",
          "expires",
          "last-modified",
          "vary");

  private static final String UNSTORABLE = "private, no-store";

  private ResponseHeaders() {}

  public static List<String> tags(Headers origin) {
    Set<String> tags = new LinkedHashSet<>();
    for (String field : TAG_HEADERS) {
      // Headers arrive as bytes, while a purge names its tags in UTF-8.
      String text = new String(origin.text(field).getBytes(ISO_8859_1), UTF_8);
      for (var names = new StringTokenizer(text, ", \t"); names.hasMoreTokens(); ) {
        tags.add(names.nextToken().intern());
      }
    }
    return List.copyOf(tags);
  }

  public static Headers withoutTags(Headers origin) {
    return origin.without(TAG_HEADERS).without("Inlay-Regions");
  }

  public static boolean asksForEsi(Headers origin) {
    return origin.has("Surrogate-Control")
        && Directives.surrogate(origin.text("Surrogate-Control"))
            .text("content")
            .toUpperCase(Locale.ROOT)
            .contains("ESI/1.0");
  }

  /**
   * Whether the plugin says that the render did not look at the device, and Vary does not say that
   * the web server did.
   */
  public static boolean isForAnyDevice(Headers origin) {
    return Directives.parse(origin.text("Inlay-Cache-Control")).has("any-device")
        && origin.tokens("Vary").stream()
            .noneMatch(name -> name.equals("user-agent") || name.startsWith("sec-ch-ua"));
  }

  /** What a scanner needs to know of the response to this URL. */
  public static Scanner.Head forScanner(Headers origin, Url url) {
    return new Scanner.Head(
        origin.text("Content-Type"),
        MediaType.of(origin).isHtml(),
        asksForEsi(origin),
        url.site(),
        switch (origin.text("Inlay-Blocks")) {
          case "" -> Scanner.HasMarkers.UNKNOWN;
          case "0" -> Scanner.HasMarkers.NO;
          default -> Scanner.HasMarkers.YES;
        },
        origin.text("Content-Security-Policy"));
  }

  /** Whether a response may be shown to other readers than the one that it was made for. */
  public static boolean isShareable(int status, Headers origin, long now) {
    return !origin.has("Set-Cookie") && CacheDirectives.read(status, origin, now).refusal() == null;
  }

  /** For a response that is passed on and not stored. */
  public static Headers relayed(Headers origin, Reason reason) {
    Headers headers = forReaders(origin);
    // A CDN goes by Cache-Control and knows nothing of what made this response one reader's own.
    boolean personal = reason.isPersonal() || reason == Reason.METHOD || reason == Reason.PRIVATE;
    MediaType type = MediaType.of(origin);
    return personal && (type.isHtml() || (reason != Reason.METHOD && !type.isAsset()))
        ? asPrivate(headers)
        : headers;
  }

  /** For a stored page; its ETag and Age are added to each response. */
  public static Headers stored(
      Headers origin, CacheKey key, Freshness freshness, Template template) {
    Headers headers = forReaders(origin).without("Age", "ETag");
    MediaType type = MediaType.of(origin);
    if (template.isLive()) {
      headers = assembled(headers);
    } else if (!freshness.byOrigin() && !type.isAsset()) {
      // A WordPress feed keeps its date when a story is trashed.
      headers = headers.without("Last-Modified");
      headers =
          hasBrowserLifetime(headers)
              ? headers
              : headers.with("Cache-Control", revalidated(headers));
    }
    Set<String> vary = new LinkedHashSet<>();
    if (template.isCompressed()) {
      headers = headers.without(BYTE_HEADERS);
      vary.add("Accept-Encoding");
    }
    if (!CachePolicy.isStatic(key.url().path())
        && (type.isPublishing() || key.headers().has("Accept"))) {
      vary.add("Accept");
      if (key.device() != Device.ANY) {
        vary.add("User-Agent");
      }
    }
    vary.addAll(key.keyedBy());
    key.headers()
        .forEach(
            (name, value) -> {
              if (dependsOn(name, value, key, origin)) {
                vary.add(name);
              }
            });
    return varying(
        key.isForMembers() ? unstorable(headers.without(LIFETIME_HEADERS)) : headers, vary);
  }

  /**
   * Every browser sends Accept for an image and Origin for a font, and most responses ignore them.
   */
  private static boolean dependsOn(
      String keyedHeader, String value, CacheKey key, Headers response) {
    return switch (keyedHeader) {
      case MemberHeaders.GROUP -> false;
      case "Origin" -> response.text("Access-Control-Allow-Origin").equals(value);
      case "Accept" ->
          value.contains(response.mediaType())
              && !key.url().path().endsWith(response.mediaType().replace("image/", "."));
      default -> true;
    };
  }

  /** For a page whose blocks or includes change while the origin's validators do not. */
  public static Headers assembled(Headers headers) {
    return headers
        .without("ETag", "Last-Modified")
        .without(BYTE_HEADERS)
        .without(LIFETIME_HEADERS)
        .with("Cache-Control", revalidated(headers));
  }

  /** For a response that Inlay has decoded, and may compress again. */
  public static Headers decoded(Headers headers) {
    if (!headers.has("Content-Encoding")) {
      return headers;
    }
    Headers plain = headers.without("Content-Encoding").without(BYTE_HEADERS);
    return plain.has("ETag")
        ? plain.with("ETag", ConditionalRequests.weak(plain.text("ETag")))
        : plain;
  }

  public static Headers coded(Headers headers, Coding coding) {
    return coding == Coding.IDENTITY ? headers : headers.plus("Content-Encoding", coding.token());
  }

  public static Headers asPrivate(Headers headers) {
    Directives directives = Directives.parse(headers.text("Cache-Control"));
    return headers
        .without("CDN-Cache-Control", "Cloudflare-CDN-Cache-Control")
        .with("Cache-Control", directives.asPrivate());
  }

  /** For a member's page, or one with an include that is the reader's own or that failed. */
  public static Headers unstorable(Headers headers) {
    // The same object keeps its encoded form.
    return UNSTORABLE.equals(headers.get("Cache-Control"))
        ? headers
        : headers.with("Cache-Control", UNSTORABLE);
  }

  public static Headers notModified(Headers headers) {
    return headers.keep(name -> IN_NOT_MODIFIED.contains(name.toLowerCase(Locale.ROOT)));
  }

  /** Adds to Vary the names that it lacks. */
  public static Headers varying(Headers headers, Collection<String> names) {
    List<String> present = headers.tokens("Vary");
    Stream<String> missing =
        names.stream().filter(name -> !present.contains(name.toLowerCase(Locale.ROOT)));
    String vary =
        Stream.concat(headers.all("Vary").stream(), missing).collect(Collectors.joining(", "));
    return vary.isEmpty() ? headers : headers.with("Vary", vary);
  }

  private static Headers forReaders(Headers origin) {
    return withoutTags(origin)
        .without(
            "Surrogate-Control",
            "Inlay-Cache-Control",
            "Inlay-Code",
            "Inlay-Blocks",
            "X-Accel-Expires",
            MemberHeaders.ANNOUNCEMENT,
            MemberHeaders.PROOF,
            MemberHeaders.SHARED);
  }

  private static boolean hasBrowserLifetime(Headers headers) {
    Directives directives = Directives.parse(headers.text("Cache-Control"));
    return directives.has("max-age")
        || directives.has("no-store")
        || (headers.has("Expires") && !directives.has("no-cache"));
  }

  /** Fastly ignores no-cache, and would give the page its own default lifetime without max-age. */
  private static String revalidated(Headers headers) {
    Directives directives = Directives.parse(headers.text("Cache-Control"));
    return Stream.concat(
            Stream.of("private", "no-store", "no-transform").filter(directives::forbids),
            Stream.of("no-cache", "max-age=0"))
        .collect(Collectors.joining(", "));
  }
}
