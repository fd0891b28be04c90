package inlay.proxy.app;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.fragment.FragmentRenderer;
import inlay.blocks.fragment.PushedBlock;
import inlay.blocks.fragment.SlottedBlock;
import inlay.blocks.fragment.Source;
import inlay.blocks.page.Markers;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Selector;
import inlay.proxy.admin.Additions;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.PublicPort;
import inlay.proxy.admin.PurgeEndpoints;
import inlay.proxy.admin.PushEndpoints;
import inlay.proxy.admin.Route;
import inlay.proxy.admin.Router;
import inlay.proxy.admin.Token;
import inlay.proxy.flow.RequestFlow;
import inlay.proxy.flow.Rules;
import inlay.proxy.flow.Tiers;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.newsroom.NewsroomBlock;
import inlay.proxy.origin.CronTimer;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.origin.Origin;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.server.Certificates;
import inlay.proxy.server.ListenerConfig;
import inlay.proxy.server.RequestValidator;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One reading of the settings, wired to a node's parts. A reload makes a new one and swaps it in.
 */
final class Wiring implements AutoCloseable {
  /** Of {@code pages.memory}, for the fragments of all blocks. */
  static final double FRAGMENT_SHARE = 0.05;

  private static final long LEAST_PER_BLOCK = 4L * Fragment.MAX_BYTES;

  private final Settings settings;
  private final Token token;
  private final Origin origin;
  private final Rules rules;
  private final RequestFlow flow;
  private final Optional<CronTimer> cron;
  private final ListenerConfig readers;
  private final ListenerConfig admin;

  /** {@code nodeRoutes} are the admin routes that the node itself answers. */
  Wiring(Settings settings, Parts parts, List<Route> nodeRoutes) throws IOException {
    Tiers tiers = parts.tiers();
    EventLoopGroup loops = parts.transport().loops();
    Optional<Certificates> certificates =
        settings.server().tls().map(tls -> new Certificates(tls.pairs()));
    this.settings = settings;
    this.token =
        settings.admin().token().isPresent()
            ? new Token(settings.admin().token().get())
            : Token.inFile(parts.directory().resolve(StateDirectory.TOKEN));
    this.origin = new Origin(settings.origin(), parts.transport(), token.text(), parts.metrics());
    var internalClient = new InternalClient(origin, loops, tiers.workers());
    var policy = new CachePolicy(settings.policy());
    this.rules = rules(settings, parts, new BlockSettings.Toolkit(internalClient, policy));
    this.flow = new RequestFlow(rules, tiers, origin, loops);
    this.cron =
        settings.cron().map(terms -> new CronTimer(terms, internalClient, parts.stores().values()));

    var purging =
        new PurgeEndpoints(
            parts.stores().purges(),
            policy.targets(),
            token,
            settings.admin().purgers(),
            tiers.workers());
    List<NewsroomBlock> newsroomBlocks =
        settings.blocks().stream()
            .flatMap(
                block ->
                    block.recipe() instanceof BlockSettings.OfNewsroom own
                        ? Stream.of(own.block())
                        : Stream.empty())
            .toList();
    Optional<String> firstHost = settings.server().hosts().stream().findFirst();
    Additions additions =
        parts
            .operations()
            .configure(settings, rules, origin)
            .plus(
                parts
                    .newsroom()
                    .configure(
                        settings.newsroom(), newsroomBlocks, policy, internalClient, firstHost));
    List<Route> routes =
        Stream.of(
                nodeRoutes,
                List.of(purging.route(), check(settings, rules)),
                new PushEndpoints(rules.blocks()).routes(),
                additions.adminRoutes())
            .flatMap(List::stream)
            .toList();
    this.readers =
        new ListenerConfig(
            new RequestValidator(settings.server()),
            new PublicPort(
                purging, new Router(additions.publicRoutes(), token, tiers.workers()), flow),
            all(additions.observers()),
            certificates);
    this.admin =
        new ListenerConfig(
            new RequestValidator(settings.server().forAdmin(settings.admin().listen())),
            new Router(routes, token, tiers.workers()),
            all(List.of()),
            Optional.empty());
    origin.watch(loops.next(), firstHost);
  }

