package inlay.proxy.status;

import com.fasterxml.jackson.databind.JsonNode;
import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.HopByHop;
import inlay.proxy.http.JsonBody;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The body of {@code POST /explain}: a request that a reader might make.
 *
 * @param url whole, or without its scheme, or a path
 * @param fetch whether the origin may be asked
 */
record ExplainRequest(String url, HttpHeaders headers, boolean fetch) {
  private static final Set<String> FIELDS = Set.of("url", "cookies", "headers", "fetch");
  private static final int MAX_URL = 16 << 10;

  /** Reserved for examples. */
  private static final String ADDRESS = "203.0.113.77";

  private static final Map<String, String> BROWSER =
      Map.of(
          "User-Agent", "Mozilla/5.0 (X11; Linux x86_64) Inlay explain",
          "Accept", "text/html,*/*;q=0.8",
          "Accept-Encoding", "gzip");

  /** Throws IllegalArgumentException with a message for the sender. */
  static ExplainRequest parse(byte[] body) {
    JsonNode root = JsonBody.read(body);
    String url = root.path("url").isTextual() ? root.path("url").asText().strip() : "";
    expect(!url.isEmpty(), "a url, such as https://news.example/story/");
    expect(url.length() <= MAX_URL, "a url of at most 16,384 characters");
    root.fieldNames()
        .forEachRemaining(
            name -> expect(FIELDS.contains(name), "url, cookies, headers or fetch, not " + name));
    expect(!root.has("fetch") || root.path("fetch").isBoolean(), "fetch to be true or false");

    HttpHeaders headers = new DefaultHttpHeaders();
    for (String line : lines(root, "headers")) {
      String[] pair = line.split(":", 2);
      expect(pair.length == 2, "each header as \"Name: value\"");
      headers.add(pair[0].strip(), pair[1].strip());
    }
    lines(root, "cookies")
        .forEach(line -> headers.add("Cookie", line.replaceFirst("(?i)^cookie:\\s*", "")));
    BROWSER.forEach(
        (name, value) -> {
          if (!headers.contains(name)) {
            headers.set(name, value);
          }
        });
    HopByHop.remove(headers);
    return new ExplainRequest(url, headers, root.path("fetch").asBoolean(true));
  }

  private static List<String> lines(JsonNode root, String field) {
    JsonNode list = root.path(field);
    expect(
        list.isMissingNode()
            || (list.isArray() && list.valueStream().allMatch(JsonNode::isTextual)),
        field + " to be a list of strings");
    return list.valueStream()
        .flatMap(text -> text.asText().lines())
        .map(String::strip)
        .filter(line -> !line.isEmpty())
        .toList();
  }

  /** {@code site} supplies the scheme and host where the URL has none. */
  RequestHead request(Url site) {
    String link = url.startsWith("/") || url.matches("(?s)\\w+://.*") ? url : "//" + url;
    Url whole =
        site.resolve(link)
            .filter(found -> found.host().matches("[\\w.:\\[\\]-]+"))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "expected an http or https URL with its host in ASCII, or a path"))
            .withoutDefaultPort();
    String host = headers.get("Host", whole.host()).toLowerCase(Locale.ROOT);
    return RequestHead.get(
        new Url(whole.scheme(), host, whole.target()),
        headers,
        new ClientInfo(ADDRESS, whole.scheme(), true));
  }

  private static void expect(boolean met, String what) {
    if (!met) {
      throw new IllegalArgumentException("expected " + what);
    }
  }
}
