package inlay.proxy.redis;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.store.Journal;
import inlay.blocks.store.Journal.Batch;
import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.Position;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What every implementation of Values and Journal must do. Each test gets empty stores. */
interface StoreContract {
  Duration HOUR = Duration.ofHours(1);

  KeyValueStore values();

  /** A journal that keeps at least 1,000 small entries and less than 70 MB. */
  Journal journal();

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static List<String> texts(Batch batch) {
    return batch.entries().stream().map(entry -> new String(entry, UTF_8)).toList();
  }

  static byte[] noise(int length) {
    byte[] noise = new byte[length];
    new Random(length).nextBytes(noise);
    return noise;
  }

  @Test
  default void valuesKeepAnyBytesUnderAnyKey() {
    KeyValueStore values = values();
    List<String> keys = List.of("", "a", "{a}", "%7ba%7d", "a b\r\n*", "push:é", "k".repeat(9_000));
    keys.forEach(key -> values.swap(key, null, noise(key.length() * 8), HOUR).join());
    for (String key : keys) {
      assertThat(values.get(key).join()).contains(noise(key.length() * 8));
      assertThat(values.delete(key, bytes("other")).join()).isFalse();
      assertThat(values.delete(key, noise(key.length() * 8)).join()).isTrue();
      assertThat(values.get(key).join()).isEmpty();
    }
  }

  @Test
  default void valuesExpire() {
    KeyValueStore values = values();
    values.swap("long", null, bytes("1"), HOUR).join();
    values.swap("put", null, bytes("1"), Duration.ofMillis(20)).join();
    values.swap("zero", null, bytes("1"), Duration.ZERO).join();
    values.swap("swapped", null, bytes("1"), HOUR).join();
    values.swap("swapped", bytes("1"), bytes("2"), Duration.ofMillis(20)).join();
    for (String key : List.of("put", "zero", "swapped")) {
      eventually().until(() -> values.get(key).join().isEmpty());
    }
    assertThat(values.get("long").join()).isPresent();
  }

  @Test
  default void swapWritesOnlyOverWhatWasExpected() {
    KeyValueStore values = values();
    assertThat(values.swap("k", bytes(""), bytes("x"), HOUR).join()).isFalse();
    assertThat(values.swap("k", null, bytes(""), HOUR).join()).isTrue();
    assertThat(values.swap("k", null, bytes("x"), HOUR).join()).isFalse();
    assertThat(values.swap("k", bytes("y"), bytes("x"), HOUR).join()).isFalse();
    assertThat(values.swap("k", bytes(""), bytes("z"), HOUR).join()).isTrue();
    assertThat(values.get("k").join()).contains(bytes("z"));
  }

  @Test
  default void oneOfManySwapsWins() {
    KeyValueStore values = values();
    assertThat(
            IntStream.range(0, 50)
                .parallel()
                .mapToObj(i -> values.swap("k", null, bytes("" + i), HOUR).join()))
        .containsOnlyOnce(true);
  }

  @Test
  default void journalNumbersAreGaplessAndReadInOrder() {
    Journal journal = journal();
    List<CompletableFuture<Position>> appends =
        IntStream.rangeClosed(1, 700).mapToObj(i -> journal.append(bytes("" + i))).toList();
    assertThat(appends.stream().map(append -> append.join().number()))
        .containsExactlyElementsOf(LongStream.rangeClosed(1, 700).boxed().toList());

    String epoch = appends.get(0).join().epoch();
    List<String> read = new ArrayList<>();
    while (read.size() < 700) {
      Batch batch = journal.read(new Position(epoch, read.size()), Duration.ZERO).join();
      assertThat(batch.after()).isEqualTo(new Position(epoch, read.size()));
      assertThat(batch.head()).isEqualTo(700);
      assertThat(batch.entries()).isNotEmpty();
      read.addAll(texts(batch));
    }
    assertThat(read).isEqualTo(IntStream.rangeClosed(1, 700).mapToObj(i -> "" + i).toList());
  }

  @Test
  default void aReaderFromAnotherEpochStartsAtTheOldestEntry() {
    Journal journal = journal();
    Position first = journal.append(bytes("a")).join();
    Batch batch = journal.read(new Position("other", 1), HOUR).join();
    assertThat(batch.after()).isEqualTo(new Position(first.epoch(), 0));
    assertThat(texts(batch)).containsExactly("a");
  }

  @Test
  default void aWaitingReaderGetsTheNextEntryOrNothing() {
    Journal journal = journal();
    Position start = journal.read(Position.NOWHERE, HOUR).join().after();
    assertThat(journal.read(start, Duration.ofMillis(10)).join())
        .isEqualTo(new Batch(start, List.of(), 0));
    CompletableFuture<Batch> waiting = journal.read(start, HOUR);
    journal.append(bytes("a")).join();
    assertThat(texts(waiting.join())).containsExactly("a");
  }

  @Test
  default void aJournalIsBoundedInBytesAndShowsTheGap() {
    Journal journal = journal();
    Position first = journal.append(bytes("a")).join();
    byte[] large = new byte[1 << 20];
    IntStream.range(0, 70).forEach(i -> journal.append(large).join());
    Batch batch = journal.read(first, Duration.ZERO).join();
    assertThat(batch.after().epoch()).isEqualTo(first.epoch());
    assertThat(batch.after().number()).isBetween(2L, 70L);
    assertThat(batch.head()).isEqualTo(71);
  }
}
