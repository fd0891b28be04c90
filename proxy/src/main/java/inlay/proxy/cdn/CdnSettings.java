package inlay.proxy.cdn;

import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import java.io.File;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The {@code cdn} settings of one site. */
public final class CdnSettings {
  private static final List<String> COMMON_KEYS = List.of("kind", "ttl", "vary", "rate", "timeout");
  private static final Map<String, List<String>> KEYS_BY_KIND =
      Map.of(
          "cloudflare", List.of("zone", "token", "url"),
          "fastly", List.of("service", "token", "url"),
          "bunny", List.of("zone", "token", "url"),
          "varnish", List.of("url"),
          "command", List.of("command", "tag-header", "max-tags", "lifetime-header"));
  private static final int MAX_SERVERS = 32;
  private static final Function<String, String> ID =
      Units.matching("[A-Za-z0-9]{1,64}", "an ID of letters and digits, from the CDN's dashboard");
  private static final Function<String, String> HEADER =
      Units.matching("[\\w-]{1,64}", "a header name");

  private record Vendor(List<PurgeApi> apis, HeaderDialect dialect, CallLimits limits) {}

  /** What a trial of one API found: its error or nothing, and settings to change at the CDN. */
  public record Trial(String name, String error, boolean rateLimited, List<String> wrongSettings) {}

  private final Vendor vendor;
  private final CallLimits limits;
  private final CdnTags tags;
  private final Duration ttl;
  private final Duration timeout;
  private final List<String> vary;
  private final String described;

  private CdnSettings(Section cdn, String kind, String identity) {
    timeout = cdn.duration("timeout", "10s", "100ms", "2m");
    ttl = cdn.duration("ttl", "1d", "1s", "3d");
    vary = cdn.list("vary", HEADER.andThen(name -> name.toLowerCase(Locale.ROOT)));
    vendor = vendor(cdn, kind, timeout);
    limits =
        vendor.limits().withRate(cdn.number("rate", vendor.limits().perMinute(), 1, 1_000_000));
    tags = new CdnTags(identity);
    described = vendor.dialect() + " " + ttl + " " + vary;
  }

  /**
   * Empty if the site has no {@code cdn}.
   *
   * @param identity tells the site from any other that may share its zone
   */
  public static Optional<CdnSettings> read(Section site, String identity) {
    if (!site.has("cdn")) {
      return Optional.empty();
    }
    Section cdn = site.section("cdn");
    String kind =
        cdn.required(
                "kind",
                Units.matching(
                    "(?i)" + String.join("|", KEYS_BY_KIND.keySet()),
                    "cloudflare, fastly, bunny, varnish or command"),
                "cloudflare")
            .toLowerCase(Locale.ROOT);
    cdn.only(
        Stream.concat(COMMON_KEYS.stream(), KEYS_BY_KIND.getOrDefault(kind, List.of()).stream())
            .toArray(String[]::new));
    return Optional.of(new CdnSettings(cdn, kind, identity));
  }

  private static Vendor vendor(Section cdn, String kind, Duration timeout) {
    return switch (kind) {
      case "cloudflare" -> {
        String zone = cdn.required("zone", ID, "the Zone ID on the domain's overview page");
        var api = new CloudflareApi(client(cdn, CloudflareApi.URL, timeout), zone);
        yield new Vendor(List.of(api), CloudflareApi.HEADERS, CloudflareApi.LIMITS);
      }
      case "fastly" -> {
        String service = cdn.required("service", ID, "the service's ID");
        var api = new FastlyApi(client(cdn, FastlyApi.URL, timeout), service);
        yield new Vendor(List.of(api), FastlyApi.HEADERS, FastlyApi.LIMITS);
      }
      case "bunny" -> {
        String zone =
            cdn.required("zone", Units.matching("\\d{1,18}", "the pull zone's number"), "123456");
        var api = new BunnyApi(client(cdn, BunnyApi.URL, timeout), zone);
        yield new Vendor(List.of(api), BunnyApi.HEADERS, BunnyApi.LIMITS);
      }
      case "varnish" -> new Vendor(varnishes(cdn, timeout), VarnishApi.HEADERS, VarnishApi.LIMITS);
      default -> command(cdn, timeout);
    };
  }

