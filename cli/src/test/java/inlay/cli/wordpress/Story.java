package inlay.cli.wordpress;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;

/** A post, written through the REST API as the block editor writes it. */
record Story(Visitor writer, int id, String url) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The fields are the REST API's; {@code status} is "publish" unless they say otherwise. */
  static Story publish(Visitor writer, Map<String, ?> fields) {
    Map<String, Object> all = new HashMap<>(Map.of("status", "publish"));
    all.putAll(fields);
    return save(writer, "/posts", all);
  }

  Story change(Map<String, ?> fields) {
    return save(writer, "/posts/" + id, fields);
  }

  void trash() {
    writer.rest("DELETE", "/posts/" + id, "");
  }

  static JsonNode json(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Story save(Visitor writer, String route, Map<String, ?> fields) {
    JsonNode post = json(writer.rest("POST", route, JSON.valueToTree(fields).toString()).text());
    return new Story(writer, post.path("id").asInt(), post.path("link").asText());
  }
}
