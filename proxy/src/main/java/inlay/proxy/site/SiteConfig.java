package inlay.proxy.site;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Source;
import inlay.proxy.accesslog.AccessLogSettings;
import inlay.proxy.accesslog.Secrets;
import inlay.proxy.admin.Route;
import inlay.proxy.admin.Router;
import inlay.proxy.admin.Token;
import inlay.proxy.cdn.CdnResponses;
import inlay.proxy.http.RequestHandler;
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
import inlay.proxy.sources.OriginSource;
import io.netty.channel.EventLoopGroup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One reading of the settings, made into the objects that serve requests. It never changes. */
public final class SiteConfig implements AutoCloseable {
  private final Settings settings;
  private final SiteState state;
  private final Site.Host host;
  private final Token token;
  private final Origin origin;
  private final Map<String, Block> blocks;
  private final PagePipeline pages;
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
    var policy = new CachePolicy(settings.policy());
    EventLoopGroup loops = state.node.transport.loops();
    var client = new InternalClient(origin, state.queue, loops, state.workers, state.clock);
    cron = settings.cron().map(terms -> new CronTimer(terms, client, state.stores.values()));
    Optional<String> firstHost = settings.server().hosts().stream().findFirst();
    List<Feature.Additions> features =
        settings.features().stream()
            .map(feature -> feature.install(state, policy, client, firstHost))
            .toList();
    Map<String, Source> sources = sources(features, client, policy);
    SiteBlocks live = SiteBlocks.of(settings, sources, state);
    blocks = live.configured();
    pages = new PagePipeline(settings, state, policy, client, live);
    var endpoints = new SiteEndpoints(settings, token, state, host, pages, features);
    readers = endpoints.forReaders();
    adminRoutes = endpoints.forAdmin(live, sources, this::snapshot);
    observer = observer(prepared.accessLog(), features);
    state.configure(settings, live);
    origin.watch(loops.next(), firstHost);
  }

  private Map<String, Source> sources(
      List<Feature.Additions> features, InternalClient client, CachePolicy policy) {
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
        new ArrayList<>(
            List.of(state.metrics, state.status.observer(pages.judge, secrets, state.clock)));
    accessLog.ifPresent(observers::add);
    features.forEach(feature -> observers.addAll(feature.observers()));
    ResponseObserver[] all = observers.toArray(ResponseObserver[]::new);
    return (request, response, bytes, nanos) -> {
      for (ResponseObserver observer : all) {
        observer.answered(request, response, bytes, nanos);
      }
    };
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
        !pages.cache.isDisconnected(),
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

  public Optional<CdnResponses> cdn() {
    return pages.cdn;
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
    pages.tick(now);
    blocks.values().forEach(block -> block.tick(now));
    cron.ifPresent(timer -> timer.tick(now));
  }

  @Override
  public void close() {
    origin.close();
  }
}
