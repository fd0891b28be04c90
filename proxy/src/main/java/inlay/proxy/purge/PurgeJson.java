package inlay.proxy.purge;

import static inlay.proxy.purge.TargetParser.stem;

import com.fasterxml.jackson.databind.JsonNode;
import inlay.proxy.http.JsonBody;
import inlay.proxy.http.Url;
import inlay.proxy.purge.Purge.Strength;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The body of {@code POST /purge}. */
public final class PurgeJson {
  private static final String FIELDS = "urls, tags, prefixes, hosts, all, soft and expire";

  private PurgeJson() {}

  /**
   * Reads a purge.
   *
   * @param keyed gives a path and query as the cache keys them
   * @throws IllegalArgumentException with a message for the sender
   */
  public static Purge parse(byte[] body, UnaryOperator<String> keyed) {
    var anyHost = new TargetParser("", keyed);
    List<Target> targets = new ArrayList<>();
    Set<Strength> asked = EnumSet.noneOf(Strength.class);
    for (Map.Entry<String, JsonNode> field : read(body).properties()) {
      switch (field.getKey()) {
        case "urls" ->
            strings(field)
                .forEach(url -> targets.add(anyHost.forHost(hostOf(url)).urlOrPrefix(pathOf(url))));
        case "prefixes" ->
            strings(field)
                .forEach(
                    url -> targets.add(anyHost.forHost(hostOf(url)).prefix(stem(pathOf(url)))));
        case "tags" -> strings(field).forEach(text -> tags(text).forEach(targets::add));
        case "hosts" -> strings(field).forEach(host -> targets.add(new Target.Host(host(host))));
        case "all" -> targets.addAll(flag(field) ? Purge.EVERYTHING.targets() : List.of());
        case "soft" -> asked.addAll(flag(field) ? Set.of(Strength.SOFT) : Set.of());
        case "expire" -> asked.addAll(flag(field) ? Set.of(Strength.EXPIRE) : Set.of());
        default ->
            throw new IllegalArgumentException(
                "unknown field " + quote(field.getKey()) + "; the fields are " + FIELDS);
      }
    }
    if (asked.size() > 1) {
      throw new IllegalArgumentException(
          "a purge cannot be both soft and expire; choose one, or neither for a hard purge");
    }
    return new Purge(targets, asked.stream().findAny().orElse(Strength.HARD));
  }

  private static JsonNode read(byte[] body) {
    JsonNode root = JsonBody.read(body);
    if (!root.isObject()) {
      throw new IllegalArgumentException("the body must be a JSON object with some of " + FIELDS);
    }
    return root;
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

  /** Empty for a bare path. A user and password are ignored. */
  private static String hostOf(String url) {
    return Url.split(url).map(parts -> host(parts.host().replaceFirst("^[^@]*@", ""))).orElse("");
  }

  private static String pathOf(String url) {
    String path = Url.split(url).map(Url::target).orElse(url);
    if (!path.startsWith("/")) {
      throw new IllegalArgumentException(quote(url) + " must start with /, http:// or https://");
    }
    return path.replace(" ", "%20");
  }

  private static String host(String text) {
    return Url.parseHost(text)
        .orElseThrow(() -> new IllegalArgumentException(quote(text) + " is not a host name"));
  }

  private static String quote(String text) {
    String shown = text.length() > 100 ? text.substring(0, 100) + "..." : text;
    return '"' + shown.replaceAll("\\p{Cc}", "?") + '"';
  }
}