  private static Rules rules(Settings settings, Parts parts, BlockSettings.Toolkit kit) {
    Map<String, Source> sources = new HashMap<>();
    Map<String, List<String>> params = new HashMap<>();
    Map<String, Selector> selectors = new HashMap<>();
    for (BlockSettings block : settings.blocks()) {
      block.selector().ifPresent(selector -> selectors.put(block.name(), selector));
      if (block.recipe() instanceof BlockSettings.Rendering rendering) {
        sources.put(block.name(), rendering.source().apply(kit));
      } else if (block.recipe() instanceof BlockSettings.OfNewsroom own) {
        sources.put(block.name(), parts.newsroom().source(own.block(), settings.newsroom()));
      } else {
        params.put(block.name(), ((BlockSettings.Pushed) block.recipe()).terms().params());
      }
    }
    sources.forEach((name, source) -> params.put(name, source.params()));
    var markers = new Markers(params);
    Tiers tiers = parts.tiers();
    long each =
        Math.max(
            LEAST_PER_BLOCK,
            (long) (settings.store().memory() * FRAGMENT_SHARE) / Math.max(1, params.size()));
    Map<String, Block> blocks = new LinkedHashMap<>();
    for (BlockSettings block : settings.blocks()) {
      String name = block.name();
      if (block.recipe() instanceof BlockSettings.Pushed pushed) {
        blocks.put(
            name,
            new PushedBlock(
                name, pushed.terms(), parts.stores().pushes(), markers, parts.metrics()));
      } else {
        var renderer =
            new FragmentRenderer(
                name,
                block.definition(),
                requireNonNull(sources.get(name)),
                markers,
                tiers.clock(),
                tiers.workers(),
                parts.metrics());
        blocks.put(
            name,
            new SlottedBlock(
                renderer,
                parts.stores().fragments(),
                tiers.purges(),
                tiers.clock(),
                parts.metrics(),
                each));
      }
    }
    String snippet = settings.newsroom().headSnippet();
    boolean scans = !blocks.isEmpty() || settings.hygiene() || !snippet.isEmpty();
    return new Rules(
        kit.policy(),
        new Scanner(markers, selectors, snippet, settings.hygiene()),
        blocks,
        settings.liveBlocks(),
        scans,
        settings.configHash());
  }

  /** Lets a plugin prove its token, and learn which blocks there are. */
  private static Route check(Settings settings, Rules rules) {
    List<Map<String, Object>> blocks =
        settings.blocks().stream()
            .map(
                block ->
                    Map.<String, Object>of(
                        "name",
                        block.name(),
                        "source",
                        block.source(),
                        "params",
                        requireNonNull(rules.blocks().get(block.name())).params()))
            .toList();
    return Route.guarded(
        "GET",
        "/check",
        0,
        call ->
            completedFuture(
                Json.response(
                    200,
                    Map.of(
                        "version",
                        Version.current(),
                        "site",
                        settings.store().site(),
                        "blocks",
                        blocks))));
  }

  private static ResponseObserver all(List<ResponseObserver> observers) {
    ResponseObserver[] each = observers.toArray(ResponseObserver[]::new);
    return (request, response, bytes, nanos) -> {
      for (ResponseObserver observer : each) {
        observer.answered(request, response, bytes, nanos);
      }
    };
  }

  Settings settings() {
    return settings;
  }

  Token token() {
    return token;
  }

  ListenerConfig readers() {
    return readers;
  }

  ListenerConfig admin() {
    return admin;
  }

  void tick(long now) {
    flow.tick(now);
    rules.blocks().values().forEach(block -> block.tick(now));
    cron.ifPresent(timer -> timer.tick(now));
  }

  @Override
  public void close() {
    origin.close();
  }
}
