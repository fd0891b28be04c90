package inlay.blocks.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import inlay.blocks.store.Journal.Batch;
import java.io.IOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JournalFollowerTest implements JournalFollower.Listener {
  private final List<String> heard = new CopyOnWriteArrayList<>();

  @Test
  void tellsOfEntriesOutagesGapsAndEpochsOnceEach() {
    Iterator<CompletableFuture<Batch>> responses =
        List.<CompletableFuture<Batch>>of(
                batch("x", 4, 6, "a"),
                batch("x", 5, 6, "b"),
                batch("x", 6, 7, "c"),
                failedFuture(new IOException("down")),
                failedFuture(new IOException("down")),
                batch("x", 7, 7),
                batch("x", 9, 10, "d"),
                batch("y", 0, 0),
                new CompletableFuture<>())
            .iterator();
    var scripted =
        new Journal() {
          @Override
          public CompletableFuture<Position> append(byte[] entry) {
            throw new AssertionError("a follower only reads");
          }

          @Override
          public CompletableFuture<Batch> read(Position after, Duration patience) {
            return responses.next();
          }
        };
    try (var follower = new JournalFollower("test", scripted, this)) {
      follower.start();
      await().until(() -> heard.size() >= 12);
    }
    assertThat(String.join(", ", heard))
        .isEqualTo(
            "from x4, a at 5, b at 6, up, c at 7, lost, up, from x9, d at 10, up, from y0, up");
  }

  private static CompletableFuture<Batch> batch(
      String epoch, long after, long head, String... all) {
    List<byte[]> entries = Stream.of(all).map(entry -> entry.getBytes(UTF_8)).toList();
    return completedFuture(new Batch(new Position(epoch, after), entries, head));
  }

  @Override
  public void entry(Position position, byte[] entry) {
    heard.add(new String(entry, UTF_8) + " at " + position.number());
  }

  @Override
  public void restarted(Position position) {
    heard.add("from " + position.epoch() + position.number());
  }

  @Override
  public void caughtUp() {
    heard.add("up");
  }

  @Override
  public void lost() {
    heard.add("lost");
  }
}
