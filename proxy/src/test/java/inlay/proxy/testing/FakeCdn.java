package inlay.proxy.testing;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.any;
import static com.github.tomakehurst.wiremock.client.WireMock.anyUrl;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.tomakehurst.wiremock.WireMockServer;
import com.github.tomakehurst.wiremock.client.ResponseDefinitionBuilder;
import com.github.tomakehurst.wiremock.extension.ResponseDefinitionTransformerV2;
import com.github.tomakehurst.wiremock.http.Request;
import com.github.tomakehurst.wiremock.http.ResponseDefinition;
import com.github.tomakehurst.wiremock.stubbing.ServeEvent;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One zone of a CDN's purge API, on a WireMock on loopback that all tests share. It enforces the
 * credentials, sizes and rates of the vendor's documentation, and remembers which tags it purged.
 */
public final class FakeCdn {
  public static final String TOKEN = "cdn-secret-0123456789";

  /** Those of a pull zone that is set up as the manual says. */
  public static final String BUNNY_SETTINGS =
      "{\"EnableCookieVary\": true, \"CookieVaryParameters\": [\"wordpress_logged_in_1\"]}";

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Map<String, FakeCdn> ZONES = new ConcurrentHashMap<>();
  private static final AtomicInteger LAST_ZONE = new AtomicInteger(1_000);
  private static final WireMockServer SERVER = startServer();

  /** A vendor, with the token bucket of its cheapest plan. Fastly's is its hour's allowance. */
  public enum Vendor {
    CLOUDFLARE("Cache-Tag", ",", 16_384, 100, 25, 5),
    FASTLY("Surrogate-Key", " ", 16_384, 256, 100_000, 100_000 / 60.0),
    BUNNY("CDN-Tag", ",", 1_024, 1, 120, 300);

    public final String tagHeader;
    final String separator;
    final int headerBytes;
    final int tagsPerCall;
    final int burst;
    final double perMinute;

    Vendor(
        String tagHeader,
        String separator,
        int headerBytes,
        int tagsPerCall,
        int burst,
        double perMinute) {
      this.tagHeader = tagHeader;
      this.separator = separator;
      this.headerBytes = headerBytes;
      this.tagsPerCall = tagsPerCall;
      this.burst = burst;
      this.perMinute = perMinute;
    }
  }

  /** A response that the CDN has stored. */
  public final class Copy {
    public final Answer answer;
    private final int purgesBefore = purged().size();

    Copy(Answer answer) {
      this.answer = answer;
    }

    /** As the vendor reads them: it ignores what is past its limit. */
    public List<String> tags() {
      String header = answer.headers().text(vendor.tagHeader);
      return List.of(
          header
              .substring(0, Math.min(header.length(), vendor.headerBytes))
              .split(vendor.separator, -1));
    }

    public long timesPurged() {
      return purged().stream()
          .skip(purgesBefore)
          .filter(call -> !Collections.disjoint(call, tags()))
          .count();
    }

    /** Whether it was purged by another tag than that of the whole site. */
    public boolean isPurgedNarrowly() {
      return purged().stream()
          .skip(purgesBefore)
          .flatMap(List::stream)
          .anyMatch(tag -> !tag.startsWith("all-") && tags().contains(tag));
    }

    public boolean isPurged() {
      return timesPurged() > 0;
    }
  }

  private final String zone = Integer.toString(LAST_ZONE.incrementAndGet());
  private final Vendor vendor;
  private final InstantSource clock;
  private final List<List<String>> purged = new ArrayList<>();
  private final List<String> violations = new ArrayList<>();
  private @Nullable ResponseDefinition forced;
  private String settings = BUNNY_SETTINGS;
  private int calls;
  private double tokens;
  private long refilledAt;

  public FakeCdn(Vendor vendor, InstantSource clock) {
    this.vendor = vendor;
    this.clock = clock;
    tokens = vendor.burst;
    refilledAt = clock.millis();
    ZONES.put(zone, this);
  }

  /** The line of YAML for this zone, with any further keys. */
  public String yaml(String... more) {
    return "cdn: { kind: %s, %s: \"%s\", token: %s, url: \"%s\"%s }"
        .formatted(
            vendor,
            vendor == Vendor.FASTLY ? "service" : "zone",
            zone,
            TOKEN,
            "http://127.0.0.1:" + SERVER.port() + (vendor == Vendor.CLOUDFLARE ? "/client/v4" : ""),
            Stream.of(more).map(key -> ", " + key).collect(Collectors.joining()));
  }

  public Copy store(Answer answer) {
    assertThat(answer.header(vendor.tagHeader)).as("tags of %s", answer.headers()).isNotNull();
    return new Copy(answer);
  }

  /** Gives this answer to every call, and purges nothing, until {@link #recover}. */
  public synchronized void answer(int status, String body, String... headers) {
    ResponseDefinitionBuilder response = aResponse().withStatus(status).withBody(body);
    for (String line : headers) {
      response.withHeader(line.split(": ", 2)[0], line.split(": ", 2)[1]);
    }
    forced = response.build();
  }

