package inlay.proxy.site;

import inlay.blocks.page.Digest;
import inlay.blocks.page.Rewrites;
import inlay.proxy.accesslog.AccessLogSettings;
import inlay.proxy.admin.AdminSettings;
import inlay.proxy.cdn.CdnSettings;
import inlay.proxy.config.Section;
import inlay.proxy.config.YamlFile;
import inlay.proxy.http.Url;
import inlay.proxy.origin.CronTimer;
import inlay.proxy.origin.OriginSettings;
import inlay.proxy.policy.PolicySettings;
import inlay.proxy.server.ServerSettings;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A site's settings, checked, with the node's own repeated in each. Each part is read by the
 * package that uses it, and {@link SettingsKeys} says which keys are whose.
 *
 * @param configHash a digest of the settings that shape a stored page. The address of the origin is
 *     not one: another server has the same site
 * @param sites for the top level, the other sites, in the order of the file
 */
public record Settings(
    ServerSettings server,
    AdminSettings admin,
    OriginSettings origin,
    StoreSettings store,
    PolicySettings policy,
    List<BlockSettings> blocks,
    boolean liveBlocks,
    boolean hygiene,
    boolean offersDictionary,
    List<Feature.Configured> features,
    Optional<CdnSettings> cdn,
    Optional<CronTimer.Schedule> cron,
    Optional<AccessLogSettings> accessLog,
    String configHash,
    List<Settings> sites) {

  /** The keys under {@code pages} that shape a stored page. */
  private static final List<String> PAGE_KEYS =
      List.of(
          "ttl",
          "by-device",
          "search-engines",
          "key-headers",
          "require-closing-tag",
          "tracking",
          "parameters",
          "ignore-vary",
          "rules",
          "live-blocks",
          "hygiene");

  private static final List<String> OTHER_PAGE_KEYS =
      List.of("memory", "disk", "redis-memory", "max-size", "dictionary");

  /**
   * Throws {@link BadSettings}. {@code overrides} are by full key, such as {@code admin.listen}.
   */
  public static Settings read(
      @Nullable Path file, Map<String, String> environment, Map<String, String> overrides) {
    List<Feature> available =
        ServiceLoader.load(Feature.class).stream().map(ServiceLoader.Provider::get).toList();
    Section root = SettingsKeys.topLevel(YamlFile.read(file, environment, overrides), available);
    ServerSettings server = ServerSettings.read(root);
    AdminSettings admin = AdminSettings.read(root);
    StoreSettings store = StoreSettings.read(root, server.listen().getPort());
    requireOwnPorts(root, server, admin);

    // The top level comes first, so that a bad value which others inherit is reported as its own.
    Settings top = site(root, available, server, admin, store);
    Settings all = top.with(SiteEntries.read(root, top, available));
    try {
      server.hostsToCertify(all.allHosts());
    } catch (IllegalArgumentException e) {
      throw root.section("tls").problem("acme", String.valueOf(e.getMessage()));
    }
    return all;
  }

  static Settings site(
      Section root,
      List<Feature> available,
      ServerSettings server,
      AdminSettings admin,
      StoreSettings store) {
    Section pages =
        root.section("pages")
            .only(
                Stream.concat(PAGE_KEYS.stream(), OTHER_PAGE_KEYS.stream()).toArray(String[]::new));
    Map<String, String> sources = BlockSettings.sources(root, available);
    List<Feature.Configured> features =
        available.stream()
            .map(feature -> feature.read(root, BlockSettings.sectionsOf(feature, root, sources)))
            .toList();
    ZoneId zone =
        features.stream().map(Feature.Configured::zone).findFirst().orElse(ZoneOffset.UTC);
    PolicySettings policy = PolicySettings.read(root, zone);
    if (server.trustedProxies().ranges().isEmpty() && !policy.keyedHeadersOfProxies().isEmpty()) {
      throw pages.problem(
          "key-headers",
          policy.keyedHeadersOfProxies().get(0)
              + " counts only from a trusted proxy; list the CDN or proxy that sends it in trusted-proxies");
    }
    List<BlockSettings> blocks = BlockSettings.read(root, sources, features);
    OriginSettings origin = OriginSettings.read(root);
    if (origin.urls().stream().anyMatch(url -> isSelf(url, server.listen()))) {
      throw root.problem(
          "origin", "expected the site's own server, but this is where Inlay listens");
    }
    boolean liveBlocks = pages.flag("live-blocks", true);
    // Without live blocks, stored pages contain fragments, so they depend on the blocks'
    // definitions.
    List<String> rendering =
        liveBlocks ? List.of() : blocks.stream().map(BlockSettings::definition).toList();
    String configHash =
        Digest.hex(
            pages.describe(PAGE_KEYS.toArray(String[]::new))
                + root.describe("blocks", "cookies")
                + root.section("upstream").describe("headers")
                + join(features, feature -> feature.headSnippet() + feature.speculationSnippet())
                + String.join("", rendering));
    return new Settings(
        server,
        admin,
        origin,
        store,
        policy,
        blocks,
        liveBlocks,
        pages.flag("hygiene", false),
        pages.flag("dictionary", true),
        features,
        CdnSettings.read(root, store.site() + " " + server.hosts().stream().findFirst().orElse("")),
        CronTimer.Schedule.read(root),
        AccessLogSettings.read(root),
        configHash,
        List.of());
  }

  private Settings with(List<Settings> others) {
    return new Settings(
        server,
        admin,
        origin,
        store,
        policy,
        blocks,
        liveBlocks,
        hygiene,
        offersDictionary,
        features,
        cdn,
        cron,
        accessLog,
        configHash,
        others);
  }

  public String name() {
    return store.site();
  }

  /** This site, then those under its {@code sites}. */
  public List<Settings> all() {
    return Stream.concat(Stream.of(this), sites.stream()).toList();
  }

  /** The one of {@link #all} with this name, in any letter case. */
  public Optional<Settings> named(String name) {
    return all().stream().filter(site -> site.name().equalsIgnoreCase(name)).findFirst();
  }

  /** For the top level: the site that serves a host, which may have a port. */
  public Settings siteOf(String host) {
    return Stream.of(host, Url.withoutPort(host))
        .flatMap(listed -> all().stream().filter(site -> site.server.hosts().contains(listed)))
        .findFirst()
        .orElse(this);
  }

  /** The hosts that any site lists. */
  public List<String> allHosts() {
    return all().stream().flatMap(site -> site.server.hosts().stream()).toList();
  }

  /** Changes with every setting that may alter a page as readers get it, blocks and all. */
  String shapingPages() {
    return configHash
        + policy.passThrough()
        + blocks.stream().map(BlockSettings::definition).collect(Collectors.joining());
  }

  Rewrites rewrites() {
    return new Rewrites(
        join(features, Feature.Configured::headSnippet),
        join(features, Feature.Configured::speculationSnippet),
        hygiene);
  }

  private static String join(
      List<Feature.Configured> features, Function<Feature.Configured, String> snippet) {
    return features.stream().map(snippet).collect(Collectors.joining());
  }

  private static void requireOwnPorts(Section root, ServerSettings server, AdminSettings admin) {
    Map<String, InetSocketAddress> listeners = new LinkedHashMap<>();
    listeners.put("listen", server.listen());
    server.tls().ifPresent(tls -> listeners.put("tls.listen", tls.listen()));
    listeners.put("admin.listen", admin.listen());
    listeners.forEach(
        (key, address) ->
            listeners.forEach(
                (otherKey, other) -> {
                  if (!key.equals(otherKey) && overlap(address, other)) {
                    throw root.problem(
                        key,
                        "has port "
                            + address.getPort()
                            + ", as "
                            + otherKey
                            + " does; give each its own");
                  }
                }));
  }

  private static boolean overlap(InetSocketAddress one, InetSocketAddress other) {
    return one.getPort() != 0
        && one.getPort() == other.getPort()
        && (one.equals(other)
            || one.getAddress().isAnyLocalAddress()
            || other.getAddress().isAnyLocalAddress());
  }

  private static boolean isSelf(URI origin, InetSocketAddress listen) {
    String host =
        "localhost".equalsIgnoreCase(origin.getHost())
            ? "127.0.0.1"
            : String.valueOf(origin.getHost());
    boolean here =
        host.equals(listen.getAddress().getHostAddress())
            || (host.equals("127.0.0.1") && listen.getAddress().isAnyLocalAddress());
    return here
        && listen.getPort()
            == (origin.getPort() < 0 && origin.getScheme().equals("http") ? 80 : origin.getPort());
  }

  /** The keys that differ from another reading's, and that only a restart can change. */
  public List<String> needingRestart(Settings running) {
    Map<String, Function<Settings, Object>> fixed = new LinkedHashMap<>();
    fixed.put("listen", settings -> settings.server.listen());
    fixed.put("tls.listen", settings -> settings.server.tls().map(ServerSettings.Tls::listen));
    fixed.put("admin.listen", settings -> settings.admin.listen());
    fixed.put("redis", settings -> List.of(settings.store.redis(), settings.store.redisCa()));
    fixed.put("site", settings -> settings.store.site());
    fixed.put("state-dir", settings -> settings.store.stateDirectory());
    fixed.put("pages.memory", settings -> settings.store.memory());
    fixed.put("pages.disk", settings -> settings.store.disk());
    fixed.put("pages.redis-memory", settings -> settings.store.redisMemory());
    List<String> changed =
        fixed.entrySet().stream()
            .filter(key -> !key.getValue().apply(this).equals(key.getValue().apply(running)))
            .map(Map.Entry::getKey)
            .toList();
    if (!changed.isEmpty()) {
      return changed;
    }
    return sites.stream()
        .flatMap(
            site ->
                running.named(site.name()).stream()
                    .flatMap(old -> site.needingRestart(old).stream())
                    .map(key -> "sites." + site.name() + "." + key))
        .toList();
  }
}
