package inlay.proxy.cdn;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Purges by Cache-Tag in one Cloudflare zone. */
record CloudflareApi(ApiClient client, String zone) implements PurgeApi {
  static final String URL = "https://api.cloudflare.com/client/v4";
  static final HeaderDialect HEADERS =
      new HeaderDialect(
          "Cache-Tag", HeaderDialect.tagsIn(16_000), "Cloudflare-CDN-Cache-Control", false);

  /** Those of the free plan. */
  static final CallLimits LIMITS = new CallLimits(100, 25, 5, false, 5_000);

  @Override
  public String name() {
    return "Cloudflare zone " + zone;
  }

  @Override
  public CompletableFuture<CallResult> purge(List<String> tags) {
    return client
        .send(
            client
                .post("/zones/" + zone + "/purge_cache", Map.of("tags", tags))
                .header("Authorization", "Bearer " + client.token()))
        .thenApply(
            reply ->
                reply.status() == 200 && reply.json().path("success").asBoolean()
                    ? CallResult.ACCEPTED
                    : client.refusal(reply, reply.json().at("/errors/0/message").asText()));
  }
}
