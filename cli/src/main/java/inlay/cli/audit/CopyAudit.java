package inlay.cli.audit;

import inlay.cli.audit.Finding.Level;
import inlay.cli.crawl.DryRun;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Variant;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Compares what the origin sends to the readers who would share one stored copy of a page. Each
 * asks as they would with no cache in the way.
 */
final class CopyAudit {
  /**
   * Renders for each reader. With so many, a page that picks one of two texts at random looks like
   * a leak once in 65,536 comparisons.
   */
  private static final int ROUNDS = 8;

  private static final int ROUNDS_IF_SEEN_BEFORE = 4;

  private final DryRun origin;
  private final Url url;
  private final Persona first;
  private final CacheKey key;
  private final List<Rendering> baseline = new ArrayList<>();

  CopyAudit(DryRun origin, Url url, Persona first, CacheKey key) {
    this.origin = origin;
    this.url = url;
    this.first = first;
    this.key = key;
  }

  /** The fetch that would fill the cache. */
  DryRun.Fetched stored() throws IOException, InterruptedException {
    DryRun.Fetched fetched = origin.neutral(first.request(url), key);
    requireSuccess(fetched.status());
    return fetched;
  }

  /** Renders the page once more for its first reader. */
  BufferedResponse render() throws IOException, InterruptedException {
    BufferedResponse result = fetch(first);
    baseline.add(new Rendering(Rendering.text(result)));
    return result;
  }

  /** Whether the stored copy of this response would be served to another reader. */
  boolean isShared(DryRun.Fetched stored, Persona other) {
    RequestHead request = other.request(url);
    return origin.decide(request).equals(key)
        && Variant.of(first.request(url), origin.policy().variesBy(stored.headers())).fits(request);
  }

  /**
   * Renders for the two readers alternately, until they no longer differ or chance is ruled out.
   * Alternating keeps an edit or a clock from looking like a difference between them.
   *
   * @param confirmed the findings that chance has been ruled out for, on any page
   */
  Optional<Finding> compare(Persona other, DryRun.Fetched stored, Set<Finding> confirmed)
      throws IOException, InterruptedException {

    List<Rendering> theirs = new ArrayList<>();
    baseline.subList(0, Math.max(0, baseline.size() - 2)).clear();
    while (true) {
      BufferedResponse result = fetch(other);
      theirs.add(new Rendering(other.withoutOwnQuery(Rendering.text(result))));
      List<String> diff = ResponseDiff.between(baseline, theirs);
      if (diff.isEmpty()) {
        return Optional.empty();
      }
      Finding finding = explain(other, stored, diff);
      if (theirs.size() >= (confirmed.contains(finding) ? ROUNDS_IF_SEEN_BEFORE : ROUNDS)) {
        confirmed.add(finding);
        return Optional.of(finding);
      }
      render();
    }
  }

  /** Whether a fetch that fills the cache would carry what sets this reader apart. */
  private boolean reachesOrigin(Persona other) {
    RequestHead theirs = other.request(url);
    List<String> optional = OriginRequestHeaders.optional(theirs, origin.policy().settings());
    return origin.policy().needsOriginsLifetime(key, System.currentTimeMillis())
        && !Variant.of(theirs, optional).fits(first.request(url));
  }

  private BufferedResponse fetch(Persona reader) throws IOException, InterruptedException {
    BufferedResponse response = origin.asSent(reader.request(url));
    requireSuccess(response.status());
    return response;
  }

  /** What a failing origin sends says nothing about readers. */
  private static void requireSuccess(int status) throws IOException {
    if (Cacheability.isFailure(status)) {
      throw new IOException("it answered " + status);
    }
  }

  private Finding explain(Persona other, DryRun.Fetched stored, List<String> diff) {
    String differs =
        "The page differs for a reader "
            + other.name()
            + (other.kind().equals("device") ? ", beside one " + first.name() : "")
            + ". ";
    if (other.kind().equals("neutral")) {
      return new Finding(
          Level.LEAK,
          other.kind(),
          differs
              + "That is the page that every reader would get. If the origin takes Inlay for a crawler, exempt that User-Agent there, and purge everything.",
          diff);
    }
    if (!isShared(stored, other)) {
      return new Finding(
          Level.NOTE,
          other.kind(),
          differs + "Inlay keeps a separate copy for them, so no setting is needed.");
    }
    return reachesOrigin(other)
        ? new Finding(
            Level.LEAK,
            other.kind(),
            differs
                + "With pages.ttl at 0s, whoever comes first decides what both see. "
                + fix(other),
            diff)
        : new Finding(
            Level.TAILORED,
            other.kind(),
            differs
                + "Inlay keeps that from the origin, so nothing leaks, but they would get the plain page. "
                + fix(other),
            diff);
  }

  private String fix(Persona other) {
    return switch (other.kind()) {
      case "cookies" ->
          "List the cookie under cookies.key or cookies.session, or move the change into a script.";
      case "consent" ->
          "List the consent cookie that the origin reads under cookies.key, such as wp_consent_*, cmplz_marketing or cookie_notice_accepted.";
      case "language" ->
          "Add Accept-Language to pages.key-headers, or have the origin name it in Vary.";
      case "country" ->
          "Add the CDN's country header, such as CF-IPCountry, to pages.key-headers, and the CDN to trusted-proxies.";
      case "address" ->
          "Have the origin go by a country header that is in pages.key-headers, or give the path a rule with \"bypass: true\" in pages.rules.";
      case "crawler" -> "If search engines should see this, set pages.search-engines to true.";
      case "partial" ->
          "Add the header that the origin goes by, such as Sec-Fetch-Dest, to pages.key-headers.";
      case "campaign" -> "Move the change into a script.";
      default ->
          origin.policy().settings().byDevice()
              ? "Have the origin name what it looks at in Vary, or send all browsers the same."
              : "Set pages.by-device to true.";
    };
  }
}
