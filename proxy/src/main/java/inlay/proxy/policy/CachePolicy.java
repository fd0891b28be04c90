package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides, from a request alone and with no I/O, whether it may use the cache and under what key.
 */
public final class CachePolicy {
  private static final String EVENT_STREAM = "text/event-stream";
  private static final Set<String> STATIC_EXTENSIONS =
      Set.of(
          "css", "js", "mjs", "map", "png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico",
          "bmp", "woff", "woff2", "ttf", "otf", "eot", "mp3", "mp4", "m4a", "ogg", "webm", "pdf",
          "zip", "gz", "wasm");

  /** Names in Vary that add nothing, since the key already fixes what a fetch sends for them. */
  private static final Set<String> FIXED_BY_KEY =
      Set.of("accept-encoding", "cookie", "host", "x-forwarded-proto", "authorization", "origin");

  private final PolicySettings settings;
  private final Targets targets;
  private final CookieRules cookies;
  private final BypassRules bypasses;
  private final KeyedHeaders keyedHeaders;
  private final List<String> keyedBy;

  public CachePolicy(PolicySettings settings) {
    this.settings = settings;
    this.targets = new Targets(settings);
    this.cookies = new CookieRules(settings);
    this.bypasses = new BypassRules(settings);
    this.keyedHeaders = new KeyedHeaders(settings.keyedHeaders());
    this.keyedBy =
        Stream.of(
                settings.keyedHeaders(),
                settings.keyedCookies().isEmpty() ? List.<String>of() : List.of("Cookie"))
            .flatMap(List::stream)
            .toList();
  }

  public PolicySettings settings() {
    return settings;
  }

  public Targets targets() {
    return targets;
  }

  public CookieRules cookies() {
    return cookies;
  }

  /** A cookie that is on no list gives a bypass here. Evidence about it may overrule that later. */
  public Decision decide(RequestHead request, long now) {
    var url =
        new Url(
            request.client().scheme(), request.host(), targets.withoutTracking(request.target()));
    Decision.Bypass bypass = bypasses.find(request, url, now);
    if (bypass != null) {
      return bypass;
    }
    return cookies.decide(
        request.header(HttpHeaderNames.COOKIE), keyed -> key(request, url, keyed));
  }

  /** The decision for a request that only its cookies made bypass, had it sent just these. */
  public Decision keyedBy(RequestHead request, List<Cookie> inKey) {
    Url url = request.url().withTarget(targets.withoutTracking(request.target()));
    return key(request, url, Cookie.header(inKey));
  }

  private Decision key(RequestHead request, Url untracked, String keyedCookies) {
    if (settings.passThrough()) {
      return new Decision.Bypass(Reason.PASS_THROUGH, "pass-through");
    }
    Url url =
        settings.parameters().isEmpty()
            ? untracked
            : untracked.withTarget(targets.keyed(untracked.target()));
    String accept = Objects.requireNonNullElse(request.header(HttpHeaderNames.ACCEPT), "");
    boolean file = isStatic(url.path());
    if (!file && accept.regionMatches(true, 0, EVENT_STREAM, 0, EVENT_STREAM.length())) {
      return new Decision.Bypass(Reason.UPGRADE, "Accept");
    }
    Headers headers =
        file ? keyedHeaders.ofStaticFile(request, accept) : keyedHeaders.ofPage(request, accept);
    return new CacheKey(
        url,
        file ? Device.ANY : Device.of(request, settings),
        keyedCookies.isEmpty() ? headers : headers.plus("Cookie", keyedCookies),
        keyedBy);
  }

  /** The names in a response's Vary that add to its key: in lower case, and sorted. */
  public List<String> variesBy(Headers response) {
    return response.tokens("Vary").stream()
        .filter(
            name ->
                !FIXED_BY_KEY.contains(name)
                    && !settings.ignoredVary().contains(name)
                    && !settings.keyedHeaders().contains(name))
        .distinct()
        .sorted()
        .toList();
  }

  /**
   * Whether only a lifetime from the origin can get this page stored. Such an origin answers for
   * its Vary, as RFC 9111 has it, so a fetch may carry more of the reader's headers.
   */
  public boolean needsOriginsLifetime(CacheKey key, long now) {
    return settings.ttl().isZero() && settings.ruleFor(key.url().path(), now) == null;
  }

  /** The headers by which scripts ask for part of a page, in lower case. */
  public static List<String> partialPageHeaders() {
    return KeyedHeaders.partialPageHeaders();
  }

  /** Whether a path has the extension of a static file. */
  public static boolean isStatic(String path) {
    int dot = path.lastIndexOf('.');
    return dot > path.lastIndexOf('/')
        && STATIC_EXTENSIONS.contains(path.substring(dot + 1).toLowerCase(Locale.ROOT));
  }
}
