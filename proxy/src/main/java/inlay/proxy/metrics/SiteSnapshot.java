package inlay.proxy.metrics;

import com.fasterxml.jackson.annotation.JsonIgnore;
import inlay.blocks.fragment.Fragment;
import inlay.proxy.origin.QueueLoad;
import inlay.proxy.server.CertificateStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A site's state at one moment, for the gauges and the status page.
 *
 * @param servers whether each of the origin's servers is up, by its URL
 * @param redisUp empty on a node without Redis
 * @param fragments those in memory, for each block in the order of the settings
 */
public record SiteSnapshot(
    long now,
    String version,
    String site,
    boolean passThrough,
    Clients clients,
    Streams streams,
    Map<String, Boolean> servers,
    QueueLoad queue,
    Memory memory,
    @JsonIgnore Optional<Boolean> redisUp,
    boolean purgeLogUp,
    int pendingPurges,
    List<Cdn> cdn,
    long droppedLogLines,
    List<CertificateStatus> certificates,
    @JsonIgnore List<Map.Entry<String, List<Fragment>>> fragments) {

  /**
   * {@code waiting} are the requests that wait for the origin or a block; {@code refused} and
   * {@code cutOff} are totals.
   */
  public record Clients(int connections, long refused, int waiting, long cutOff) {}

  /**
   * The forwarding of purges to one CDN or Varnish.
   *
   * @param tags those waiting to be sent or repeated
   * @param lagMillis how long the oldest purge that the CDN has not taken has waited
   * @param lastLagMillis how long the last one that it took had waited
   * @param error why the last call failed; empty if it did not
   * @param calls this node's totals, by result
   * @param widenings how often waiting tags gave way to a purge of the whole site
   */
  public record Cdn(
      String name,
      int tags,
      long lagMillis,
      long lastLagMillis,
      String error,
      Map<String, Long> calls,
      long widenings) {}

  /** The first four are in bytes. */
  public record Memory(
      long pages, long hotCopies, long dictionary, long limit, long urls, long evictions) {}

  /**
   * Event streams to open pages.
   *
   * @param topics the distinct fragments that they follow
   * @param refused totals, by reason
   */
  public record Streams(
      int open, int limit, int topics, long delivered, Map<String, Long> refused) {}
}
