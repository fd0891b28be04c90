package inlay.proxy.status;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.UnknownMarkers;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.CacheLookup;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.cookies.CookieJudge;
import inlay.proxy.cookies.CookieVerdict;
import inlay.proxy.fetch.FetchResult;
import inlay.proxy.fetch.Fetcher;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.members.UnsharedPages;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.Reason;
import inlay.proxy.server.Redirects;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * Answers "why is this page not cached?" by taking a request through the same decisions as a
 * reader's. Where memory has no fresh page, it asks the origin and stores nothing. A request that
 * bypasses the cache is never sent, since it might have side effects, as a login link, a cart or
 * cron does.
 */
public record Explainer(
    CachePolicy policy,
    CookieJudge judge,
    UnsharedPages unshared,
    PageCache cache,
    Fetcher fetcher,
    Map<String, Block> blocks,
    List<String> hosts,
    Redirects redirects,
    InstantSource clock) {
  private static final int MAX_BODY = 128 << 10;

  private static final int MAX_BLOCKS = 100;
  private static final int MAX_OTHER_VARIANTS = 5;

  /** {@code listener} gives the address at which readers connect. */
  public Route route(EventLoopGroup loops, Supplier<InetSocketAddress> listener, Executor workers) {
    return Route.guarded(
        "POST",
        "/explain",
        MAX_BODY,
        call ->
            explain(ExplainRequest.parse(call.body()), usualSite(listener.get()), loops.next())
                .thenApplyAsync(done -> Json.response(200, done), workers));
  }

  private CompletableFuture<Explanation> explain(
      ExplainRequest question, Url site, EventLoop loop) {
    RequestHead request = question.request(site);
    var out = new Explanation(request);
    if (!hosts.isEmpty() && !request.url().isAmong(hosts)) {
      return completedFuture(
          out.conclude(Outcome.REFUSED, "Refused with 421, because hosts does not list this host.")
              .fact("Hosts", String.join(" ", hosts)));
    }
    if (request.path().startsWith("/_inlay/")) {
      return completedFuture(out.conclude(Outcome.OWN, "Inlay answers this path itself."));
    }
    Url destination = redirects.destination(request.url());
    if (!destination.equals(request.url())) {
      return completedFuture(
          out.conclude(Outcome.OWN, "Inlay redirects it, by the setting redirect or tls.acme.")
              .fact("Leads to", destination.toString()));
    }
    CookieJudge.Judgement judgement = judge.judge(request, policy.decide(request, now()), now());
    judgement.verdicts().forEach(out::cookie);
    describeMembers(request.url(), out);
    Decision decision = judgement.decision();
    if (decision instanceof Decision.Bypass bypass) {
      return completedFuture(
          out.conclude(Outcome.BYPASS, bypass.reason())
              .addCauses(bypassCauses(bypass, judgement.verdicts())));
    }
    var key = (CacheKey) decision;
    out.fact("Key", Explanation.describe(key)).addCauses(Advice.ofParameters(key.url().target()));
    CacheLookup lookup = cache.peek(key, request);
    describeMemory(lookup, key, request, out);
    if (lookup instanceof CacheLookup.Servable found) {
      return describe(found.entry().response(), key, question, out);
    }
    if (!question.fetch()) {
      return completedFuture(out.summarise("No fresh page in memory; the origin was not asked."));
    }
    return fetcher
        .fetch(Request.of(request, loop), key, lookup.variesBy(), Optional.empty())
        .thenCompose(result -> describeFetch(result, key, question, out));
  }

  /** Goes by what members' own requests have shown, so no session is ever sent to the origin. */
  private void describeMembers(Url url, Explanation out) {
    long copies =
        cache.variantsOf(url).stream()
            .filter(entry -> entry.key().isForMembers() && !cache.isPurged(entry))
            .count();
    if (copies > 0) {
      out.fact("Members", "copies that groups of signed-in readers share: " + copies);
    }
    unshared
        .recent(now())
        .filter(finding -> finding.host().equals(url.host()) && finding.path().equals(url.path()))
        .limit(MAX_OTHER_VARIANTS)
        .forEach(finding -> out.addCauses(List.of(Advice.ofUnshared(finding.why()))));
  }

  /** For a bare path: where most readers go, else where the first host or the listener leads. */
  private Url usualSite(InetSocketAddress listener) {
    String host = hosts.stream().findFirst().orElse(NetUtil.toSocketAddressString(listener));
    return redirects.destination(
        cache.hottest().stream()
            .map(entry -> entry.key().url().withTarget("/"))
            .findFirst()
            .orElse(new Url("http", host, "/")));
  }

  /** One cookie is enough for a bypass, but the operator has to deal with all. */
  private static List<Advice> bypassCauses(Decision.Bypass bypass, List<CookieVerdict> verdicts) {
    List<Advice> cookies = Advice.ofCookies(verdicts);
    return cookies.isEmpty() ? List.of(Advice.of(bypass.reason(), bypass.culprit())) : cookies;
  }

  private void describeMemory(
      CacheLookup lookup, CacheKey key, RequestHead request, Explanation out) {
    if (!(lookup instanceof CacheLookup.Present present)) {
      if (((CacheLookup.Absent) lookup).cause() == CacheLookup.Absent.Cause.PURGED) {
        out.fact("Purged", "yes");
      } else {
        cache.variantsOf(key.url()).stream()
            .map(
                entry ->
                    Explanation.describe(entry.key()) + " " + entry.response().variant().values())
            .limit(MAX_OTHER_VARIANTS)
            .forEach(other -> out.fact("Other key", other.replaceAll("\\s+", " ").strip()));
      }
      return;
    }
    CacheEntry entry = present.entry();
    out.age(entry.freshness().ageSeconds(now()), cache.ttlSeconds(entry, now()));
    if (cache.isPurged(entry)) {
      out.fact("Purged", "softly, or the settings have changed");
    }
    if (cache.isDisconnected()) {
      out.fact("Redis", "unreachable, so lifetimes are shortened");
    }
    if (lookup instanceof CacheLookup.Expired) {
      cache
          .staleIfError(key, request)
          .ifPresent(stale -> out.fact("Old copy", "readers get it whenever the origin fails"));
      return;
    }
    out.fact("Status", Integer.toString(entry.response().status()));
    if (lookup instanceof CacheLookup.Fresh) {
      out.conclude(Outcome.HIT, "Cached: a reader gets it from memory.");
    } else {
      out.conclude(Outcome.STALE, "Cached, but stale: a reader gets it while one fetch runs.");
    }
  }

  private CompletableFuture<Explanation> describeFetch(
      FetchResult result, CacheKey key, ExplainRequest question, Explanation out) {
    result.discard();
    if (result instanceof FetchResult.Failed failed) {
      Reason reason = failed.failure().reason();
      return completedFuture(
          out.conclude(Outcome.ERROR, reason)
              .addCauses(List.of(Advice.of(reason, "")))
              .fact("Origin", String.valueOf(failed.failure().getMessage())));
    }
    if (result instanceof FetchResult.Unstored unstored) {
      OriginResponse response = unstored.response();
      out.response(response.status(), response.headers());
      Reason reason = response.status() >= 500 ? Reason.ORIGIN_ERROR : unstored.reason();
      return completedFuture(
          out.conclude(Outcome.UNSTORED, reason)
              .addCauses(
                  Advice.ofResponse(
                      unstored.reason(), response.status(), response.headers(), key.url().path())));
    }
    StoredResponse stored = ((FetchResult.Cacheable) result).response();
    out.response(stored.status(), stored.headers());
    if (stored.freshness().isReusable()) {
      out.conclude(Outcome.MISS, "Cacheable, but not in memory now: the next request stores it.");
    } else {
      out.conclude(Outcome.MISS, "Stored, but the origin wants to be asked for every reader.")
          .addCauses(List.of(Advice.of(Reason.EXPIRED, "")));
    }
    return describe(stored, key, question, out);
  }

  private CompletableFuture<Explanation> describe(
      StoredResponse stored, CacheKey key, ExplainRequest question, Explanation out) {
    String ifNone =
        question.fetch()
            ? "gave no fragment, so its placeholder shows; if a render failed, the node's log says why"
            : "has no fragment in memory, so its placeholder may show";
    out.stored(stored, key, policy.settings());
    if (MediaType.of(stored.headers()).isHtml()) {
      String cause = UnknownMarkers.cause(blocks.keySet());
      UnknownMarkers.in(stored.template()).stream()
          .limit(MAX_BLOCKS)
          .forEach(
              name -> out.fact("Block", "\"%.64s\" shows its fallback: %s".formatted(name, cause)));
    }
    Map<String, BlockRef> refs = new LinkedHashMap<>();
    stored.template().placeholders().stream()
        .filter(each -> !each.isBoundary())
        .map(Placeholder::ref)
        .forEach(ref -> refs.putIfAbsent(ref.key(), ref));
    CompletableFuture<Explanation> done = completedFuture(out);
    for (BlockRef ref : refs.values().stream().limit(MAX_BLOCKS).toList()) {
      Block block = blocks.get(ref.name());
      if (block == null) {
        done = done.thenApply(same -> out.fact("Include", String.join(" ", ref.params().values())));
      } else {
        CompletableFuture<Fragment> fragment =
            question.fetch()
                ? block.resolve(ref)
                : completedFuture(requireNonNullElse(block.ready(ref, now()), Fragment.NONE));
        done = done.thenCombine(fragment, (same, shown) -> out.block(ref, shown, ifNone, now()));
      }
    }
    return done;
  }

  private long now() {
    return clock.millis();
  }
}
