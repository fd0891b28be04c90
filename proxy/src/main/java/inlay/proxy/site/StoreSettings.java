package inlay.proxy.site;

import inlay.proxy.config.BadSettings;
import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.redis.RedisLink;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * Where a site's pages and state are kept. The top level's sizes are the node's totals, and those
 * of another site are its ceilings within them.
 *
 * @param site the site's name
 * @param memory for pages, their hot copies and fragments together
 * @param disk for pages in {@code state-dir}, on a node without Redis; 0 for none
 * @param stateDirectory this node's own; absent for a node on a free port, which keeps nothing
 */
public record StoreSettings(
    Optional<String> redis,
    Optional<Path> redisCa,
    String site,
    long memory,
    long disk,
    long redisMemory,
    Optional<Path> stateDirectory) {

  static StoreSettings read(Section root, int port) {
    Section pages = root.section("pages");
    String site = root.optional("site", StoreSettings::name).orElse("inlay");
    Optional<String> redis =
        root.optional(
            "redis",
            url -> {
              RedisLink.validate(url);
              return url;
            });
    return new StoreSettings(
        redis,
        root.readableFile("redis-ca"),
        site,
        readMemory(root),
        disk(pages, "1GB"),
        pages.size("redis-memory", "512MB", "1MB", "1TB"),
        root.path("state-dir")
            .or(
                () ->
                    port == 0
                        ? Optional.empty()
                        : Optional.of(stateHome(root.environment()).resolve(site + "-" + port))));
  }

  /** For an entry under {@code sites}. */
  StoreSettings forSite(String name, Section section) {
    Section pages = section.section("pages");
    return new StoreSettings(
        redis,
        redisCa,
        name,
        Math.min(memory, pages.size("memory", "1TB", "1MB", "1TB")),
        Math.min(disk, disk(pages, "1TB")),
        Math.min(redisMemory, pages.size("redis-memory", "1TB", "1MB", "1TB")),
        stateDirectory.map(top -> top.resolve("sites").resolve(name)));
  }

  public static String name(String text) {
    return Units.matching(
            "[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}",
            "up to 64 letters, digits, dots, hyphens and underscores")
        .apply(text);
  }

  private static long disk(Section pages, String otherwise) {
    return pages.text("disk", "").equals("0") ? 0 : pages.size("disk", otherwise, "0MB", "1TB");
  }

  /** Reads {@code pages.memory} alone, which the launcher needs in order to size the heap. */
  public static long readMemory(Section root) {
    return root.section("pages").size("memory", "256MB", "1MB", "1TB");
  }

  private static Path stateHome(Map<String, String> environment) {
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    String xdg = environment.getOrDefault("XDG_STATE_HOME", "");
    return (xdg.isEmpty() ? Path.of(home, ".local", "state") : Path.of(xdg)).resolve("inlay");
  }

  public Optional<RedisLink> openRedis() {
    try {
      return redis.map(url -> RedisLink.open(url, site, redisCa.orElse(null)));
    } catch (IllegalArgumentException e) {
      throw new BadSettings("redis: " + e.getMessage());
    }
  }
}
