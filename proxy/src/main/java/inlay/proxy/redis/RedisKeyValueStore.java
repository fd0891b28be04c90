package inlay.proxy.redis;

import inlay.blocks.store.KeyValueStore;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Each value is one Redis string with a lifetime. */
final class RedisKeyValueStore implements KeyValueStore {
  private static final Script SWAP = Script.load("swap.lua");
  private static final Script DELETE = Script.load("delete-if-equal.lua");

  private final RedisLink link;

  RedisKeyValueStore(RedisLink link) {
    this.link = link;
  }

  @Override
  public CompletableFuture<Optional<byte[]>> get(String key) {
    return link.run(redis -> redis.get(link.key(key))).thenApply(Optional::ofNullable);
  }

  @Override
  public CompletableFuture<Boolean> swap(
      String key, byte @Nullable [] expected, byte[] value, Duration ttl) {
    if (expected == null) {
      return link.run(
              redis ->
                  redis.set(link.key(key), value, SetArgs.Builder.px(RedisLink.millis(ttl)).nx()))
          .thenApply(Objects::nonNull);
    }
    List<String> keys = List.of(link.key(key));
    return link.eval(SWAP, ScriptOutputType.BOOLEAN, keys, expected, value, RedisLink.millis(ttl));
  }

  @Override
  public CompletableFuture<Boolean> delete(String key, byte[] expected) {
    return link.eval(DELETE, ScriptOutputType.BOOLEAN, List.of(link.key(key)), (Object) expected);
  }
}
