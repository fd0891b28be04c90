package inlay.proxy.status;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Placeholder;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.flow.Trial;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.metrics.Vitals;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Reason;
import inlay.proxy.store.Page;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Answers "why is this page not cached?" by taking a request through the same decisions as a
 * reader's. Where memory has no fresh page, it asks the origin and stores nothing. A request that
 * bypasses the cache is never sent, since it might act: a login link, a cart, cron.
 */
public record Explainer(Vitals node, List<String> hosts) {
  private static final int MAX_BODY = 128 << 10;
  private static final int MAX_COOKIES = 200;
  private static final int MAX_BLOCKS = 100;
  private static final int MAX_OTHER_VARIANTS = 5;

  public Route route() {
    return Route.guarded(
        "POST",
        "/explain",
        MAX_BODY,
        call ->
            explain(ExplainRequest.parse(call.body()), call.request().loop())
                .thenApplyAsync(done -> Json.response(200, done.answer()), node.tiers().workers()));
  }

  private CompletableFuture<Explanation> explain(ExplainRequest question, EventLoop loop) {
    Request request = question.request(usualSite(), loop);
    var out = new Explanation(request);
    String host = request.host();
    if (!hosts.isEmpty() && !hosts.contains(host) && !hosts.contains(Url.withoutPort(host))) {
      return completedFuture(
          out.conclude(Outcome.REFUSED, "Refused with 421, because hosts does not list this host.")
              .fact("Hosts", String.join(" ", hosts)));
    }
    if (request.path().startsWith("/_inlay/")) {
      return completedFuture(out.conclude(Outcome.OWN, "Inlay answers this path itself."));
    }
    Decision decision = policy().decide(request, now());
    if (decision instanceof Decision.Bypass bypass) {
      return completedFuture(
          out.conclude(Outcome.BYPASS, bypass.reason()).blame(culprits(request, bypass)));
    }
    var key = (CacheKey) decision;
    out.fact("Key", Explanation.describe(key)).blame(Advice.ofParameters(key.url().target()));
    Optional<Page> fresh = lookUp(request, key, out);
    if (fresh.isPresent()) {
      return describe(fresh.get().copy(), key, question.fetch(), out);
    }
    if (!question.fetch()) {
      return completedFuture(out.summarise("No fresh page in memory; the origin was not asked."));
    }
    return new Trial(node.rules(), node.tiers(), node.origin())
        .run(request, key)
        .thenCompose(result -> judge(result, key, out))
        .exceptionally(
            thrown -> {
              OriginFailure failure = OriginFailure.of(thrown);
              return out.conclude(Outcome.ERROR, failure.reason())
                  .blame(List.of(Advice.of(failure.reason(), "")))
                  .fact("Origin", String.valueOf(failure.getMessage()));
            });
  }

  /** For a bare path: where most readers go, else the first of {@code hosts}, else the listener. */
  private Url.Absolute usualSite() {
    Optional<CacheKey> hottest =
        node.tiers().memory().hottest(1).stream().map(Page::key).findFirst();
    String host =
        hottest
            .map(key -> key.url().host())
            .or(() -> hosts.stream().findFirst())
            .orElseGet(
                () -> NetUtil.toSocketAddressString(node.listeners().get().get(0).address()));
    return new Url.Absolute(hottest.map(CacheKey::scheme).orElse("http"), new Url(host, "/"));
  }

  /** The policy stops at the first cookie that bypasses, but the operator has to deal with all. */
  private List<Advice> culprits(Request request, Decision.Bypass first) {
    Stream<Decision> all = Stream.of(first);
    if (first.reason() == Reason.COOKIE || first.reason() == Reason.SESSION) {
      Stream<Decision> alone =
          Stream.of(requireNonNull(request.header("Cookie")).split(";", -1))
              .limit(MAX_COOKIES)
              .map(cookie -> request.headers().copy().set("Cookie", cookie.strip()))
              .map(headers -> policy().decide(request.sibling(request.target(), headers), now()));
      all = Stream.concat(all, alone);
    }
    return all.filter(Decision.Bypass.class::isInstance)
        .map(Decision.Bypass.class::cast)
        .map(bypass -> Advice.of(bypass.reason(), bypass.culprit()))
        .distinct()
        .toList();
  }

