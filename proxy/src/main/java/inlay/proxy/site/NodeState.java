package inlay.proxy.site;

import inlay.proxy.accesslog.AccessLog;
import inlay.proxy.http.Transport;
import java.time.InstantSource;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** What all the sites of a node share, for as long as it runs. */
public final class NodeState {
  final InstantSource clock;
  final Executor workers;
  final Executor compressor;
  final AccessLog accessLog;
  final Transport transport;

  /** Whatever this opens is added to {@code resources}. */
  public NodeState(InstantSource clock, OpenResources resources) {
    int cores = Runtime.getRuntime().availableProcessors();
    this.clock = clock;
    workers =
        resources.threads(
            "worker", threads -> Executors.newFixedThreadPool(Math.max(2, cores), threads));
    compressor = resources.threads("compress", Executors::newSingleThreadExecutor);
    accessLog = resources.add(new AccessLog(clock));
    transport = Transport.open(cores);
  }

  public Executor workers() {
    return workers;
  }

  public AccessLog accessLog() {
    return accessLog;
  }

  /** The caller closes it, before the sites, whose stores its event loops use. */
  public Transport transport() {
    return transport;
  }
}
