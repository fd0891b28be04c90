package inlay.proxy.site;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Source;
import inlay.proxy.accesslog.AccessLogSettings;
import inlay.proxy.accesslog.Secrets;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.PublicPort;
import inlay.proxy.admin.PurgeEndpoints;
import inlay.proxy.admin.PushEndpoints;
import inlay.proxy.admin.Route;
import inlay.proxy.admin.Router;
import inlay.proxy.admin.Token;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cdn.CdnResponses;
import inlay.proxy.cookies.CookieJudge;
import inlay.proxy.cookies.PluginClient;
import inlay.proxy.dictionary.DictionaryEndpoint;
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
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.Response;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.metrics.Gauges;
import inlay.proxy.metrics.SiteSnapshot;
import inlay.proxy.origin.CronTimer;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.origin.Origin;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.purge.PurgeLog;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.server.Listener;
import inlay.proxy.server.Redirects;
import inlay.proxy.sources.OriginSource;
import inlay.proxy.status.Explainer;
import inlay.proxy.stream.StreamEndpoint;
import io.netty.channel.EventLoopGroup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One reading of the settings, made into the objects that serve requests. It never changes. */
public final class SiteConfig implements AutoCloseable {
  private static final int MAX_FINDINGS = 20;

  private final Settings settings;
  private final SiteState state;
  private final Site.Host host;
  private final Token token;
  private final CachePolicy policy;
  private final Origin origin;
  private final Map<String, Source> sources;
  private final Map<String, Block> blocks;
  private final PageCache cache;
  private final DictionaryNegotiator dictionaries;
  private final Optional<CdnResponses> cdn;
  private final CookieJudge judge;
  private final PluginClient plugin;
  private final RequestFlow flow;
  private final PurgeRefresher refresher;
  private final Optional<CronTimer> cron;
  private final RequestHandler readers;
  private final ResponseObserver observer;
  private final List<Route> adminRoutes;

  /** Changes the site's state, and must not fail; what can fail is in {@link PreparedSite}. */
  SiteConfig(PreparedSite prepared, SiteState state, Site.Host host) {
    this.state = state;
    this.host = host;
    settings = prepared.settings();
    token = prepared.token();
    origin = prepared.origin();
    policy = new CachePolicy(settings.policy());
    EventLoopGroup loops = state.node.transport.loops();
    var client = new InternalClient(origin, state.queue, loops, state.workers, state.clock);
    cron = settings.cron().map(terms -> new CronTimer(terms, client, state.stores.values()));
    Optional<String> firstHost = settings.server().hosts().stream().findFirst();
    List<Feature.Additions> features =
        settings.features().stream()
            .map(feature -> feature.install(state, policy, client, firstHost))
            .toList();
    sources = sources(features, client);
    SiteBlocks live = SiteBlocks.of(settings, sources, state);
    blocks = live.configured();

    cache =
        new PageCache(
            state.memory,
            state.secondTier,
            state.stores.purges(),
            state.clock,
            settings.configHash());
    var fetcher =
        new Fetcher(origin, policy, live.scanner(), state.budget, state.clock, state.workers);
    FetchLeader fetches = fetchLeader(fetcher, live);
    dictionaries =
        new DictionaryNegotiator(
            state.dictionaries,
            state.dictionaryUpdater,
            settings.offersDictionary() && settings.cdn().isEmpty());
    cdn =
        settings.cdn().map(terms -> new CdnResponses(terms, policy, cache, state.cdn, state.clock));
    judge = new CookieJudge(policy, cache, state.cookies);
    plugin = new PluginClient(client);
    flow = requestFlow(fetcher, fetches, live, client);
    refresher = new PurgeRefresher(cache, fetches, loops);

    var purges =
        new PurgeEndpoints(
            state.stores.purges(),
            settings.store().redis().isPresent() ? "Redis" : "state-dir",
            policy.targets(),
            token,
            settings.admin().purgers(),
            state.workers);
    var redirects =
        new Redirects(settings.server().redirect(), host::hasCertificate, host::listeners);
    var explainer =
        new Explainer(
            policy,
            judge,
            state.members.unshared(),
            cache,
            fetcher,
            live.all(),
            settings.server().hosts(),
            redirects,
            state.clock);
    var publicPort = new PublicPort(purges, publicEndpoints(features), redirects.before(flow));
    readers = cdn.map(responses -> responses.guarding(publicPort)).orElse(publicPort);
    observer = observer(prepared.accessLog(), features);
    adminRoutes = adminRoutes(purges, explainer, live, features);
    state.queue.configure(settings.origin());
    state.cdn.configure(settings.cdn(), settings.shapingPages());
    state.streams.configure(live.streamed(), settings.server().limits().streams());
    shareLimits();
    origin.watch(loops.next(), firstHost);
  }

  /** Those that a reload replaces or can change; {@link SiteState} shares the rest. */
  private void shareLimits() {
    cache.share(state.shares);
    cdn.ifPresent(responses -> responses.share(state.shares));
    state.streams.share(state.shares);
    boolean alone = state.node.isTopLevel(settings.name()) && settings.sites().isEmpty();
    state.waiting.share(
        state.shares, alone ? Long.MAX_VALUE : settings.server().limits().connections() / 2);
  }

