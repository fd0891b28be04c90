package inlay.proxy.cdn;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.http.HttpRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Purges by CDN-Tag in one Bunny pull zone. */
record BunnyApi(ApiClient client, String zone) implements PurgeApi {
  static final String URL = "https://api.bunny.net";
  static final HeaderDialect HEADERS =
      new HeaderDialect("CDN-Tag", HeaderDialect.tagsIn(1_024), HeaderDialect.CACHE_CONTROL, false);

  /** Bunny gives no rate for tags. This is its rate for single URLs. */
  static final CallLimits LIMITS = new CallLimits(1, 120, 300, false, 5_000);

  @Override
  public String name() {
    return "Bunny pull zone " + zone;
  }

  /** A call that names no tag would empty the zone, and {@code get} rules that out. */
  @Override
  public CompletableFuture<CallResult> purge(List<String> tags) {
    return send(client.post("/pullzone/" + zone + "/purgeCache", Map.of("CacheTag", tags.get(0))))
        .thenApply(
            reply ->
                reply.status() / 100 == 2
                    ? CallResult.ACCEPTED
                    : client.refusal(reply, reply.json().path("Message").asText()));
  }

  @Override
  public CompletableFuture<List<String>> wrongSettings() {
    return send(client.request("/pullzone/" + zone))
        .thenApply(
            reply ->
                reply.status() == 200 && reply.json().isObject()
                    ? wrongIn(reply.json())
                    : List.of(
                        "Its settings could not be read ("
                            + client.refusal(reply, "").error()
                            + "). Compare them with docs/cdn.md."));
  }

  private static List<String> wrongIn(JsonNode zone) {
    List<String> wrong = new ArrayList<>();
    if (zone.path("IgnoreQueryStrings").asBoolean()
        || !zone.path("QueryStringVaryParameters").isEmpty()) {
      wrong.add(
          "Turn on URL Query String under Vary Cache, for all parameters, or /?p=1 and /?p=2 are one page.");
    }
    if (!zone.path("EnableCookieVary").asBoolean() || zone.path("CookieVaryParameters").isEmpty()) {
      wrong.add(
          "Name the session cookies under Vary Cache, or signed-in readers get the page for everyone.");
    }
    if (zone.path("EnableRequestCoalescing").asBoolean()) {
      wrong.add("Turn off Request Coalescing, which can give one reader's page to another.");
    }
    if (zone.path("CacheControlPublicMaxAgeOverride").asLong(-1) > 0) {
      wrong.add(
          "Do not override the browser cache expiration time, or browsers keep what was taken down.");
    }
    if (zone.path("UseStaleWhileUpdating").asBoolean()) {
      wrong.add("Turn off the stale cache while updating, or pages outlive their slots.");
    }
    if (zone.path("CacheControlMaxAgeOverride").asLong(-1) > 0) {
      wrong.add("Have the cache expiration time respect the origin, or private pages are stored.");
    }
    if (zone.path("PermaCacheStorageZoneId").asLong() > 0) {
      wrong.add("Turn off Perma-Cache, which cannot be purged by tag.");
    }
    if (zone.path("DisableCookies").asBoolean()) {
      wrong.add("Turn off Disable Cookies, or nobody can sign in.");
    }
    if (zone.path("EnableSmartCache").asBoolean()) {
      wrong.add("Turn off Smart Cache, which stores no HTML.");
    }
    return wrong;
  }

  private CompletableFuture<ApiClient.Reply> send(HttpRequest.Builder request) {
    return client.send(request.header("AccessKey", client.token()));
  }
}
