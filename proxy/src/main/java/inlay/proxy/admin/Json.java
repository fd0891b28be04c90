package inlay.proxy.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.http.Response;
import java.io.UncheckedIOException;
import java.util.Map;

/** Builds JSON responses. */
public final class Json {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private Json() {}

  /** {@code value} is made of records, maps, lists, text, numbers and booleans. */
  public static Response response(int status, Object value) {
    try {
      return Response.own(
          status, "application/json", (MAPPER.writeValueAsString(value) + "\n").getBytes(UTF_8));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Response error(int status, String message) {
    Response response = response(status, Map.of("error", message));
    return status == 503 ? response.with("Retry-After", "5") : response;
  }
}
