package inlay.proxy.purge;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.json.JsonMapper;
import inlay.proxy.purge.TargetParser.Place;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The body of {@code POST /purge}. */
public final class PurgeJson {
  private static final ObjectReader JSON =
      new JsonMapper()
          .reader()
          .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private static final Pattern HOST =
      Pattern.compile("(?:[\\p{L}\\p{M}\\p{N}_.-]+|\\[[\\p{XDigit}:.]+])(?::\\d*)?");
  private static final String FIELDS = "urls, tags, prefixes, hosts, all and soft";

  private PurgeJson() {}

  /**
   * Reads a purge.
   *
   * @param keyed gives a path and query as the cache keys them
   * @throws IllegalArgumentException with a message for the sender
   */
  public static Purge parse(byte[] body, UnaryOperator<String> keyed) {
    var locations = new TargetParser(keyed);
    List<Target> targets = new ArrayList<>();
    boolean soft = false;
    for (Map.Entry<String, JsonNode> field : read(body).properties()) {
      switch (field.getKey()) {
        case "urls" ->
            strings(field).forEach(url -> targets.add(locations.urlOrPrefix(place(url))));
        case "prefixes" ->
            strings(field).forEach(prefix -> targets.add(locations.prefix(place(prefix).stem())));
        case "tags" -> strings(field).forEach(text -> tags(text).forEach(targets::add));
        case "hosts" -> strings(field).forEach(host -> targets.add(new Target.Host(host(host))));
        case "all" -> targets.addAll(flag(field) ? Purge.EVERYTHING.targets() : List.of());
        case "soft" -> soft = flag(field);
        default ->
            throw new IllegalArgumentException(
                "unknown field " + quote(field.getKey()) + "; the fields are " + FIELDS);
      }
    }
    return new Purge(targets, soft);
  }

  private static JsonNode read(byte[] body) {
    JsonNode root;
    try {
      root = JSON.readTree(body);
    } catch (IOException e) {
      throw new IllegalArgumentException("the body is not valid JSON: " + fault(e), e);
    }
    if (!root.isObject()) {
      throw new IllegalArgumentException("the body must be a JSON object with some of " + FIELDS);
    }
    return root;
  }

  /** Jackson's own words name its classes and switches, but for those about a repeated field. */
  private static String fault(IOException failure) {
    if (!(failure instanceof JsonProcessingException json) || json.getLocation() == null) {
      return "expected one small object, in UTF-8";
    }
    return json.getOriginalMessage().startsWith("Duplicate field")
        ? json.getOriginalMessage()
        : "expected one object and nothing more; see line %d, column %d"
            .formatted(json.getLocation().getLineNr(), json.getLocation().getColumnNr());
  }

  private static List<String> strings(Map.Entry<String, JsonNode> field) {
    JsonNode list = field.getValue();
    if (!list.isArray() || !list.valueStream().allMatch(JsonNode::isTextual)) {
      throw new IllegalArgumentException(field.getKey() + " must be a list of strings");
    }
    List<String> strings = list.valueStream().map(each -> each.textValue().strip()).toList();
    if (strings.contains("")) {
      throw new IllegalArgumentException(field.getKey() + " holds an empty string");
    }
    return strings;
  }

  private static boolean flag(Map.Entry<String, JsonNode> field) {
    if (!field.getValue().isBoolean()) {
      throw new IllegalArgumentException(field.getKey() + " must be true or false");
    }
    return field.getValue().booleanValue();
  }

  private static Stream<Target> tags(String text) {
    return PurgeDialects.splitTags(text).map(Target.Tag::new);
  }

  private static Place place(String text) {
    Place place = TargetParser.place("", text);
    if (!place.path().startsWith("/")) {
      throw new IllegalArgumentException(quote(text) + " must start with /, http:// or https://");
    }
    return new Place(
        place.host().isEmpty() ? "" : host(place.host()), place.path().replace(" ", "%20"));
  }

  private static String host(String text) {
    if (!HOST.matcher(text).matches()) {
      throw new IllegalArgumentException(quote(text) + " is not a host name");
    }
    return text;
  }

  private static String quote(String text) {
    String shown = text.length() > 100 ? text.substring(0, 100) + "..." : text;
    return '"' + shown.replaceAll("\\p{Cc}", "?") + '"';
  }
}
