package inlay.proxy.site;

import inlay.blocks.store.FairShares;
import inlay.proxy.accesslog.AccessLog;
import inlay.proxy.http.Transport;
import inlay.proxy.redis.RedisLink;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** What all the sites of a node share, for as long as it runs. */
public final class NodeState {
  final InstantSource clock;
  final Executor workers;
  final Executor compressor;
  final AccessLog accessLog;
  final Transport transport;
  final FairShares shares = new FairShares();
  private final String topSite;
  private final Optional<RedisLink> redis;
  private final int workerCount;

  /** Whatever this opens is added to {@code resources}. */
  public NodeState(StoreSettings top, InstantSource clock, OpenResources resources) {
    // First, so that connecting overlaps with the rest of the start.
    redis = top.openRedis().map(resources::add);
    topSite = top.site();
    int cores = Runtime.getRuntime().availableProcessors();
    this.clock = clock;
    workerCount = Math.max(2, cores);
    workers =
        resources.threads("worker", threads -> Executors.newFixedThreadPool(workerCount, threads));
    compressor = resources.threads("compress", Executors::newSingleThreadExecutor);
    accessLog = resources.add(new AccessLog(clock));
    transport = Transport.open(cores);
  }

  public Executor workers() {
    return workers;
  }

  boolean isTopLevel(String site) {
    return site.equals(topSite);
  }

  Executor workersForSite() {
    return new WorkerLane(workers, workerCount);
  }

  /** Whatever this opens is added to {@code resources}. */
  Optional<RedisLink> redisFor(String site, OpenResources resources) {
    return isTopLevel(site) ? redis : redis.map(link -> resources.add(link.forSite(site)));
  }

  public FairShares shares() {
    return shares;
  }

  /** The caller closes it, before the sites, whose stores its event loops use. */
  public Transport transport() {
    return transport;
  }
}
