package inlay.proxy.cdn;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.assemble.HitCounter;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.http.Headers;
import inlay.proxy.http.HttpDates;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Directives;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Tells a CDN what it may do with each response. It may store only what Inlay has stored, can purge
 * there, and would give to every reader whom the CDN takes for the same. All else is private.
 */
public final class CdnResponses {
  /** Says why a stored page may not be stored at the CDN. */
  static final String REFUSAL_HEADER = "Inlay-CDN-Bypass";

  private static final long MAX_PREPARED_BYTES = 8 << 20;
  private static final String FORWARDED_HOST = "x-forwarded-host";

  /** Why a file that is the same for everyone may have been too much for Inlay to store. */
  private static final Set<String> LARGE_FILES =
      Set.of(Reason.TOO_LARGE.label(), Reason.RANGE.label());

  private final CdnSettings settings;
  private final HeaderDialect dialect;
  private final CdnTags tags;
  private final CachePolicy policy;
  private final Variations variations;
  private final CdnLifetime lifetime;
  private final CdnInvalidations invalidations;
  private final InstantSource clock;

  /** By the hit counter, which identifies a page without keeping it in memory. */
  private final Cache<HitCounter, Prepared> prepared =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_PREPARED_BYTES)
          .weigher(
              (HitCounter page, Prepared made) ->
                  made.headers().weight() + 100 * made.parts().size())
          .build();

  /**
   * A page's headers for the CDN, all but its lifetime.
   *
   * @param parts identifies what they were made from
   * @param browsers null if the CDN may not store the page
   */
  private record Prepared(List<Object> parts, Headers headers, @Nullable BrowserCaching browsers) {}

  public CdnResponses(
      CdnSettings settings,
      CachePolicy policy,
      PageCache cache,
      CdnPurges purges,
      InstantSource clock) {
    this.settings = settings;
    this.dialect = settings.dialect();
    this.tags = settings.tags();
    this.policy = policy;
    this.variations = new Variations(policy, cache);
    this.lifetime = new CdnLifetime(cache, settings.ttl().toMillis(), purges::areArriving);
    this.invalidations = new CdnInvalidations(policy.targets(), cache, purges, clock);
    this.clock = clock;
  }

  public void share(FairShares.Member shares) {
    shares.share("headers for CDNs", List.of(prepared));
  }

  /** For a response from a stored page. {@code isPrivate} if a part of it is the reader's own. */
  public Response forStored(
      Response response, RequestHead request, PageParts parts, boolean isPrivate) {
    String refusal = isPrivate ? "private" : refusalOf(request, response.status());
    if (refusal != null) {
      return with(response, refused(response.headers(), refusal));
    }
    long now = clock.millis();
    List<CacheEntry> shown = parts.pages();
    List<CacheEntry> pages = new ArrayList<>(shown);
    shown.forEach(page -> pages.addAll(variations.twins(page, now)));
    List<PageParts.Shown> fragments = parts.fragments();
    Prepared made = prepared(pages, fragments);
    BrowserCaching browsers = made.browsers();
    if (browsers == null) {
      return with(response, made.headers());
    }
    long seconds = lifetime.seconds(pages, fragments, parts.isProvisional(), now);
    Headers own =
        dialect
            .lifetime(browsers.at(pages.get(0).freshness().ageSeconds(now)), seconds)
            .plus("Date", HttpDates.format(now))
            .plus(response.ownHeaders().without("Age"));
    return new Response(
        response.status(), made.headers(), own, response.content(), response.cacheStatus());
  }

  /** Sees to the handler's responses that are not from a stored page. */
  public RequestHandler guarding(RequestHandler handler) {
    return request ->
        handler
            .handle(request)
            .thenApply(
                response -> {
                  invalidations.note(request.head(), response);
                  return forUnstored(request.head(), response);
                });
  }

  /** For another site's response, which the CDN would store under this site's URL. */
  public Response forOtherSite(Response response) {
    return settings.vary().contains(FORWARDED_HOST) || response.status() == 101
        ? response
        : with(response, dialect.unstorable(response.headers()));
  }

  private Response forUnstored(RequestHead request, Response response) {
    Outcome outcome = response.outcome();
    Headers headers = response.headers();
    boolean stored = outcome == Outcome.HIT || outcome == Outcome.STALE || outcome == Outcome.MISS;
    boolean ownScript =
        outcome == Outcome.OWN && headers.text(HeaderDialect.CACHE_CONTROL).startsWith("public");
    if (stored || ownScript || response.status() == 101) {
      return response;
    }
    if (isLargeFile(request, response)) {
      String target = policy.targets().normalized(request.target());
      var subject = new PurgeSubject(request.url().hostWithoutPort(), target, List.of());
      return with(
          response, dialect.tagged(headers, tags.forResponse(tags.of(subject), dialect.maxTags())));
    }
    return with(response, dialect.unstorable(headers));
  }

  /** Such a file, a podcast for one, keeps the origin's word on caching. */
  private boolean isLargeFile(RequestHead request, Response response) {
    return LARGE_FILES.contains(response.reason())
        && response.status() / 100 == 2
        && CachePolicy.isStatic(request.path())
        && refusalOf(request, response.status()) == null
        && policy.variesBy(response.headers()).isEmpty()
        && policy.decide(request, clock.millis()) instanceof CacheKey key
        && !Variations.isForFewReaders(key)
        && ResponseHeaders.isShareable(response.status(), response.headers(), clock.millis());
  }

  /**
   * A redirect often depends on the scheme, which a CDN may leave out of its key. A CDN also passes
   * on a reader's X-Forwarded-Host, which would store one host's page under another's URL.
   */
  private @Nullable String refusalOf(RequestHead request, int status) {
    if (status / 100 == 3 || status == 416) {
      return "status";
    }
    boolean otherHost =
        !request.host().equalsIgnoreCase(request.header(HttpHeaderNames.HOST))
            && !settings.vary().contains(FORWARDED_HOST);
    return otherHost ? "vary " + FORWARDED_HOST : null;
  }

  private Prepared prepared(List<CacheEntry> pages, List<PageParts.Shown> fragments) {
    List<Object> parts = new ArrayList<>(pages.size() + fragments.size());
    pages.forEach(page -> parts.add(page.hitCounter()));
    fragments.forEach(shown -> parts.add(shown.fragment().stamp()));
    Prepared known = prepared.getIfPresent(pages.get(0).hitCounter());
    if (known == null || !known.parts().equals(parts)) {
      known = prepare(parts, pages, fragments);
      prepared.put(pages.get(0).hitCounter(), known);
    }
    return known;
  }

  private Prepared prepare(
      List<Object> parts, List<CacheEntry> pages, List<PageParts.Shown> fragments) {
    Headers headers = pages.get(0).headers();
    Set<String> varies = new TreeSet<>();
    List<String> all = new ArrayList<>();
    for (CacheEntry page : pages) {
      if (!isShareable(page)) {
        return new Prepared(parts, refused(headers, "private"), null);
      }
      CacheKey key = page.key();
      varies.addAll(variations.of(page, pages.stream().anyMatch(other -> areTwins(page, other))));
      all.addAll(
          tags.of(
              new PurgeSubject(
                  key.url().hostWithoutPort(), key.purgeTarget(), page.response().tags())));
    }
    List<String> unheeded = varies.stream().filter(name -> !settings.variesBy(name)).toList();
    if (!unheeded.isEmpty()) {
      return new Prepared(parts, refused(headers, "vary " + String.join(" ", unheeded)), null);
    }
    for (PageParts.Shown shown : fragments) {
      all.add(tags.of(shown.ref()));
      all.addAll(tags.of(shown.fragment().stamp().subject()));
    }
    Headers rest =
        dialect.withoutInstructions(headers).without("Date", "Vary", HeaderDialect.CACHE_CONTROL);
    return new Prepared(
        parts,
        dialect.tagged(
            ResponseHeaders.varying(rest, vary(pages.get(0), varies)),
            tags.forResponse(all, dialect.maxTags())),
        BrowserCaching.of(headers, dialect.usesSharedMaxAge()));
  }

  private static boolean areTwins(CacheEntry one, CacheEntry other) {
    return one.key().url().equals(other.key().url()) && one.key().device() != other.key().device();
  }

  /** Inlay-Cache-Control can get a page stored that is private to every other cache. */
  private static boolean isShareable(CacheEntry page) {
    Directives directives = Directives.parse(page.headers().text(HeaderDialect.CACHE_CONTROL));
    return page.freshness().isReusable()
        && !directives.has("private")
        && !directives.has("no-store")
        && !Variations.isForFewReaders(page.key());
  }

  /**
   * A CDN that follows Vary also gets the headers for which Inlay would answer otherwise. A
   * signed-in reader then never gets its anonymous copy, however it is set up.
   */
  private List<String> vary(CacheEntry page, Set<String> varies) {
    Set<String> names = new TreeSet<>(varies);
    if (page.headers().tokens("Vary").contains("accept-encoding")) {
      names.add("accept-encoding");
    }
    if (dialect.followsVary()) {
      boolean file = CachePolicy.isStatic(page.key().url().path());
      names.addAll(file ? HeaderDialect.SCHEME_HEADERS : HeaderDialect.SELECTING_HEADERS);
    }
    return List.copyOf(names);
  }

  private Headers refused(Headers headers, String why) {
    return dialect.unstorable(headers).with(REFUSAL_HEADER, why);
  }

  private static Response with(Response response, Headers headers) {
    return new Response(
        response.status(),
        headers,
        response.ownHeaders(),
        response.content(),
        response.cacheStatus());
  }
}
