package inlay.proxy.site;

import inlay.proxy.config.Section;
import java.util.List;
import java.util.stream.Stream;

/** Which keys are the node's, and which a site's. docs/sites.md has the same table. */
final class SettingsKeys {
  /** Only at the top level. */
  static final List<String> NODE =
      List.of(
          "listen",
          "admin",
          "redis",
          "redis-ca",
          "site",
          "state-dir",
          "trusted-proxies",
          "proxy-protocol",
          "tls",
          "limits",
          "sites");

  /** At the top level for that site, and in each entry under {@code sites}. Features add theirs. */
  static final List<String> SITE =
      List.of(
          "origin",
          "hosts",
          "redirect",
          "hsts",
          "upstream",
          "pages",
          "cookies",
          "pass-through",
          "purge",
          "cdn",
          "cron",
          "blocks",
          "access-log");

  /**
   * What a site takes from the top level unless it has its own. Nothing here may be a secret, or
   * decide which requests share a page.
   */
  static final List<String> INHERITED =
      List.of(
          "access-log",
          "redirect.https",
          "redirect.https-port",
          "pages.ttl",
          "pages.max-size",
          "upstream.connect-timeout",
          "upstream.timeout",
          "upstream.patience",
          "upstream.fetches",
          "upstream.bypasses",
          "upstream.queue",
          "upstream.queue-timeout");

  private SettingsKeys() {}

  static Section topLevel(Section root, List<Feature> features) {
    return only(root, NODE, features);
  }

  /** One of the further sites, with what it inherits. */
  static Section entry(Section site, Section root, List<Feature> features) {
    for (String key : site.keys()) {
      if (key.equals("admin")) {
        throw site.problem(
            key, "is the node's; give a site's token as \"token\", beside its hosts");
      }
      if (NODE.contains(key)) {
        throw site.problem(key, "is the node's, for all sites; move it to the top level");
      }
    }
    return only(site, List.of("token"), features).inheriting(root, INHERITED);
  }

  private static Section only(Section section, List<String> more, List<Feature> features) {
    return section.only(
        Stream.concat(Stream.of(SITE, more), features.stream().map(Feature::keys))
            .flatMap(List::stream)
            .toArray(String[]::new));
  }
}
