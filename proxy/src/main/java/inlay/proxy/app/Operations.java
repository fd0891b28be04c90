package inlay.proxy.app;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.accesslog.AccessLog;
import inlay.proxy.accesslog.AccessLogSettings;
import inlay.proxy.accesslog.Secrets;
import inlay.proxy.admin.Additions;
import inlay.proxy.admin.Route;
import inlay.proxy.flow.Rules;
import inlay.proxy.flow.Tiers;
import inlay.proxy.http.Response;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.metrics.Gauges;
import inlay.proxy.metrics.Metrics;
import inlay.proxy.metrics.Vitals;
import inlay.proxy.origin.Origin;
import inlay.proxy.server.Listener;
import inlay.proxy.status.Explainer;
import inlay.proxy.status.Status;
import inlay.proxy.status.StatusPage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Wires up the metrics, the status page and the access log, which all outlive a reload. */
final class Operations implements AutoCloseable {
  private final Stores stores;
  private final Tiers tiers;
  private final Metrics metrics;
  private final Supplier<List<Listener>> listeners;
  private final Status status;
  private final AccessLog accessLog;

  /** {@code listeners} gives the readers' listeners, once they are bound. */
  Operations(Stores stores, Tiers tiers, Metrics metrics, Supplier<List<Listener>> listeners) {
    this.stores = stores;
    this.tiers = tiers;
    this.metrics = metrics;
    this.listeners = listeners;
    this.status = new Status(metrics, tiers.clock().millis());
    this.accessLog = new AccessLog(tiers.clock());
    stores.purges().onApplied(metrics::purged);
    stores.purges().onApplied(status::purged);
  }

  /** Called at start and at each reload. It changes nothing, since the reload may yet fail. */
  Additions configure(Settings settings, Rules rules, Origin origin) {
    var vitals =
        new Vitals(
            Version.current(),
            settings.store().site(),
            settings.store().memory(),
            rules,
            tiers,
            origin,
            stores.purges(),
            stores.redis(),
            listeners);
    List<Route> routes = new ArrayList<>(StatusPage.routes());
    routes.add(Route.open("GET", "/metrics", 0, call -> completedFuture(scrape(vitals))));
    routes.add(status.route(vitals));
    routes.add(new Explainer(vitals, settings.server().hosts()).route());

    Optional<AccessLogSettings> log = settings.operations().accessLog();
    Secrets secrets = log.map(AccessLogSettings::secrets).orElse(Secrets.USUAL);
    List<ResponseObserver> observers =
        new ArrayList<>(List.of(metrics, status.observer(vitals, secrets)));
    log.map(accessLog::observer).ifPresent(observers::add);
    return new Additions(routes, List.of(), observers);
  }

  private Response scrape(Vitals vitals) {
    var gauges = new Gauges(vitals, accessLog.dropped());
    return metrics.scrape(gauges, vitals.rules().blocks().keySet());
  }

  /** Called four times a second from one thread. */
  void tick(long now) {
    status.tick(now);
  }

  @Override
  public void close() {
    accessLog.close();
  }
}
