package inlay.proxy.cdn;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toSet;

import inlay.blocks.page.Digest;
import inlay.blocks.store.Changes;
import inlay.blocks.store.Position;
import inlay.blocks.store.Tables;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The hash that holds one API's {@link ForwardingState}, the tags of pushes that it has yet to
 * take, and each node's report. They share a key so that Redis can lose them only together.
 */
final class ForwardingStore {
  /** How long after its last report a node is waited for. */
  static final long REPORT_LASTS_MILLIS = 25_000;

  private static final String STATE = "state";
  private static final String PUSH = "push:";
  private static final String NODE = "node:";
  private static final int FIELDS_PER_SCAN = 500;
  private static final Duration KEPT_UNUSED = Duration.ofDays(30);

  private final Tables tables;
  private final String key;
  private final boolean shared;

  /** What a node last said of itself. */
  record NodeReport(Position applied, ForwardingState.Edition edition, long at) {
    String encode() {
      return String.join(
          " ", applied.epoch(), "" + applied.number(), edition.siteTag(), edition.hash(), "" + at);
    }

    static Optional<NodeReport> decode(String text) {
      if (!text.matches("\\S* \\d{1,18} \\S+ \\S+ \\d{1,18}")) {
        return Optional.empty();
      }
      String[] fields = text.split(" ", -1);
      return Optional.of(
          new NodeReport(
              new Position(fields[0], Long.parseLong(fields[1])),
              new ForwardingState.Edition(fields[2], fields[3]),
              Long.parseLong(fields[4])));
    }
  }

  /**
   * @param state as it is stored; null if it is not
   * @param taken the fields to remove with the next write: pushes, and nodes that have gone
   */
  record Contents(
      @Nullable String state, List<String> pushed, List<NodeReport> nodes, List<String> taken) {
    /** How far every node has applied this epoch of the purge log. */
    long readByAll(String epoch) {
      return nodes.stream()
          .map(NodeReport::applied)
          .mapToLong(applied -> applied.epoch().equals(epoch) ? applied.number() : 0)
          .min()
          .orElse(0);
    }

    Set<ForwardingState.Edition> editions() {
      return nodes.stream().map(NodeReport::edition).collect(toSet());
    }
  }

  /** {@code shared} if the tables are in Redis. A node on its own needs no reports. */
  ForwardingStore(Tables tables, boolean shared, String apiName) {
    this.tables = tables;
    this.shared = shared;
    this.key = "cdn:" + Digest.hex(apiName).substring(0, 16);
  }

  boolean isShared() {
    return shared;
  }

  CompletableFuture<?> report(String node, NodeReport report) {
    return shared
        ? tables.apply(changes().put(key, NODE + node, report.encode()).expire(key, KEPT_UNUSED))
        : completedFuture(true);
  }

  CompletableFuture<?> withdraw(String node) {
    return shared ? tables.apply(new Changes().remove(key, NODE + node)) : completedFuture(true);
  }

  /**
   * A tag that is there already needs no second field. It is removed before the CDN is called, so
   * that call comes after this push too.
   */
  CompletableFuture<?> addPush(List<String> tags) {
    Changes changes = changes();
    tags.forEach(tag -> changes.put(key, PUSH + tag, "1"));
    return tables.apply(changes);
  }

  CompletableFuture<Contents> read(long now) {
    return scan(Tables.START, new HashMap<>()).thenApply(fields -> contents(fields, now));
  }

  /** Completes with false, and changes nothing, if another node has written since {@code old}. */
  CompletableFuture<Boolean> write(@Nullable String old, String next, List<String> remove) {
    if (next.equals(old) && remove.isEmpty()) {
      return completedFuture(true);
    }
    Changes changes = changes().expect(key, STATE, old).put(key, STATE, next);
    remove.forEach(field -> changes.remove(key, field));
    return tables.apply(changes);
  }

  /**
   * Starts with a removal of nothing, since a full Redis runs a script whose first write is one.
   */
  private Changes changes() {
    return new Changes().remove(key, "");
  }

  private CompletableFuture<Map<String, String>> scan(String cursor, Map<String, String> fields) {
    return tables
        .scan(key, cursor, FIELDS_PER_SCAN)
        .thenCompose(
            page -> {
              fields.putAll(page.fields());
              return page.cursor().equals(Tables.START)
                  ? completedFuture(fields)
                  : scan(page.cursor(), fields);
            });
  }

  private static Contents contents(Map<String, String> fields, long now) {
    var contents =
        new Contents(fields.get(STATE), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    fields.forEach(
        (field, value) -> {
          if (field.startsWith(PUSH)) {
            contents.pushed().add(field.substring(PUSH.length()));
            contents.taken().add(field);
          } else if (field.startsWith(NODE)) {
            NodeReport.decode(value)
                .filter(report -> Math.abs(now - report.at()) < REPORT_LASTS_MILLIS)
                .ifPresentOrElse(contents.nodes()::add, () -> contents.taken().add(field));
          }
        });
    return contents;
  }
}
