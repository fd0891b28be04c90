package inlay.proxy.site;

import inlay.proxy.admin.AdminSettings;
import inlay.proxy.config.Section;
import inlay.proxy.server.ServerSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the section {@code sites}, and sees that no two sites have a name, host or token alike. */
final class SiteEntries {
  static final int MAX_SITES = 1_000;
  private static final String TOP_LEVEL = "the top level";

  private final Map<String, String> hostOwners = new HashMap<>();
  private final Map<String, String> tokenOwners = new HashMap<>();

  private SiteEntries() {}

  /** Names are in lower case, like all keys, so two that differ only in case are refused. */
  static List<Settings> read(Section root, Settings top, List<Feature> features) {
    Section section = root.section("sites");
    if (section.keys().size() > MAX_SITES) {
      throw root.problem(
          "sites", "expected at most " + MAX_SITES + "; found " + section.keys().size());
    }
    var taken = new SiteEntries();
    top.admin()
        .operatorToken()
        .ifPresent(token -> taken.tokenOwners.put(token, "admin.operator-token"));
    taken.claimHosts(TOP_LEVEL, top.server().hosts(), root);
    taken.claimToken(TOP_LEVEL, top.admin(), root.section("admin"));
    List<Settings> sites = new ArrayList<>();
    for (String name : section.keys()) {
      requireGoodName(section, name, top);
      Section site = SettingsKeys.entry(section.section(name), root, features);
      List<String> hosts = site.list("hosts", ServerSettings::host);
      if (hosts.isEmpty()) {
        throw section.problem(name, "expected hosts, such as hosts: [" + name + ".example]");
      }
      AdminSettings admin = top.admin().forSite(site);
      taken.claimHosts("sites." + name, hosts, site);
      taken.claimToken("sites." + name, admin, site);
      sites.add(
          Settings.site(
              site,
              features,
              top.server().forSite(site, hosts),
              admin,
              top.store().forSite(name, site)));
    }
    return List.copyOf(sites);
  }

  private static void requireGoodName(Section sites, String name, Settings top) {
    try {
      StoreSettings.name(name);
    } catch (IllegalArgumentException e) {
      throw sites.problem(name, "not a site's name: " + e.getMessage());
    }
    if (name.equalsIgnoreCase(top.name())) {
      throw sites.problem(name, "the top level's site has this name; choose another");
    }
  }

  private void claimHosts(String site, List<String> hosts, Section section) {
    for (String host : hosts) {
      String owner = hostOwners.computeIfAbsent(host, first -> site);
      if (!owner.equals(site)) {
        throw section.problem(
            "hosts", host + " is also a host of " + owner + "; give it to one site");
      }
    }
  }

  private void claimToken(String site, AdminSettings admin, Section section) {
    String owner = admin.token().map(token -> tokenOwners.putIfAbsent(token, site)).orElse(null);
    if (owner != null) {
      throw section.problem(
          "token", "is the same as that of " + owner + "; each site needs its own");
    }
  }
}
