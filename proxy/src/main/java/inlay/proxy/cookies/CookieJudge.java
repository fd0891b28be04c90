package inlay.proxy.cookies;

import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.CacheLookup;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cookies.CookieVerdict.Effect;
import inlay.proxy.cookies.CookieVerdict.Ground;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cookie;
import inlay.proxy.policy.CookieRules.Listing;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.Targets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides by evidence what the lists of names leave open. It does no I/O, and compares no
 * responses: junk values would teach it to ignore a cookie that matters.
 */
public record CookieJudge(CachePolicy policy, PageCache cache, CookieEvidence evidence) {
  /** A browser keeps 180 cookies for a site. Only a junk request has more. */
  private static final int MAX_COOKIES = 200;

  /**
   * What becomes of a request, and of each of its cookies.
   *
   * @param neutral the key that the request would have with only those of {@code cookies.key}
   * @param unshared the header that would be keyed if more readers sent it, or empty
   */
  public record Judgement(
      Decision decision, Decision neutral, List<CookieVerdict> verdicts, String unshared) {}

  /** {@code listed} is the policy's decision, which stands unless {@link #isForCookies}. */
  public Judgement judge(RequestHead request, Decision listed, long now) {
    List<Cookie> cookies = Cookie.allOf(request);
    if (cookies.isEmpty()
        || cookies.size() > MAX_COOKIES
        || !(listed instanceof CacheKey || isForCookies(listed))) {
      return new Judgement(listed, listed, List.of(), "");
    }
    List<Listing> listings = new ArrayList<>(cookies.size());
    List<Cookie> inKey = new ArrayList<>(0);
    for (Cookie cookie : cookies) {
      Listing listing = policy.cookies().listing(cookie.name());
      listings.add(listing);
      if (listing == Listing.KEYED) {
        inKey.add(cookie);
      }
    }
    if (!(policy.keyedBy(request, inKey) instanceof CacheKey neutral)) {
      return new Judgement(listed, listed, List.of(), "");
    }
    CacheEntry stored =
        cache.peek(neutral, request) instanceof CacheLookup.Present found ? found.entry() : null;
    if (stored != null && isAsset(stored)) {
      List<CookieVerdict> dropped =
          cookies.stream()
              .filter(cookie -> !inKey.contains(cookie))
              .map(cookie -> new CookieVerdict(cookie, Ground.ASSET))
              .toList();
      return new Judgement(neutral, neutral, dropped, "");
    }
    CodeVersion code =
        stored == null ? evidence.expectedFor(neutral.url()) : CodeVersion.of(stored);
    List<CookieVerdict> verdicts = new ArrayList<>(cookies.size());
    List<Cookie> open = new ArrayList<>(0);
    boolean personal = false;
    for (int i = 0; i < cookies.size(); i++) {
      CookieVerdict verdict = verdict(cookies.get(i), listings.get(i), neutral.url(), code, now);
      verdicts.add(verdict);
      if (verdict.effect() == Effect.BYPASS) {
        open.add(verdict.cookie());
        personal |= listings.get(i) != Listing.UNLISTED;
      }
    }
    if (open.isEmpty()) {
      return new Judgement(neutral, neutral, verdicts, "");
    }
    String header = personal ? "" : Cookie.header(open);
    if (personal || !evidence.shared.contains(header)) {
      Decision bypass =
          listings.contains(Listing.SESSION)
              ? listed
              : new Decision.Bypass(Reason.COOKIE, open.get(0).name());
      return new Judgement(bypass, neutral, verdicts, header);
    }
    inKey.addAll(open);
    verdicts.replaceAll(
        each ->
            each.effect() == Effect.BYPASS
                ? new CookieVerdict(each.cookie(), Ground.SHARED)
                : each);
    return new Judgement(policy.keyedBy(request, inKey), neutral, verdicts, "");
  }

  /** Whether a decision is a bypass that only the request's cookies caused. */
  public static boolean isForCookies(Decision decision) {
    return decision instanceof Decision.Bypass bypass
        && (bypass.reason() == Reason.COOKIE || bypass.reason() == Reason.SESSION);
  }

  /** Counts a reader towards those who share their cookies. */
  public void count(Judgement judgement, RequestHead request) {
    if (!judgement.unshared.isEmpty()) {
      evidence.shared.count(judgement.unshared, request.client());
    }
  }

  /** Whether the cookies that were dropped may be dropped for this page, which is no asset. */
  public boolean holdsFor(Judgement judgement, Url url, @Nullable CodeVersion page, long now) {
    for (CookieVerdict verdict : judgement.verdicts) {
      if (verdict.ground() == Ground.ASSET) {
        return false;
      }
      if (verdict.ground() == Ground.NOT_NAMED) {
        CodeSearch.Finding found =
            page == null ? null : evidence.search.find(url, page, verdict.cookie().name(), now);
        if (found == null || !found.place().isEmpty()) {
          return false;
        }
      }
    }
    return true;
  }

  /** Whether an entry is a script, style, font or image that serves every reader. */
  public static boolean isAsset(CacheEntry entry) {
    Headers headers = entry.response().headers();
    return CachePolicy.isStatic(entry.key().url().path())
        && entry.response().status() == 200
        && MediaType.of(headers).isAsset()
        && !headers.tokens("Vary").contains("cookie");
  }

  private CookieVerdict verdict(
      Cookie cookie, Listing listing, Url url, @Nullable CodeVersion code, long now) {
    return switch (listing) {
      case SESSION -> new CookieVerdict(cookie, Ground.SESSION);
      case HARMLESS -> new CookieVerdict(cookie, Ground.HARMLESS);
      case KEYED -> new CookieVerdict(cookie, Ground.IN_SETTINGS);
      case COMMENTER, UNLISTED -> byEvidence(cookie, listing, url, code, now);
    };
  }

  private CookieVerdict byEvidence(
      Cookie cookie, Listing listing, Url url, @Nullable CodeVersion code, long now) {
    CodeSearch.Finding found =
        code == null ? null : evidence.search.find(url, code, cookie.name(), now);
    if (found != null && !found.place().isEmpty()) {
      return new CookieVerdict(cookie, Ground.NAMED, found.place());
    }
    // WordPress sets a commenter's cookies, but the plugin fills the form from them in the browser.
    if (listing != Listing.COMMENTER
        && evidence.isSetByOrigin(
            found == null ? Targets.asPhpReads(cookie.name()) : found.nameAsPhpReads())) {
      return new CookieVerdict(cookie, Ground.SET_BY_ORIGIN);
    }
    if (found == null) {
      return new CookieVerdict(cookie, code == null ? Ground.NO_PLUGIN : Ground.NOT_SEARCHED);
    }
    return new CookieVerdict(cookie, Ground.NOT_NAMED);
  }
}
