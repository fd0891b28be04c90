package inlay.proxy.acme;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.MemoryKeyValueStore;
import inlay.proxy.testing.TestClock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ChallengesTest {
  private static final String TOKEN = "t".repeat(43);

  private final KeyValueStore redis = new MemoryKeyValueStore(new TestClock());
  private final CompletableFuture<Void> replies = new CompletableFuture<>();
  private final AtomicInteger reads = new AtomicInteger();

  /** Reads at once, but its replies are on their way until {@code replies} completes. */
  private final class Distant implements KeyValueStore {
    @Override
    public CompletableFuture<Optional<byte[]>> get(String key) {
      reads.incrementAndGet();
      return redis.get(key).thenCombine(replies, (value, arrived) -> value);
    }

    @Override
    public CompletableFuture<Boolean> swap(
        String key, byte[] expected, byte[] value, Duration ttl) {
      return redis.swap(key, expected, value, ttl);
    }

    @Override
    public CompletableFuture<Boolean> delete(String key, byte[] expected) {
      return redis.delete(key, expected);
    }
  }

  @Test
  void aFloodOfMadeUpTokensNeitherHidesARealOneNorCrowdsRedis() {
    var ordering = new Challenges(redis);
    var asked = new Challenges(new Distant());
    var madeUp = IntStream.range(0, 10_000).mapToObj(i -> asked.find(TOKEN + i)).toList();
    ordering.offer(TOKEN + ".thumbprint");
    new Challenges(redis).offer("other" + TOKEN + ".thumbprint");
    var answer = asked.find(TOKEN);
    replies.complete(null);

    assertThat(answer.join()).contains(TOKEN + ".thumbprint");
    assertThat(madeUp).allMatch(each -> each.join().isEmpty());
    assertThat(reads).hasValue(2);
    ordering.withdraw(TOKEN + ".thumbprint");
    assertThat(asked.find(TOKEN).join()).isEmpty();
    assertThat(asked.find("other" + TOKEN).join()).isPresent();
  }
}