  private RequestFlow requestFlow(
      Fetcher fetcher, FetchLeader fetches, SiteBlocks live, InternalClient client) {
    var passThrough =
        new PassThrough(origin, state.queue, policy, cache, state.uncacheable, state.clock);
    var memberPages = new GroupPageFinder(state.members, cache, fetcher, client, passThrough);
    return new RequestFlow(
        policy,
        judge,
        cache,
        new RequestCollapser(cache, state.uncacheable, fetches, passThrough),
        passThrough,
        new MemberFlow(policy, state.members, client, memberPages, passThrough),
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

  private FetchLeader fetchLeader(Fetcher fetcher, SiteBlocks live) {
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

  private Map<String, Source> sources(List<Feature.Additions> features, InternalClient client) {
    Map<String, Source> byName = new HashMap<>();
    features.forEach(feature -> byName.putAll(feature.sources()));
    for (BlockSettings block : settings.blocks()) {
      if (block.kind() instanceof BlockSettings.FromOrigin fromOrigin) {
        byName.put(block.name(), new OriginSource(fromOrigin.terms(), client, policy));
      }
    }
    return byName;
  }

  private ResponseObserver observer(
      Optional<ResponseObserver> accessLog, List<Feature.Additions> features) {
    Secrets secrets = settings.accessLog().map(AccessLogSettings::secrets).orElse(Secrets.USUAL);
    List<ResponseObserver> observers =
        new ArrayList<>(List.of(state.metrics, state.status.observer(judge, secrets, state.clock)));
    accessLog.ifPresent(observers::add);
    features.forEach(feature -> observers.addAll(feature.observers()));
    ResponseObserver[] all = observers.toArray(ResponseObserver[]::new);
    return (request, response, bytes, nanos) -> {
      for (ResponseObserver observer : all) {
        observer.answered(request, response, bytes, nanos);
      }
    };
  }

  private RequestHandler publicEndpoints(List<Feature.Additions> features) {
    List<Route> routes =
        features.stream().flatMap(feature -> feature.publicRoutes().stream()).toList();
    var streams =
        new StreamEndpoint(
            state.streams, state.hotCopies, state.clock, new Router(routes, token, state.workers));
    return new DictionaryEndpoint(
        dictionaries, state.hotCopies, state.clock, state.workers, streams);
  }

  private List<Route> adminRoutes(
      PurgeEndpoints purges,
      Explainer explainer,
      SiteBlocks live,
      List<Feature.Additions> features) {
    List<Route> routes = new ArrayList<>();
    routes.add(purges.route());
    routes.addAll(new PushEndpoints(live.all(), state.cdn::pushed).routes());
    var forEditors = new BlockEndpoints(settings, blocks, sources, state.clock);
    routes.add(Route.guarded("GET", "/check", 0, call -> completedFuture(check(forEditors))));
    routes.add(forEditors.previewRoute());
    routes.add(state.status.route(this::snapshot));

    routes.add(
        explainer.route(
            state.node.transport.loops(), () -> host.listeners().get(0).address(), state.workers));
    features.forEach(feature -> routes.addAll(feature.adminRoutes()));
    return routes;
  }

  /**
   * Lets a plugin prove its token, and learn which blocks there are, which pages members do not
   * share, and whether purges reach the CDN.
   */
  private Response check(BlockEndpoints forEditors) {
    return Json.response(
        200,
        Map.of(
            "version",
            Version.current(),
            "site",
            settings.store().site(),
            "blocks",
            forEditors.describeAll(),
            "cdn",
            state.cdn.snapshot(),
            "unshared",
            state.members.unshared().recent(state.clock.millis()).limit(MAX_FINDINGS).toList()));
  }

  public SiteSnapshot snapshot() {
    PurgeLog purges = state.stores.purges();
    return new SiteSnapshot(
        state.clock.millis(),
        Version.current(),
        settings.store().site(),
        settings.policy().passThrough(),
        new SiteSnapshot.Clients(
            host.listeners().stream().mapToInt(Listener::connections).sum(),
            host.listeners().stream().mapToLong(Listener::refused).sum(),
            state.waiting.count(),
            state.slowClients.cutOff()),
        state.streams.load(),
        origin.serversUp(),
        state.queue.load(),
        new SiteSnapshot.Memory(
            state.memory.bytes(),
            state.hotCopies.bytes(),
            state.dictionaries.known().bytesOnOffer(state.clock.millis()),
            state.budget.total(),
            state.memory.urls(),
            state.memory.evictions()),
        state.stores.redis().map(RedisLink::isUp),
        !cache.isDisconnected(),
        purges.pending(),
        state.cdn.snapshot(),
        state.node.accessLog.dropped(),
        host.certificates().stream()
            .filter(each -> each.concerns(settings.server().hosts()))
            .toList(),
        blocks.entrySet().stream()
            .map(block -> Map.entry(block.getKey(), block.getValue().fragments(Integer.MAX_VALUE)))
            .toList());
  }

  public Settings settings() {
    return settings;
  }

  public Token token() {
    return token;
  }

  /** Answers the requests for this site's hosts on the readers' ports. */
  public RequestHandler readers() {
    return readers;
  }

  public ResponseObserver observer() {
    return observer;
  }

  /** The site's endpoints on the admin port, for callers with this token. */
  public Router admin(Token admitted) {
    return new Router(adminRoutes, admitted, state.workers);
  }

  /** The site's metrics, in Prometheus's text format and with no label for the site. */
  public String scrape() {
    return state.metrics.scrape(Gauges.ofSite(snapshot()), blocks.keySet());
  }

  void tick(long now) {
    refresher.tick(now);
    state.dictionaryUpdater.tick(cache, now);
    state.cookies.tick(plugin, now);
    blocks.values().forEach(block -> block.tick(now));
    cron.ifPresent(timer -> timer.tick(now));
    state.slowClients.sweep(cache);
  }

  @Override
  public void close() {
    origin.close();
  }
}
