package inlay.proxy.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.Targets;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A request to a {@link Route}, read whole.
 *
 * @param rest the decoded part of the path that the route's {@code *} stands for
 */
public record Call(RequestHead request, String rest, byte[] body) {
  /** The query's decoded parameters. Throws for a broken escape or a repeated name. */
  public Map<String, String> params() {
    Map<String, String> params = new LinkedHashMap<>();
    for (String pair : Targets.parameters(request.target())) {
      String[] parts = pair.split("=", 2);
      String name = decode(parts[0]);
      if (!pair.isEmpty() && params.put(name, parts.length == 1 ? "" : decode(parts[1])) != null) {
        throw new IllegalArgumentException("the parameter " + name + " is given twice");
      }
    }
    return params;
  }

  static String decode(String escaped) {
    try {
      return URLDecoder.decode(escaped, UTF_8);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "the URL has a % that starts no escape; write it as %25", e);
    }
  }
}
