package inlay.proxy.cdn;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Purges by Surrogate-Key in one Fastly service. */
record FastlyApi(ApiClient client, String service) implements PurgeApi {
  static final String URL = "https://api.fastly.com";
  static final HeaderDialect HEADERS =
      new HeaderDialect("Surrogate-Key", HeaderDialect.tagsIn(16_000), "Surrogate-Control", true);

  /** With the burst, this stays under 100,000 keys in any hour. */
  static final CallLimits LIMITS = new CallLimits(256, 2_560, 1_600, true, 5_000);

  @Override
  public String name() {
    return "Fastly service " + service;
  }

  @Override
  public CompletableFuture<CallResult> purge(List<String> tags) {
    return client
        .send(
            client
                .post("/service/" + service + "/purge", Map.of("surrogate_keys", tags))
                .header("Fastly-Key", client.token()))
        .thenApply(reply -> result(reply, tags));
  }

  /** A success gives the ID of each key's purge. */
  private CallResult result(ApiClient.Reply reply, List<String> tags) {
    JsonNode json = reply.json();
    if (reply.status() == 200) {
      return tags.stream().allMatch(json::has)
          ? CallResult.ACCEPTED
          : client.refusal(reply, "not every key has a purge ID");
    }
    CallResult refusal =
        client.refusal(reply, json.path("msg").asText() + " " + json.path("detail").asText(""));
    String reset = reply.headers().firstValue("Fastly-RateLimit-Reset").orElse("");
    return reply.status() == 429 && refusal.retryAfterMillis() == 0 && reset.matches("\\d{1,11}")
        ? new CallResult(
            refusal.kind(),
            refusal.error(),
            ApiClient.millisUntil(1_000 * Long.parseLong(reset), reply))
        : refusal;
  }
}
