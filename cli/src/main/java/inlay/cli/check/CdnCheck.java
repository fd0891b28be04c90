package inlay.cli.check;

import inlay.proxy.cdn.CdnSettings;
import inlay.proxy.policy.PolicySettings;
import inlay.proxy.server.ServerSettings;
import inlay.proxy.site.Settings;
import java.util.List;
import java.util.stream.Stream;

/** Tries the CDN's credentials by purging a tag that no page has. */
public record CdnCheck(Settings settings, CdnSettings cdn, Checklist list) {
  public void checkSettings() {
    ServerSettings server = settings.server();
    if (server.trustedProxies().ranges().isEmpty()) {
      list.warn(
          "the site has a cdn, but no trusted-proxies",
          "List the CDN's addresses there, or all readers count as a few addresses, and https as http.");
    }
    PolicySettings policy = settings.policy();
    Stream.of(
            policy.keyedHeaders(),
            policy.keyedCookies().isEmpty() ? List.<String>of() : List.of("cookie"),
            policy.searchEngines() ? List.of("user-agent") : List.<String>of())
        .flatMap(List::stream)
        .filter(header -> !cdn.variesBy(header))
        .forEach(
            header ->
                list.warn(
                    "pages vary by " + header + ", so the CDN may store none of them",
                    "Have the CDN keep a copy for each value of that header, then add it to cdn.vary."));
  }

  public void run() {
    for (CdnSettings.Trial trial : cdn.tryOut()) {
      if (trial.error().isEmpty()) {
        list.ok(trial.name() + " takes purges; the one sent matches no page");
      } else if (trial.rateLimited()) {
        list.warn(
            trial.name() + " is over its rate limit (" + trial.error() + ")",
            "Check again in a minute. If sites share the account, divide its rate among them with cdn.rate.");
      } else {
        list.fail(
            trial.name() + " did not take a purge (" + trial.error() + ")",
            "Compare the cdn settings, and what the CDN allows them, with docs/cdn.md.");
      }
      trial.wrongSettings().forEach(fix -> list.fail(trial.name() + " has a wrong setting", fix));
    }
  }
}
