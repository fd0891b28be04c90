package inlay.proxy.redis;

import inlay.blocks.store.SeenViews;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** {@link SeenViews} in a Redis bitmap, with one script call for each batch. */
public final class RedisSeenViews implements SeenViews {
  private static final Script ADD = Script.load("seen-views-add.lua");

  /** Counted from a slot's last view, so it must be longer than a slot. */
  private static final Duration TTL = Duration.ofMinutes(11);

  private final RedisLink link;
  private final Executor workers;
  private final String lastAnswer = "tmp:seen:node:" + UUID.randomUUID();

  public RedisSeenViews(RedisLink link, Executor workers) {
    this.link = link;
    this.workers = workers;
  }

  @Override
  public CompletableFuture<BitSet> addAll(long slot, long batchId, long[] views) {
    List<String> keys =
        Stream.of(
                "tmp:seen:" + slot,
                "tmp:seen:" + slot + ":size",
                lastAnswer,
                "tmp:seen:" + slot + ":sparse")
            .map(name -> link.key("newsroom", name))
            .toList();
    List<Object> arguments =
        new ArrayList<>(List.of(batchId, TTL.toMillis(), MAX_VIEWS, BITS_PER_VIEW, SPARSE_VIEWS));
    for (long view : views) {
      for (int nth = 0; nth < BITS_PER_VIEW; nth++) {
        arguments.add(SeenViews.bit(view, nth));
      }
    }
    return link.<byte[]>eval(ADD, ScriptOutputType.VALUE, keys, arguments.toArray())
        .thenApplyAsync(RedisSeenViews::indexesOfOnes, workers);
  }

  private static BitSet indexesOfOnes(byte[] answer) {
    var ones = new BitSet(answer.length);
    for (int i = 0; i < answer.length; i++) {
      ones.set(i, answer[i] == '1');
    }
    return ones;
  }
}
