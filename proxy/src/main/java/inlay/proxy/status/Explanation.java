package inlay.proxy.status;

import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Directives;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.PathRule;
import inlay.proxy.policy.PolicySettings;
import inlay.proxy.policy.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Gathers an answer as labelled facts, which the command and the status page both just print. */
final class Explanation {
  private static final int MAX_TAGS = 200;

  /** In the order in which they count. */
  private static final List<String> LIFETIME_HEADERS =
      List.of("Inlay-Cache-Control", "CDN-Cache-Control", "Surrogate-Control", "Cache-Control");

  private static final List<String> OTHER_TELLING_HEADERS =
      List.of(
          "Expires", "Pragma", "Age", "Vary", "Location", "Content-Type", "Content-Disposition");

  record Fact(String label, String text) {}

  /**
   * The answer.
   *
   * @param outcome what would become of the request, as in the metrics; or {@code unknown}
   * @param reason as in Cache-Status; may be empty
   */
  record Answer(
      String url,
      String outcome,
      String reason,
      String summary,
      List<Advice> causes,
      List<Fact> facts) {}

  private final String url;
  private final List<Advice> causes = new ArrayList<>();
  private final List<Fact> facts = new ArrayList<>();
  private String outcome = "unknown";
  private String reason = "";
  private String summary = "";

  Explanation(RequestHead request) {
    this.url = request.url().toString();
  }

  Explanation conclude(Outcome result, String sentence) {
    outcome = result.label();
    return summarise(sentence);
  }

  Explanation conclude(Outcome result, Reason why) {
    reason = why.label();
    return conclude(result, Text.sentence("not cached, because " + why.meaning()));
  }

  Explanation summarise(String sentence) {
    summary = sentence;
    return this;
  }

  Explanation blame(List<Advice> more) {
    causes.addAll(more);
    return this;
  }

  Explanation fact(String label, String text) {
    facts.add(new Fact(label, text));
    return this;
  }

  static String describe(CacheKey key) {
    var text = new StringJoiner(", ").add(key.url().toString());
    text.add("device " + key.device().name().toLowerCase(Locale.ROOT).replace('_', '-'));
    key.headers().forEach((name, value) -> text.add(name + ": " + value));
    return text.toString();
  }

  /** The lines of the origin's response that bear on storing it. */
  void response(int status, Headers headers) {
    fact("Origin", "status " + status);
    Stream.concat(LIFETIME_HEADERS.stream(), OTHER_TELLING_HEADERS.stream())
        .filter(headers::has)
        .forEach(name -> fact("Origin", name + ": " + headers.text(name)));
    headers
        .all("Set-Cookie")
        .forEach(cookie -> fact("Origin", "Set-Cookie: " + Advice.cookieName(cookie) + "=..."));
  }

  void age(Freshness freshness, long now) {
    long left = freshness.ttlSeconds(now);
    fact(
        "Age",
        Text.duration(freshness.ageSeconds(now))
            + (left < 0 ? ", expired " + Text.duration(-left) + " ago" : "")
            + (left >= 0 ? ", fresh for " + Text.duration(left) + " more" : ""));
  }

  void stored(StoredResponse stored, CacheKey key, PolicySettings settings) {
    Freshness freshness = stored.freshness();
    fact(
        "Lifetime",
        Text.duration((freshness.expiresAt() - freshness.bornAt()) / 1_000)
            + ", from "
            + givenBy(stored.headers())
                .orElseGet(() -> setBy(key, settings, freshness.fetchedAt())));
    List<String> tags = stored.tags();
    String shown = String.join(" ", tags.subList(0, Math.min(MAX_TAGS, tags.size())));
    fact(
        "Tags",
        (tags.isEmpty() ? "none" : shown)
            + (tags.size() > MAX_TAGS ? " and " + (tags.size() - MAX_TAGS) + " more" : ""));
    blame(Advice.ofVary(stored.variant().names()));
  }

  private static Optional<String> givenBy(Headers headers) {
    return Stream.concat(
            LIFETIME_HEADERS.stream()
                .filter(
                    name ->
                        Stream.of("max-age", "s-maxage", "no-cache")
                            .anyMatch(Directives.parse(headers.text(name))::has)),
            Stream.of("Expires", "Pragma").filter(headers::has))
        .findFirst()
        .map(name -> "the origin's " + name + ": " + headers.text(name));
  }

  private static String setBy(CacheKey key, PolicySettings settings, long fetchedAt) {
    PathRule rule = settings.ruleFor(key.url().path(), fetchedAt);
    return rule == null ? "pages.ttl" : "the rule for " + rule.path() + " in pages.rules";
  }

  Explanation block(BlockRef ref, Fragment fragment, boolean tried, long now) {
    return fact(
        "Block",
        fragment.isNone()
            ? ref.key()
                + (tried
                    ? " gave no fragment, so its placeholder shows; if a render failed, the node's log says why"
                    : " has no fragment in memory, so its placeholder may show")
            : fragment.key()
                + ", "
                + Text.duration(Math.max(0, now - fragment.madeAt()) / 1_000)
                + " old"
                + (fragment.until() <= now ? ", from the slot before" : ""));
  }

  Answer answer() {
    return new Answer(url, outcome, reason, summary, List.copyOf(causes), List.copyOf(facts));
  }
}