  /** Says what memory holds, and gives the page if a reader would get it without a wait. */
  private Optional<Page> lookUp(Request request, CacheKey key, Explanation out) {
    List<Page> variants = node.tiers().memory().peek(key.url());
    Optional<Page> found =
        variants.stream()
            .filter(page -> page.key().sameVariant(key) && page.copy().variant().fits(request))
            .findFirst();
    if (found.isEmpty()) {
      variants.stream()
          .map(page -> (Explanation.describe(page.key()) + " " + page.copy().variant().values()))
          .limit(MAX_OTHER_VARIANTS)
          .forEach(other -> out.fact("Other key", other.replaceAll("\\s+", " ").strip()));
      return found;
    }
    Page page = found.get();
    Verdict verdict = page.verdict(node.purges(), node.rules().configHash());
    Freshness.Plan plan = page.freshness().plan(verdict, now(), node.purges().disconnectedSince());
    out.age(page.freshness(), now());
    if (verdict != Verdict.VALID) {
      out.fact("Purged", verdict == Verdict.HARD ? "yes" : "softly, or the settings have changed");
    }
    if (node.purges().disconnectedSince() != 0) {
      out.fact("Redis", "out of reach, so lifetimes are shortened");
    }
    if (plan == Freshness.Plan.FETCH) {
      if (page.freshness().allowsStaleIfError(verdict, now())) {
        out.fact("Old copy", "readers get it whenever the origin fails");
      }
      return Optional.empty();
    }
    out.fact("Status", Integer.toString(page.copy().status()));
    if (plan == Freshness.Plan.SERVE_STALE_AND_REFRESH) {
      out.conclude(Outcome.STALE, "Cached, but stale: a reader gets it while one fetch runs.");
    } else {
      out.conclude(Outcome.HIT, "Cached: a reader gets it from memory.");
    }
    return found;
  }

  private CompletableFuture<Explanation> judge(Trial.Result result, CacheKey key, Explanation out) {
    out.response(result.status(), result.headers());
    Page.Copy copy = result.copy();
    if (copy == null) {
      Reason reason = requireNonNull(result.refusal());
      return completedFuture(
          out.conclude(Outcome.UNSTORED, reason)
              .blame(
                  Advice.ofResponse(reason, result.status(), result.headers(), key.url().path())));
    }
    if (copy.freshness().isReusable()) {
      out.conclude(Outcome.MISS, "Cacheable, but not in memory now: the next request stores it.");
    } else {
      out.conclude(Outcome.MISS, "Stored, but the origin wants to be asked for every reader.")
          .blame(List.of(Advice.of(Reason.EXPIRED, "")));
    }
    return describe(copy, key, true, out);
  }

  private CompletableFuture<Explanation> describe(
      Page.Copy copy, CacheKey key, boolean mayRender, Explanation out) {
    out.copy(copy, key, policy().settings());
    Map<String, BlockRef> refs = new LinkedHashMap<>();
    copy.template().placeholders().stream()
        .map(Placeholder::ref)
        .forEach(ref -> refs.putIfAbsent(ref.key(), ref));
    CompletableFuture<Explanation> done = completedFuture(out);
    for (BlockRef ref : refs.values().stream().limit(MAX_BLOCKS).toList()) {
      Block block = node.rules().blocks().get(ref.name());
      if (block == null) {
        done = done.thenApply(same -> out.fact("Include", String.join(" ", ref.params().values())));
      } else {
        CompletableFuture<Fragment> fragment =
            mayRender
                ? block.resolve(ref)
                : completedFuture(requireNonNullElse(block.ready(ref, now()), Fragment.NONE));
        done = done.thenCombine(fragment, (same, shown) -> out.block(ref, shown, mayRender, now()));
      }
    }
    return done;
  }

  private CachePolicy policy() {
    return node.rules().policy();
  }

  private long now() {
    return node.tiers().clock().millis();
  }
}