  /** Leaves calls unanswered, and purges nothing, until {@link #recover}. */
  public synchronized void hang() {
    forced = aResponse().withStatus(504).withFixedDelay(30_000).build();
  }

  public synchronized void recover() {
    forced = null;
  }

  /** Another customer of the same account uses up its rate. */
  public synchronized void exhaust() {
    tokens = 0;
    refilledAt = clock.millis();
  }

  /** What Bunny says of the pull zone. */
  public synchronized void settings(String json) {
    settings = json;
  }

  /** The tags of each call that it accepted. */
  public synchronized List<List<String>> purged() {
    return List.copyOf(purged);
  }

  public synchronized int calls() {
    return calls;
  }

  /** The calls that broke the API's rules or its rate. */
  public synchronized List<String> violations() {
    return List.copyOf(violations);
  }

  private synchronized ResponseDefinition respond(Request request) throws IOException {
    calls++;
    if (forced != null) {
      return forced;
    }
    String credentials =
        switch (vendor) {
          case CLOUDFLARE -> request.getHeader("Authorization");
          case FASTLY -> request.getHeader("Fastly-Key");
          case BUNNY -> request.getHeader("AccessKey");
        };
    if (!((vendor == Vendor.CLOUDFLARE ? "Bearer " : "") + TOKEN).equals(credentials)) {
      return error(401, "not a valid token: " + credentials);
    }
    String line = request.getMethod() + " " + request.getUrl();
    if (vendor == Vendor.BUNNY && line.equals("GET /pullzone/" + zone)) {
      return aResponse().withBody(settings).build();
    }
    String expected =
        switch (vendor) {
          case CLOUDFLARE -> "POST /client/v4/zones/%s/purge_cache";
          case FASTLY -> "POST /service/%s/purge";
          case BUNNY -> "POST /pullzone/%s/purgeCache";
        };
    if (!line.equals(expected.formatted(zone))
        || !"application/json".equals(request.getHeader("Content-Type"))) {
      return violation(404, line);
    }
    return purge(tags(JSON.readTree(request.getBody())));
  }

  private List<String> tags(JsonNode body) {
    Iterable<JsonNode> named =
        switch (vendor) {
          case CLOUDFLARE -> body.path("tags");
          case FASTLY -> body.path("surrogate_keys");
          case BUNNY -> List.of(body.path("CacheTag"));
        };
    List<String> tags = new ArrayList<>();
    named.forEach(tag -> tags.add(tag.asText()));
    return tags;
  }

  private ResponseDefinition purge(List<String> tags) {
    // At Bunny, a call with no tag empties the zone, and * is a wildcard.
    if (tags.isEmpty()
        || tags.size() > vendor.tagsPerCall
        || !tags.stream().allMatch(tag -> tag.matches("[!-~&&[^,*]]{1,1024}"))) {
      return violation(400, "tags " + tags);
    }
    long now = clock.millis();
    tokens = Math.min(vendor.burst, tokens + (now - refilledAt) * vendor.perMinute / 60_000);
    refilledAt = now;
    int cost = vendor == Vendor.FASTLY ? tags.size() : 1;
    if (tokens + 1e-6 < cost) {
      return violation(429, "rate limited");
    }
    tokens -= cost;
    purged.add(tags);
    return switch (vendor) {
      case CLOUDFLARE ->
          json(200, Map.of("success", true, "errors", List.of(), "result", Map.of("id", zone)));
      case FASTLY -> json(200, tags.stream().collect(Collectors.toMap(tag -> tag, tag -> "108-1")));
      case BUNNY -> aResponse().withStatus(204).build();
    };
  }

  private ResponseDefinition violation(int status, String what) {
    violations.add(what);
    return error(status, what);
  }

  private ResponseDefinition error(int status, String message) {
    return json(
        status,
        switch (vendor) {
          case CLOUDFLARE ->
              Map.of(
                  "success", false, "errors", List.of(Map.of("code", 10_000, "message", message)));
          case FASTLY -> Map.of("msg", message);
          case BUNNY -> Map.of("ErrorKey", "error", "Message", message);
        });
  }

  private static ResponseDefinition json(int status, Object body) {
    return aResponse().withStatus(status).withBody(JSON.valueToTree(body).toString()).build();
  }

  private static WireMockServer startServer() {
    var server =
        new WireMockServer(
            options()
                .bindAddress("127.0.0.1")
                .dynamicPort()
                .disableRequestJournal()
                .asynchronousResponseEnabled(true)
                .extensions(new Router()));
    server.start();
    server.stubFor(any(anyUrl()));
    return server;
  }

  private static final class Router implements ResponseDefinitionTransformerV2 {
    @Override
    public String getName() {
      return "zones";
    }

    @Override
    public ResponseDefinition transform(ServeEvent event) {
      String zone = event.getRequest().getUrl().replaceFirst(".*?/(\\d{4,})\\b.*", "$1");
      try {
        return ZONES.get(zone).respond(event.getRequest());
      } catch (IOException notJson) {
        return aResponse().withStatus(400).build();
      }
    }
  }
}
