package inlay.proxy.server;

import inlay.proxy.config.Section;
import inlay.proxy.http.Url;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Which scheme and host a site's readers are sent to, and kept on.
 *
 * @param httpsPort as readers reach it; if left out, it is worked out for each request
 * @param host the canonical one among the site's hosts
 * @param hsts the value of Strict-Transport-Security
 */
public record RedirectSettings(
    boolean https, Optional<Integer> httpsPort, Optional<String> host, Optional<String> hsts) {
  static final RedirectSettings NONE =
      new RedirectSettings(false, Optional.empty(), Optional.empty(), Optional.empty());

  private static final Duration MIN_PRELOAD = Duration.ofDays(365);

  /** {@code server} has this site's hosts alone. */
  static RedirectSettings read(Section site, ServerSettings server) {
    Section redirect = site.section("redirect").only("https", "https-port", "host");
    List<String> hosts = server.hosts();
    boolean https = redirect.flag("https", server.acme().isPresent() && !hosts.isEmpty());
    if (https && hosts.isEmpty()) {
      throw redirect.problem("https", "expected hosts too, so that no reader is sent elsewhere");
    }
    if (https && !server.knowsHttps()) {
      throw redirect.problem(
          "https", "expected tls too, or the TLS terminator's address in trusted-proxies");
    }
    Optional<String> host = redirect.optional("host", ServerSettings::host);
    if (host.isPresent() && !hosts.contains(host.get())) {
      throw redirect.problem("host", "expected one of this site's hosts; add it there");
    }
    int port = redirect.number("https-port", 0, 1, 65_535);
    return new RedirectSettings(
        https,
        Optional.of(port).filter(given -> given > 0),
        host,
        site.has("hsts") ? Optional.of(hsts(site.section("hsts"))) : Optional.empty());
  }

  /** Whether a reader who asks for this URL is sent to another scheme or host. */
  public boolean turnsAway(Url url) {
    return (https && !url.isSecure())
        || host.filter(name -> !Url.withoutPort(name).equals(url.hostWithoutPort())).isPresent();
  }

  private static String hsts(Section hsts) {
    hsts.only("max-age", "subdomains", "preload");
    if (!hsts.has("max-age")) {
      throw hsts.problem("max-age", "missing; expected a value such as 365d");
    }
    Duration maxAge = hsts.duration("max-age", "0s", "0s", "730d");
    boolean subdomains = hsts.flag("subdomains", false);
    boolean preload = hsts.flag("preload", false);
    if (preload && (!subdomains || maxAge.compareTo(MIN_PRELOAD) < 0)) {
      throw hsts.problem("preload", "expected subdomains: true and a max-age of 365d or more too");
    }
    return "max-age="
        + maxAge.toSeconds()
        + (subdomains ? "; includeSubDomains" : "")
        + (preload ? "; preload" : "");
  }
}
