package inlay.cli.command;

import inlay.cli.client.AdminClient;
import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Url;
import inlay.proxy.site.Settings;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The options of a command that acts on one site. The URLs that the command was given must all be
 * that site's, since another site would take a purge of them and leave the pages as they are.
 */
final class SiteOptions {
  @Mixin final SettingsOptions node = new SettingsOptions();

  @Option(
      names = "--site",
      paramLabel = "NAME",
      description = "One of sites. Default: the site that has the URLs' host, else the top level.")
  private @Nullable String name;

  boolean isGiven() {
    return name != null;
  }

  /** Of {@code urls}, only those that name a host count. */
  Settings choose(Settings top, List<String> urls) {
    Optional<Settings> chosen = Optional.ofNullable(name).map(given -> named(top, given));
    for (String url : urls) {
      Optional<String> host = Url.split(url.strip()).flatMap(parts -> Url.parseHost(parts.host()));
      if (host.isPresent()) {
        Settings owner = top.siteOf(host.get());
        String expected = chosen.orElse(owner).name();
        if (!expected.equals(owner.name())) {
          throw new BadSettings(
              "%s is on the site %s, not %s; run the command once for each site"
                  .formatted(host.get(), owner.name(), expected));
        }
        chosen = Optional.of(owner);
      }
    }
    return chosen.orElse(top);
  }

  /** Names the site to a node that has several, so that a token of another is refused. */
  AdminClient client(List<String> urls) throws IOException {
    Settings top = node.readForClient();
    if (node.file() == null && name != null) {
      return new AdminClient(top).forSite(name.strip());
    }
    Settings site = choose(top, urls);
    var client = new AdminClient(site);
    return top.sites().isEmpty() ? client : client.forSite(site.name());
  }

  private static Settings named(Settings top, String name) {
    return top.named(name.strip())
        .orElseThrow(
            () ->
                new BadSettings(
                    "--site: expected one of "
                        + top.all().stream()
                            .map(Settings::name)
                            .collect(Collectors.joining(", "))));
  }
}
