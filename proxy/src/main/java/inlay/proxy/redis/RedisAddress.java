package inlay.proxy.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisURI;
import java.net.URL;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A parsed Redis URL.
 *
 * @param seeds one server or Sentinel group, or some nodes of a cluster
 * @param shown the URL without its credentials and options
 */
record RedisAddress(List<RedisURI> seeds, boolean cluster, String shown) {
  /** Long enough for a TLS handshake in a JVM that has only just started on a busy machine. */
  static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

  private static final Pattern URL =
      Pattern.compile(
          "(?<scheme>rediss?)(?<kind>-sentinel|-cluster)?://(?<user>[^@/?#]*@)?(?<hosts>[^@/?#]*)"
              + "(?<database>/[^@?#]*)?(?<options>\\?[^@#]*)?(?<master>#[^@]*)?",
          Pattern.CASE_INSENSITIVE);

  /** Lettuce ignores options that it does not know, and has one that turns off TLS's checks. */
  private static final Pattern OPTIONS =
      Pattern.compile("(?:[?&]sentinel(?:Password|MasterId)=[^&]*+)*+");

  private static final Pattern SENTINEL_PASSWORD = Pattern.compile("[?&]sentinelPassword=([^&]+)");
  private static final Pattern HOST =
      Pattern.compile("(?<name>[\\w.-]+|\\[[0-9A-Fa-f:.]+])(?::(?<port>\\d{1,5}))?");

  /** No message quotes the URL, since a mistyped one may have its password anywhere. */
  static RedisAddress parse(String url) {
    Matcher parts = URL.matcher(url.strip());
    require(
        parts.matches(),
        "must look like redis://[[user]:password@]host[:port][/database], with rediss,"
            + " redis-sentinel, rediss-sentinel, redis-cluster or rediss-cluster as other schemes;"
            + " percent-encode any @ / ? # in a password");
    String scheme = part(parts, "scheme").toLowerCase(Locale.ROOT);
    String kind = part(parts, "kind").toLowerCase(Locale.ROOT);
    String database = part(parts, "database");
    String user = part(parts, "user");
    String tail = database + part(parts, "options") + part(parts, "master");
    List<String> hosts = List.of(parts.group("hosts").split("\\s*,\\s*", -1));
    hosts.forEach(RedisAddress::checkHost);
    require(database.matches("/?|/\\d{1,5}"), "must have a number as its database, as in /0");
    require(
        hosts.size() == 1 || !kind.isEmpty(),
        "names several hosts, which needs redis-cluster:// or redis-sentinel://");
    require(
        OPTIONS.matcher(part(parts, "options")).matches(),
        "may have no option but sentinelPassword and sentinelMasterId; write a database as /0,"
            + " and ask for TLS with rediss://");
    boolean cluster = kind.equals("-cluster");
    require(!cluster || database.matches("/?0?"), "names a database, but a cluster has only 0");

    List<RedisURI> seeds = new ArrayList<>();
    if (kind.equals("-sentinel")) {
      require(
          part(parts, "master").length() > 1 || tail.contains("sentinelMasterId="),
          "must end with the name of the Sentinel master, as in #mymaster");
      RedisURI group = seed(scheme + kind + "://" + user + String.join(",", hosts) + tail);
      Matcher secret = SENTINEL_PASSWORD.matcher(part(parts, "options"));
      if (secret.find()) {
        String password = URLDecoder.decode(secret.group(1).replace("+", "%2B"), UTF_8);
        group.getSentinels().forEach(sentinel -> sentinel.setAuthentication(password));
      }
      seeds.add(group);
    } else {
      hosts.forEach(host -> seeds.add(server(scheme + "://" + user + "host" + tail, host)));
    }
    return new RedisAddress(
        List.copyOf(seeds),
        cluster,
        scheme + kind + "://" + String.join(",", hosts) + database + part(parts, "master"));
  }

  /** Sets the host apart from the URL: java.net.URI misreads a container's name like my_redis. */
  private static RedisURI server(String url, String host) {
    RedisURI uri = seed(url);
    Matcher parts = checkHost(host);
    uri.setHost(parts.group("name"));
    if (parts.group("port") != null) {
      uri.setPort(Integer.parseInt(parts.group("port")));
    }
    return uri;
  }

  private static RedisURI seed(String url) {
    RedisURI uri;
    try {
      uri = RedisURI.create(url);
    } catch (IllegalArgumentException | IllegalStateException mayQuoteThePassword) {
      throw new IllegalArgumentException(
          "the Redis URL has a bad option, or a character that must be percent-encoded");
    }
    uri.setTimeout(CONNECT_TIMEOUT);
    uri.getSentinels().forEach(sentinel -> sentinel.setTimeout(CONNECT_TIMEOUT));
    return uri;
  }

  private static Matcher checkHost(String host) {
    Matcher parts = HOST.matcher(host);
    require(parts.matches(), "must name each server as host or host:port");
    String port = parts.group("port");
    require(
        port == null || (Integer.parseInt(port) >= 1 && Integer.parseInt(port) <= 65_535),
        "must have a port from 1 to 65535");
    return parts;
  }

  private static String part(Matcher parts, String name) {
    String found = parts.group(name);
    return found == null ? "" : found;
  }

  private static void require(boolean holds, String complaint) {
    if (!holds) {
      throw new IllegalArgumentException("the Redis URL " + complaint);
    }
  }

  @Override
  public String toString() {
    return shown;
  }
}
