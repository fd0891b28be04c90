package inlay.proxy.site;

import inlay.blocks.assemble.HotCopies;
import inlay.blocks.dictionary.DictionaryStore;
import inlay.blocks.store.FairShares;
import inlay.proxy.admin.Token;
import inlay.proxy.cache.CacheLock;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.cache.MemoryTier;
import inlay.proxy.cache.SecondTier;
import inlay.proxy.cache.UncacheableKeys;
import inlay.proxy.cdn.CdnPurges;
import inlay.proxy.cookies.CookieEvidence;
import inlay.proxy.dictionary.DictionaryUpdater;
import inlay.proxy.flow.SharedFetch;
import inlay.proxy.flow.SlowClientLimiter;
import inlay.proxy.flow.WaitingRequests;
import inlay.proxy.members.MemberState;
import inlay.proxy.metrics.Metrics;
import inlay.proxy.origin.OriginQueue;
import inlay.proxy.status.Status;
import inlay.proxy.stream.Signatures;
import inlay.proxy.stream.Streams;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * What a site keeps across reloads: stored pages and data, fetches under way, the origin's queue,
 * and counters. Only this package reads the fields, and hands each class just what it needs.
 */
public final class SiteState {
  /** What the tables of a site under {@code sites} have room for at first. */
  private static final long SMALL_SITE_BYTES = 2 << 20;

  final NodeState node;
  final FairShares.Member shares;
  final InstantSource clock;
  final Executor workers;
  final Path directory;
  final Stores stores;
  final MemoryBudget budget;
  final MemoryTier memory;
  final DictionaryStore dictionaries;
  final DictionaryUpdater dictionaryUpdater;
  final Optional<SecondTier> secondTier;
  final CacheLock<SharedFetch> lock = new CacheLock<>();
  final UncacheableKeys uncacheable;
  final CookieEvidence cookies;
  final MemberState members;
  final HotCopies hotCopies;
  final SlowClientLimiter slowClients;
  final WaitingRequests waiting = new WaitingRequests();
  final Metrics metrics;
  final OriginQueue queue;
  final Status status;

  final Streams streams;
  final CdnPurges cdn;

  private final Map<Class<?>, Feature.State> features = new ConcurrentHashMap<>();
  private final OpenResources featureResources;

  /** Whatever this opens is added to {@code resources}. */
  SiteState(StoreSettings settings, NodeState node, OpenResources resources) throws IOException {
    this.node = node;
    clock = node.clock;
    workers = node.workersForSite();
    shares = resources.add(node.shares.join());
    directory = resources.add(new StateDirectory(settings.stateDirectory())).path();
    stores =
        resources.add(
            new Stores(
                settings,
                node.redisFor(settings.site(), resources),
                directory,
                clock,
                workers,
                shares));
    budget = new MemoryBudget(settings.memory());
    memory =
        new MemoryTier(
            budget, node.isTopLevel(settings.site()) ? settings.memory() : SMALL_SITE_BYTES);
    dictionaries = new DictionaryStore(stores.tables(), stores.purges(), clock);
    dictionaryUpdater = new DictionaryUpdater(dictionaries, node.compressor);
    secondTier = stores.pages().map(blobs -> new SecondTier(blobs, dictionaries, workers));
    uncacheable = new UncacheableKeys(clock);
    hotCopies = new HotCopies(budget.forHotCopies(), node.compressor, clock);
    cookies = new CookieEvidence(clock);
    members = MemberState.empty(stores.purges(), clock);
    slowClients = new SlowClientLimiter(hotCopies);
    metrics = resources.add(new Metrics());
    queue = new OriginQueue(clock, metrics);
    status = new Status(metrics, clock.millis());

    String streamKey = Token.inFile(directory.resolve(StateDirectory.STREAM_KEY)).text();
    streams = new Streams(new Signatures(streamKey, stores.values()), workers);
    stores.pushes().onChange(streams::changed);
    cdn =
        resources.add(
            new CdnPurges(
                stores.purges(), stores.tables(), stores.redis().isPresent(), clock, workers));
    featureResources = resources.add(new OpenResources());
    budget.share(shares, memory::bytes);
    memory.share(shares);
    cookies.share(shares);
    hotCopies.share(shares);
    uncacheable.share(shares);
    members.share(shares);
    slowClients.share(shares);
    stores.pushes().share(shares);

    stores.purges().onApplied(metrics::purged);
    stores.purges().onApplied(status::purged);
    stores.purges().onApplied(purge -> uncacheable.clearAll());
  }

  /** Gives new settings to the parts that outlast a reload. */
  void configure(Settings settings, SiteBlocks live) {
    queue.configure(settings.origin());
    cdn.configure(settings.cdn(), settings.shapingPages());
    streams.configure(live.streamed(), settings.server().limits().streams());
    streams.share(shares);
    boolean alone = node.isTopLevel(settings.name()) && settings.sites().isEmpty();
    waiting.share(shares, alone ? Long.MAX_VALUE : settings.server().limits().connections() / 2);
  }

  /** A feature's state, which {@code start} makes the first time that it is asked for. */
  public <T extends Feature.State> T featureState(Class<T> type, Supplier<T> start) {
    return type.cast(features.computeIfAbsent(type, first -> featureResources.add(start.get())));
  }

  public Stores stores() {
    return stores;
  }

  public FairShares.Member shares() {
    return shares;
  }

  public CdnPurges cdn() {
    return cdn;
  }

  public Streams streams() {
    return streams;
  }

  public InstantSource clock() {
    return clock;
  }

  public Executor workers() {
    return workers;
  }

  public Path directory() {
    return directory;
  }

  void tick(long now) {
    features.values().forEach(feature -> feature.tick(now));
    stores.tick();
    status.tick(now);
    streams.tick(now);
    cdn.tick(now);
  }
}
