package inlay.proxy.site;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Source;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.PublicPort;
import inlay.proxy.admin.PurgeEndpoints;
import inlay.proxy.admin.PushEndpoints;
import inlay.proxy.admin.Route;
import inlay.proxy.admin.Router;
import inlay.proxy.admin.Token;
import inlay.proxy.dictionary.DictionaryEndpoint;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.Response;
import inlay.proxy.metrics.SiteSnapshot;
import inlay.proxy.server.Redirects;
import inlay.proxy.status.Explainer;
import inlay.proxy.stream.StreamEndpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Builds what answers a site's requests, on the readers' ports and on the admin port. */
record SiteEndpoints(
    Settings settings,
    Token token,
    SiteState state,
    Site.Host host,
    PagePipeline pages,
    List<Feature.Additions> features) {
  private static final int MAX_FINDINGS = 20;

  RequestHandler forReaders() {
    var publicPort = new PublicPort(purges(), publicEndpoints(), redirects().before(pages.flow));
    return pages.cdn.map(responses -> responses.guarding(publicPort)).orElse(publicPort);
  }

  List<Route> forAdmin(
      SiteBlocks live, Map<String, Source> sources, Supplier<SiteSnapshot> snapshot) {
    var forEditors = new BlockEndpoints(settings, live.configured(), sources, state.clock);
    List<Route> routes = new ArrayList<>();
    routes.add(purges().route());
    routes.addAll(new PushEndpoints(live.all(), state.cdn::pushed).routes());
    routes.add(Route.guarded("GET", "/check", 0, call -> completedFuture(check(forEditors))));
    routes.add(forEditors.previewRoute());
    routes.add(state.status.route(snapshot));
    routes.add(explainRoute(live));
    features.forEach(feature -> routes.addAll(feature.adminRoutes()));
    return routes;
  }

  private Redirects redirects() {
    return new Redirects(settings.server().redirect(), host::hasCertificate, host::listeners);
  }

  private PurgeEndpoints purges() {
    return new PurgeEndpoints(
        state.stores.purges(),
        settings.store().redis().isPresent() ? "Redis" : "state-dir",
        pages.policy.targets(),
        token,
        settings.admin().purgers(),
        state.workers);
  }

  private RequestHandler publicEndpoints() {
    List<Route> routes =
        features.stream().flatMap(feature -> feature.publicRoutes().stream()).toList();
    var streams =
        new StreamEndpoint(
            state.streams, state.hotCopies, state.clock, new Router(routes, token, state.workers));
    return new DictionaryEndpoint(
        pages.dictionaries, state.hotCopies, state.clock, state.workers, streams);
  }

  private Route explainRoute(SiteBlocks live) {
    var explainer =
        new Explainer(
            pages.policy,
            pages.judge,
            state.members.unshared(),
            pages.cache,
            pages.fetcher,
            live.all(),
            settings.server().hosts(),
            redirects(),
            state.clock);
    return explainer.route(
        state.node.transport.loops(), () -> host.listeners().get(0).address(), state.workers);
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
}
