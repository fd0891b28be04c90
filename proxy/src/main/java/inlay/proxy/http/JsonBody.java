package inlay.proxy.http;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;

/**
 * Reads the JSON body of a call to Inlay. A repeated field or a second value is refused, since a
 * part of what the sender asked for would otherwise be dropped unnoticed.
 */
public final class JsonBody {
  private static final ObjectReader STRICT =
      new JsonMapper()
          .reader()
          .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private JsonBody() {}

  /**
   * An empty body gives a missing node. Throws IllegalArgumentException with a message for the
   * sender.
   */
  public static JsonNode read(byte[] body) {
    try {
      return STRICT.readTree(body);
    } catch (IOException e) {
      throw new IllegalArgumentException("the body is not valid JSON: " + describe(e), e);
    }
  }

  /**
   * Jackson's messages name its own classes and options, so only the one about a repeated field is
   * passed on.
   */
  private static String describe(IOException failure) {
    if (!(failure instanceof JsonProcessingException json) || json.getLocation() == null) {
      return "expected one small object, in UTF-8";
    }
    return json.getOriginalMessage().startsWith("Duplicate field")
        ? json.getOriginalMessage()
        : "expected one object and nothing more; see line %d, column %d"
            .formatted(json.getLocation().getLineNr(), json.getLocation().getColumnNr());
  }
}
