package inlay.proxy.cookies;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Asks the WordPress plugin where the site's code and database name some cookies. */
public record PluginClient(InternalClient client) {
  private static final int MAX_RESPONSE_BYTES = 256 << 10;
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * @param version as in {@link CodeVersion}
   * @param places for each name in turn, a file or table that names it; empty if none does
   */
  record SearchResult(String version, List<String> places) {}

  /** Readers' requests reach the same URL, so the names are signed with the token. */
  CompletableFuture<SearchResult> search(Url plugin, List<String> names) {
    String list =
        Base64.getUrlEncoder()
            .withoutPadding()
            .encodeToString(String.join(";", names).getBytes(UTF_8));
    String query =
        "?inlay-cookies=" + list + "&inlay-proof=" + client.origin().signature("cookies:" + list);
    return client
        .get(plugin.withTarget(plugin.target() + query), MAX_RESPONSE_BYTES)
        .thenApply(response -> parse(response, names.size()));
  }

  private static SearchResult parse(InternalClient.BufferedResponse response, int names) {
    String fault = "status " + response.status() + " came with no list of results";
    try {
      JsonNode answer = JSON.readTree(response.body());
      List<String> places =
          answer
              .path("places")
              .valueStream()
              .filter(JsonNode::isTextual)
              .map(JsonNode::asText)
              .toList();
      if (!answer.hasNonNull("version") || places.size() != names) {
        throw new IllegalStateException(fault);
      }
      return new SearchResult(answer.path("version").asText(), places);
    } catch (IOException notJson) {
      throw new IllegalStateException(fault, notJson);
    }
  }
}
