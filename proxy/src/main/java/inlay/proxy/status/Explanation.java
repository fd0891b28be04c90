package inlay.proxy.status;

import com.fasterxml.jackson.annotation.JsonProperty;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.config.Units;
import inlay.proxy.cookies.CookieVerdict;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Directives;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.PathRule;
import inlay.proxy.policy.PolicySettings;
import inlay.proxy.policy.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The JSON body that {@code POST /explain} returns. The command and the status page print it. */
@SuppressWarnings("UnusedVariable") // Jackson reads the fields.
final class Explanation {
  private static final int MAX_TAGS = 200;

  record Fact(String label, String text) {}

  @JsonProperty private final String url;

  /** What would become of the request, as in the metrics. */
  @JsonProperty private String outcome = "unknown";

  /** As in Cache-Status; may be empty. */
  @JsonProperty private String reason = "";

  @JsonProperty private String summary = "";
  private final List<Advice> causes = new ArrayList<>();
  @JsonProperty private final List<Fact> facts = new ArrayList<>();

  Explanation(RequestHead request) {
    this.url = request.url().toString();
  }

  Explanation conclude(Outcome result, String sentence) {
    outcome = result.label();
    return summarise(sentence);
  }

  Explanation conclude(Outcome result, Reason why) {
    reason = why.label();
    return conclude(result, notCached(why));
  }

  static String notCached(Reason why) {
    return "Not cached, because " + why.meaning() + ".";
  }

  Explanation summarise(String sentence) {
    summary = sentence;
    return this;
  }

  Explanation addCauses(List<Advice> more) {
    causes.addAll(more);
    return this;
  }

  @JsonProperty
  List<Advice> causes() {
    return MergedAdvice.all(causes);
  }

  Explanation fact(String label, String text) {
    facts.add(new Fact(label, text));
    return this;
  }

  void cookie(CookieVerdict verdict) {
    fact(
        "Cookie",
        verdict.cookie().name() + ": " + verdict.effect().label() + ", because " + verdict.why());
  }

  static String describe(CacheKey key) {
    var text = new StringJoiner(", ").add(key.url().toString());
    text.add("device " + key.device().name().toLowerCase(Locale.ROOT).replace('_', '-'));
    key.headers().forEach((name, value) -> text.add(name + ": " + value));
    return text.toString();
  }

  /** Adds the status, and the headers that decide whether the response is stored. */
  void response(int status, Headers headers) {
    fact("Origin", "status " + status);
    Advice.evidence(headers).forEach(line -> fact("Origin", line));
  }

  void age(long age, long left) {
    fact(
        "Age",
        seconds(age)
            + (left < 0 ? ", expired " + seconds(-left) + " ago" : "")
            + (left >= 0 ? ", fresh for " + seconds(left) + " more" : ""));
  }

  void stored(StoredResponse stored, CacheKey key, PolicySettings settings) {
    Freshness freshness = stored.freshness();
    fact(
        "Lifetime",
        seconds((freshness.expiresAt() - freshness.bornAt()) / 1_000)
            + ", from "
            + givenBy(stored.headers())
                .orElseGet(() -> setBy(key, settings, freshness.fetchedAt())));
    List<String> tags = stored.tags();
    String shown = String.join(" ", tags.subList(0, Math.min(MAX_TAGS, tags.size())));
    fact(
        "Tags",
        (tags.isEmpty() ? "none" : shown)
            + (tags.size() > MAX_TAGS ? " and " + (tags.size() - MAX_TAGS) + " more" : ""));
    stored
        .regions()
        .list()
        .forEach(
            region ->
                fact(
                    "Region",
                    "renewed apart from the page after a purge of "
                        + String.join(" ", region.tags())));
    addCauses(Advice.ofVary(stored.variant().names()));
  }

  private static Optional<String> givenBy(Headers headers) {
    return Stream.concat(
            Advice.LIFETIME_HEADERS.stream()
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

  /** {@code ifNone} says why there may be no fragment. */
  Explanation block(BlockRef ref, Fragment fragment, String ifNone, long now) {
    String age = seconds(Math.max(0, now - fragment.madeAt()) / 1_000) + " old";
    String slot = fragment.until() <= now ? ", from the slot before" : "";
    return fact(
        "Block", fragment.isNone() ? ref.key() + " " + ifNone : fragment.key() + ", " + age + slot);
  }

  private static String seconds(long seconds) {
    return Units.show(Duration.ofSeconds(seconds));
  }
}