  private static ApiClient client(Section cdn, String usualUrl, Duration timeout) {
    URI url = cdn.optional("url", CdnSettings::url).orElse(URI.create(usualUrl));
    boolean loopback = url.getHost().matches("(?i)localhost|127(\\.\\d+){3}|\\[::1]");
    if (!url.getScheme().equalsIgnoreCase("https") && !loopback) {
      throw cdn.problem("url", "expected https://, since the token is sent there");
    }
    String token =
        cdn.required(
            "token", Units.matching("[!-~]+", "an API token, with no space"), "\"${CDN_TOKEN}\"");
    return new ApiClient(url, token, timeout);
  }

  private static URI url(String text) {
    URI url = Units.httpUrl(text);
    if (url.getHost() == null) {
      throw new IllegalArgumentException("expected an address, or a host name with no underscore");
    }
    return url;
  }

  private static List<PurgeApi> varnishes(Section cdn, Duration timeout) {
    Map<String, PurgeApi> byServer = new LinkedHashMap<>();
    for (URI url : cdn.list("url", CdnSettings::url)) {
      var api = new VarnishApi(new ApiClient(url, "", timeout));
      byServer.put(api.name(), api);
    }
    if (byServer.isEmpty() || byServer.size() > MAX_SERVERS) {
      throw cdn.problem(
          "url",
          "expected Varnish's address, such as http://10.0.0.7:6081, or a list of up to "
              + MAX_SERVERS);
    }
    return List.copyOf(byServer.values());
  }

  private static Vendor command(Section cdn, Duration timeout) {
    List<String> command = cdn.list("command", Function.identity());
    if (command.isEmpty() || (command.get(0).contains(" ") && !new File(command.get(0)).isFile())) {
      throw cdn.problem(
          "command",
          "expected a program and its arguments as a list, such as [/usr/local/bin/purge, news]; no shell reads it");
    }
    var dialect =
        new HeaderDialect(
            cdn.optional("tag-header", HEADER).orElse("Cache-Tag"),
            cdn.number("max-tags", 128, 20, HeaderDialect.tagsIn(16_000)),
            cdn.optional("lifetime-header", HEADER).orElse("CDN-Cache-Control"),
            false);
    return new Vendor(List.of(new CommandApi(command, timeout)), dialect, CommandApi.LIMITS);
  }

  /** Purges a tag that no page has, at each API. It blocks. */
  public List<Trial> tryOut() {
    List<Trial> trials = new ArrayList<>();
    for (PurgeApi api : apis()) {
      CallResult result = api.purge(List.of(tags.unused())).join();
      trials.add(
          new Trial(
              api.name(),
              result.error(),
              result.kind() == CallResult.Kind.LIMITED,
              result.error().isEmpty() ? api.wrongSettings().join() : List.of()));
    }
    return trials;
  }

  /** Whether the CDN keeps responses apart by this header, whose name is in lower case. */
  public boolean variesBy(String header) {
    return dialect().followsVary()
        || vary.contains(header)
        || (header.equals(Variations.DEVICE_HINT) && vary.contains(Variations.USER_AGENT));
  }

  /** Those of the settings that shape a response. */
  String describe() {
    return described;
  }

  List<PurgeApi> apis() {
    return vendor.apis();
  }

  HeaderDialect dialect() {
    return vendor.dialect();
  }

  CallLimits limits() {
    return limits;
  }

  CdnTags tags() {
    return tags;
  }

  Duration ttl() {
    return ttl;
  }

  Duration timeout() {
    return timeout;
  }

  List<String> vary() {
    return vary;
  }
}
