package inlay.proxy.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.store.sqlite.StateDatabase;
import inlay.proxy.acme.CertificateRenewer;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Response;
import inlay.proxy.http.Transport;
import inlay.proxy.metrics.Gauges;
import inlay.proxy.metrics.NodeMetrics;
import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Certificates;
import inlay.proxy.server.Listener;
import inlay.proxy.server.ListenerConfig;
import inlay.proxy.server.RequestValidator;
import inlay.proxy.server.ServerSettings;
import inlay.proxy.site.NodeState;
import inlay.proxy.site.OpenResources;
import inlay.proxy.site.Settings;
import inlay.proxy.site.Site;
import inlay.proxy.site.SiteConfig;
import inlay.proxy.site.Stores;
import inlay.proxy.status.StatusPage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One running Inlay: its threads, event loops and listeners, around its {@link Sites}. It starts
 * them in order and stops them in reverse.
 */
public final class Node implements Site.Host, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Node.class);
  private static final long TICK_MILLIS = 250;
  private static final long CERTIFICATE_CHECK_SECONDS = 2;

  private final Supplier<Settings> source;
  private final OpenResources resources = new OpenResources();
  private final List<Listener> readers = new CopyOnWriteArrayList<>();
  private final NodeState state;
  private final Certificates certificates = new Certificates();
  private final CertificateRenewer renewer;
  private final Sites sites;
  private final NodeMetrics metrics = resources.add(new NodeMetrics());

  /** For what reads files, and so may block. */
  private final ScheduledExecutorService maintenance;

  private final Listener admin;
  private volatile Ports ports;
  private volatile boolean stopping;

  /** What the listeners serve, which a reload replaces for all sites at once. */
  private record Ports(ListenerConfig readers, ListenerConfig admin) {}

  /** Starts serving. {@code source} is asked again at each reload. */
  public Node(Supplier<Settings> source, InstantSource clock) throws IOException {
    StateDatabase.preload();
    this.source = source;
    Settings settings = source.get();

    boolean started = false;
    try {
      state = new NodeState(settings.store(), clock, resources);
      sites = resources.add(new Sites(state, this));
      Transport transport = resources.add(state.transport());
      resources.add(() -> sites.all().forEach(Site::retire));
      applyToSites(settings);
      renewer =
          resources.add(
              new CertificateRenewer(
                  certificates,
                  site().state().directory(),
                  stores().values(),
                  stores().redis().isPresent(),
                  clock));
      ports = route(settings);
      resources
          .threads("tick", Executors::newSingleThreadScheduledExecutor)
          .scheduleWithFixedDelay(
              guarded(() -> tick(clock.millis())), TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
      maintenance = resources.threads("maintenance", Executors::newSingleThreadScheduledExecutor);
      maintenance.scheduleWithFixedDelay(
          guarded(certificates::renew),
          CERTIFICATE_CHECK_SECONDS,
          CERTIFICATE_CHECK_SECONDS,
          SECONDS);
      maintenance.scheduleWithFixedDelay(
          guarded(sites::closeDrained), TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
      Supplier<ListenerConfig> forReaders = () -> ports.readers();
      readers.add(new Listener(transport, settings.server().listen(), "http", forReaders));
      if (settings.server().tls().isPresent()) {
        readers.add(
            new Listener(transport, settings.server().tls().get().listen(), "https", forReaders));
      }
      admin = new Listener(transport, settings.admin().listen(), "http", () -> ports.admin());
      // Last, so that a start that fails has placed no order.
      settings.server().tls().ifPresent(tls -> renewer.start());
      started = true;
    } finally {
      if (!started) {
        resources.close();
      }
    }
  }

  /** If this throws, nothing has changed. */
  private void applyToSites(Settings settings) throws IOException {
    // Not checked with the other settings, since a command's environment may lack the secret.
    Optional<String> unshared =
        settings
            .server()
            .acme()
            .flatMap(
                acme ->
                    acme.sharingProblem(
                        settings.store().redis().isPresent(), settings.admin().token()));
    if (unshared.isPresent()) {
      throw new BadSettings(unshared.get());
    }
    Runnable useFiles = certificates.prepare(settings.server().keyFiles());
    sites.apply(settings);
    useFiles.run();
  }

  /** Gives each of the sites' hosts its certificate and its handler. */
  private Ports route(Settings settings) {
    ServerSettings server = settings.server();
    renewer.configure(server.acme(), server.hostsToCertify(settings.allHosts()), token());
    List<SiteConfig> configs = sites.all().stream().map(Site::config).toList();
    var byHost = new HostRouter(configs);
    // A top level that lists no hosts takes any that no other site has.
    List<String> served = server.hosts().isEmpty() ? List.of() : settings.allHosts();
    var validator = new RequestValidator(server.withHosts(served));
    return new Ports(
        new ListenerConfig(
            validator,
            renewer.challenges().before(byHost, validator),
            byHost,
            Optional.of(certificates)),
        new ListenerConfig(
            new RequestValidator(server.forAdmin(settings.admin().listen())),
            new AdminRouter(
                configs,
                Stream.concat(routes().stream(), StatusPage.routes().stream()).toList(),
                state.workers()),
            (request, response, bytes, nanos) -> {},
            Optional.empty()));
  }

  private void tick(long now) {
    sites.open().forEach(site -> site.tick(now));
    state.shares().rebalance();
  }

  private Response scrape() {
    Map<String, Supplier<String>> bySite = new LinkedHashMap<>();
    sites.all().forEach(site -> bySite.put(site.config().settings().name(), site.config()::scrape));
    return metrics.scrape(Gauges.ofNode(site().config().snapshot(), certificates()), bySite);
  }

  @Override
  public List<Listener> listeners() {
    return readers;
  }

  /** The admin routes that the node answers itself. */
  private List<Route> routes() {
    return List.of(
        Route.open("GET", "/metrics", 0, call -> completedFuture(scrape())),
        // For the status page's picker. The metrics have the same names.
        Route.open(
            "GET",
            "/sites.json",
            0,
            call ->
                completedFuture(
                    Json.response(200, settings().all().stream().map(Settings::name).toList()))),
        // Health is the node's own: it goes on serving without Redis or the origin.
        Route.open(
            "GET",
            "/healthz",
            0,
            call ->
                completedFuture(
                    Response.own(
                        stopping ? 503 : 200,
                        "text/plain",
                        (stopping ? "stopping\n" : "ok\n").getBytes(UTF_8)))),
        Route.guarded(
            "POST",
            "/reload",
            0,
            call ->
                CompletableFuture.supplyAsync(this::reload, maintenance)
                    .thenApply(
                        problem ->
                            problem
                                .map(message -> Json.error(422, message))
                                .orElseGet(() -> Json.response(200, Map.of("reloaded", true))))));
  }

  /**
   * Reads the settings again. Gives the problem if that fails, and the old settings then run on.
   */
  public synchronized Optional<String> reload() {
    try {
      Settings next = source.get();
      List<String> fixed = next.needingRestart(settings());
      if (!fixed.isEmpty()) {
        throw new BadSettings("only a restart can change " + String.join(", ", fixed));
      }
      applyToSites(next);
      ports = route(next);
      LOG.info("Reloaded the settings");
      return Optional.empty();
    } catch (BadSettings | IOException | UncheckedIOException | IllegalArgumentException e) {
      LOG.warn("Keeping the old settings: {}", e.getMessage());
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public boolean hasCertificate(String name) {
    // Without ACME, whoever asked for a redirect has seen to the certificates, perhaps in a proxy.
    return settings().server().acme().isEmpty() || certificates.covers(name);
  }

  @Override
  public List<CertificateStatus> certificates() {
    return Stream.concat(certificates.statusOfFiles().stream(), renewer.status().stream()).toList();
  }

  /** The top level's site. */
  public Site site() {
    return sites().get(0);
  }

  /** The top level's site, then the others in the order of the settings. */
  public List<Site> sites() {
    return sites.all();
  }

  public Settings settings() {
    return site().config().settings();
  }

  /** Where readers connect: the plain listener, then the one with TLS if there is one. */
  public List<InetSocketAddress> addresses() {
    return readers.stream().map(Listener::address).toList();
  }

  public InetSocketAddress adminAddress() {
    return admin.address();
  }

  public String token() {
    return site().config().token().text();
  }

  public Stores stores() {
    return site().state().stores();
  }

  /**
   * Lets responses under way finish, for {@code limits.drain-timeout} at most, then saves and
   * stops.
   */
  @Override
  public void close() {
    stopping = true;
    long deadline = System.nanoTime() + settings().server().limits().drainTimeout().toNanos();
    readers.forEach(Listener::drain);
    sites.all().forEach(site -> site.state().streams().drain());
    readers.forEach(listener -> listener.awaitDrained(deadline));
    admin.drain();
    admin.awaitDrained(deadline);
    resources.close();
  }

  /** An exception would end a repeating task for good. */
  private static Runnable guarded(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (RuntimeException e) {
        LOG.error("A background task failed", e);
      }
    };
  }
}
