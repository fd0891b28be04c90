package inlay.proxy.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Batches;
import inlay.blocks.store.Changes;
import inlay.blocks.store.Changes.Step;
import inlay.blocks.store.Tables;
import io.lettuce.core.KeyValue;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.ScriptOutputType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jsoup.nodes.Range;

/**
 * Redis hashes and sorted sets. A site's all lie in one cluster slot, so that one script can change
 * a story and its indexes. A large read goes in parts, one after another, so that it holds up
 * neither Redis nor the commands behind it.
 */
public final class RedisTables implements Tables {
  private static final Script APPLY = Script.load("tables-apply.lua");
  private static final Script TOP = Script.load("tables-top.lua");
  private static final Script COUNT = Script.load("tables-count.lua");
  private static final int NAMES_PER_PART = 2000;
  private static final int MEMBERS_PER_PART = 10_000;

  private final RedisLink link;
  private final Executor workers;

  public RedisTables(RedisLink link, Executor workers) {
    this.link = link;
    this.workers = workers;
  }

  @Override
  public CompletableFuture<Map<String, String>> get(String hash, List<String> fields) {
    CompletableFuture<List<KeyValue<String, byte[]>>> values =
        inParts(
            fields,
            NAMES_PER_PART,
            part -> link.run(redis -> redis.hmget(key(hash), part.toArray(String[]::new))));
    return values.thenApply(
        all -> {
          Map<String, String> found = new HashMap<>();
          all.forEach(field -> field.ifHasValue(value -> found.put(field.getKey(), text(value))));
          return found;
        });
  }

  @Override
  public CompletableFuture<Long> length(String hash) {
    return onWorkers(link.run(redis -> redis.hlen(key(hash))));
  }

  @Override
  public CompletableFuture<Page> scan(String hash, String cursor, int size) {
    ScanArgs limit = ScanArgs.Builder.limit(size);
    return onWorkers(link.run(redis -> redis.hscan(key(hash), ScanCursor.of(cursor), limit)))
        .thenApply(
            page -> {
              Map<String, String> fields = new HashMap<>();
              page.getMap().forEach((field, value) -> fields.put(field, text(value)));
              return new Page(fields, page.getCursor());
            });
  }

  @Override
  public CompletableFuture<List<List<Scored>>> top(List<Range> ranges, int limit) {
    CompletableFuture<List<byte[]>> heads =
        inParts(
            ranges, Math.max(1, MEMBERS_PER_PART / (limit + 5)), part -> query(TOP, part, limit));
    return heads.thenApply(all -> all.stream().map(RedisTables::members).toList());
  }

  @Override
  public CompletableFuture<List<Long>> count(List<Range> ranges) {
    return inParts(ranges, NAMES_PER_PART, part -> query(COUNT, part, 0));
  }

  @Override
  public CompletableFuture<Map<String, Long>> scores(String set, List<String> members) {
    CompletableFuture<List<Double>> scores =
        inParts(
            members,
            NAMES_PER_PART,
            part ->
                link.run(
                    redis ->
                        redis.zmscore(
                            key(set),
                            part.stream()
                                .map(name -> name.getBytes(UTF_8))
                                .toArray(byte[][]::new))));
    return scores.thenApply(
        all -> {
          Map<String, Long> found = new HashMap<>();
          for (int i = 0; i < members.size(); i++) {
            if (all.get(i) != null) {
              found.put(members.get(i), all.get(i).longValue());
            }
          }
          return found;
        });
  }

  @Override
  public CompletableFuture<Boolean> apply(Changes changes) {
    if (changes.steps().isEmpty()) {
      return completedFuture(true);
    }
    Map<String, Integer> keyIndexes = new LinkedHashMap<>();
    List<Object> arguments = new ArrayList<>();
    for (Step step : changes.steps()) {
      keyIndexes.putIfAbsent(step.key(), keyIndexes.size() + 1);
      arguments.add(step.verb().code());
      arguments.add(keyIndexes.get(step.key()));
      arguments.add(step.field());
      arguments.add(step.value());
    }
    List<String> keys = keyIndexes.keySet().stream().map(this::key).toList();
    return onWorkers(link.eval(APPLY, ScriptOutputType.BOOLEAN, keys, arguments.toArray()));
  }

  private <T> CompletableFuture<List<T>> query(Script script, List<Range> ranges, int limit) {
    List<Object> arguments = new ArrayList<>(List.of(limit));
    ranges.forEach(range -> arguments.addAll(List.of(range.min(), range.max())));
    List<String> keys = ranges.stream().map(range -> key(range.set())).toList();
    return link.eval(script, ScriptOutputType.MULTI, keys, arguments.toArray());
  }

  private <Q, A> CompletableFuture<List<A>> inParts(
      List<Q> inputs, int size, Function<List<Q>, CompletableFuture<List<A>>> query) {
    List<A> results = new ArrayList<>();
    CompletableFuture<List<A>> all = completedFuture(results);
    for (List<Q> part : Batches.of(inputs, size)) {
      all =
          all.thenCompose(before -> onWorkers(query.apply(part)))
              .thenApply(
                  more -> {
                    results.addAll(more);
                    return results;
                  });
    }
    return all;
  }

  private <T> CompletableFuture<T> onWorkers(CompletableFuture<T> response) {
    return response.whenCompleteAsync((value, failure) -> {}, workers);
  }

  private String key(String name) {
    return link.key("newsroom", name);
  }

  private static List<Scored> members(byte[] head) {
    String[] words = text(head).split(" ", -1);
    List<Scored> members = new ArrayList<>(words.length / 2);
    for (int i = 1; i < words.length; i += 2) {
      members.add(new Scored(words[i - 1], (long) Double.parseDouble(words[i])));
    }
    return members;
  }

  private static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
