package inlay.proxy.site;

import inlay.proxy.cache.PageCache;
import inlay.proxy.cdn.CdnResponses;
import inlay.proxy.cookies.CookieJudge;
import inlay.proxy.cookies.PluginClient;
import inlay.proxy.dictionary.DictionaryNegotiator;
import inlay.proxy.fetch.Fetcher;
import inlay.proxy.flow.BlockInliner;
import inlay.proxy.flow.FetchLeader;
import inlay.proxy.flow.FetchRecorder;
import inlay.proxy.flow.GroupPageFinder;
import inlay.proxy.flow.MemberFlow;
import inlay.proxy.flow.PassThrough;
import inlay.proxy.flow.PurgeRefresher;
import inlay.proxy.flow.Relay;
import inlay.proxy.flow.RequestCollapser;
import inlay.proxy.flow.RequestFlow;
import inlay.proxy.flow.ResponseBuilder;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.CachePolicy;
import java.util.Map;
import java.util.Optional;

/** Builds the objects that take a request for a page through the cache to the origin. */
final class PagePipeline {
  final CachePolicy policy;
  final PageCache cache;
  final Fetcher fetcher;
  final DictionaryNegotiator dictionaries;
  final Optional<CdnResponses> cdn;
  final CookieJudge judge;
  final RequestFlow flow;

  private final Settings settings;
  private final SiteState state;
  private final PluginClient plugin;
  private final PurgeRefresher refresher;

  PagePipeline(
      Settings settings,
      SiteState state,
      CachePolicy policy,
      InternalClient client,
      SiteBlocks live) {
    this.settings = settings;
    this.state = state;
    this.policy = policy;
    cache =
        new PageCache(
            state.memory,
            state.secondTier,
            state.stores.purges(),
            state.clock,
            settings.configHash());
    fetcher =
        new Fetcher(
            client.origin(), policy, live.scanner(), state.budget, state.clock, state.workers);
    FetchLeader fetches = fetchLeader(live);
    dictionaries =
        new DictionaryNegotiator(
            state.dictionaries,
            state.dictionaryUpdater,
            settings.offersDictionary() && settings.cdn().isEmpty());
    cdn =
        settings.cdn().map(terms -> new CdnResponses(terms, policy, cache, state.cdn, state.clock));
    judge = new CookieJudge(policy, cache, state.cookies);
    plugin = new PluginClient(client);
    flow = requestFlow(fetches, live, client);
    refresher = new PurgeRefresher(cache, fetches, state.node.transport.loops());
    cache.share(state.shares);
    cdn.ifPresent(responses -> responses.share(state.shares));
  }

  private RequestFlow requestFlow(FetchLeader fetches, SiteBlocks live, InternalClient client) {
    var passThrough =
        new PassThrough(
            client.origin(),
            state.queue,
            policy,
            cache,
            state.uncacheable,
            state.waiting,
            state.clock);
    var memberPages =
        new GroupPageFinder(state.members, cache, fetcher, client, passThrough, state.waiting);
    return new RequestFlow(
        policy,
        judge,
        cache,
        new RequestCollapser(cache, state.uncacheable, fetches, passThrough),
        passThrough,
        new MemberFlow(policy, state.members, client, memberPages, passThrough, state.waiting),
        new Relay(live.scanner(), settings.policy().maxSize(), state.budget, state.workers),
        live.inPages(),
        new ResponseBuilder(
            policy.targets(),
            cache,
            state.hotCopies,
            dictionaries,
            state.slowClients,
            state.workers,
            cdn.orElse(null)),
        state.waiting,
        state.clock);
  }

  private FetchLeader fetchLeader(SiteBlocks live) {
    var inliner =
        new BlockInliner(settings.liveBlocks() ? Map.of() : live.inlined(), state.workers);
    var recorder = new FetchRecorder(cache, state.uncacheable, inliner, state.clock);
    return new FetchLeader(
        cache,
        state.lock,
        state.queue,
        fetcher,
        recorder,
        settings.origin().patience(),
        state.clock);
  }

  void tick(long now) {
    refresher.tick(now);
    state.dictionaryUpdater.tick(cache, now);
    state.cookies.tick(plugin, now);
    state.slowClients.sweep(cache);
  }
}
