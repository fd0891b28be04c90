package inlay.proxy.origin;

import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.OriginRequestHeaders;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Where the origin is, and how much may be asked of it.
 *
 * @param urls servers that all serve the same site
 * @param headers for every request that Inlay makes itself, such as a secret that the origin
 *     expects
 * @param healthPath what to ask each server for; with none, only failed connections count
 */
public record OriginSettings(
    List<URI> urls,
    Optional<Path> ca,
    Headers headers,
    Duration connectTimeout,
    Duration timeout,
    Duration patience,
    int fetches,
    int bypasses,
    int queue,
    Duration queueTimeout,
    Optional<String> healthPath,
    Duration healthEvery) {

  public static OriginSettings read(Section root) {
    List<URI> urls = root.list("origin", OriginSettings::url);
    if (urls.isEmpty()) {
      throw root.problem(
          "origin", "missing; expected the site's own address, such as http://127.0.0.1:8080");
    }
    Section upstream =
        root.section("upstream")
            .only(
                "ca",
                "headers",
                "connect-timeout",
                "timeout",
                "patience",
                "fetches",
                "bypasses",
                "queue",
                "queue-timeout",
                "health-path",
                "health-every");
    return new OriginSettings(
        urls,
        upstream.readableFile("ca"),
        headers(upstream.section("headers")),
        upstream.duration("connect-timeout", "5s", "100ms", "1m"),
        upstream.duration("timeout", "60s", "100ms", "1h"),
        upstream.duration("patience", "3s", "10ms", "1h"),
        upstream.number("fetches", 64, 1, 10_000),
        upstream.number("bypasses", 256, 1, 10_000),
        upstream.number("queue", 4_096, 0, 100_000),
        upstream.duration("queue-timeout", "30s", "10ms", "10m"),
        upstream
            .optional("health-path", Units.matching("/[!-~]*", "a path, such as /robots.txt"))
            .or(() -> Optional.of("/robots.txt").filter(path -> urls.size() > 1)),
        upstream.duration("health-every", "2s", "100ms", "10m"));
  }

  private static Headers headers(Section given) {
    Headers headers = Headers.NONE;
    for (String name : given.keys()) {
      if (!name.matches("[a-z0-9-]+") || !OriginRequestHeaders.mayBeConfigured(name)) {
        throw given.problem(
            name,
            "expected the name of a header that Inlay does not write itself, such as X-Origin-Secret");
      }
      headers =
          headers.plus(
              name,
              given.required(
                  name,
                  Units.matching("[ -~]{1,8192}", "up to 8,192 visible ASCII characters"),
                  "${ORIGIN_SECRET}"));
    }
    return headers;
  }

  private static URI url(String text) {
    URI url = Units.httpUrl(text);
    if (Url.parseHost(url.getRawAuthority()).isEmpty()) {
      throw new IllegalArgumentException("expected a host name or an address");
    }
    if (!url.getRawPath().matches("/?") || url.getRawQuery() != null) {
      throw new IllegalArgumentException(
          "expected a scheme, host and port with no path, such as http://127.0.0.1:8080");
    }
    return url;
  }
}
