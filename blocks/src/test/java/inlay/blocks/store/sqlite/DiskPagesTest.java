package inlay.blocks.store.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskPagesTest {
  private static final Duration DAY = Duration.ofDays(1);
  private static final long BUDGET = 1 << 20;

  @TempDir Path directory;
  private volatile Instant now = Instant.parse("2026-03-04T12:00:00Z");

  private Optional<DiskPages> open(long budget) throws IOException {
    return DiskPages.open(directory, budget, () -> now);
  }

  private static byte[] page(int number, int size) {
    byte[] page = new byte[size];
    new Random(number).nextBytes(page);
    return page;
  }

  @Test
  void aReadSeesTheWritesBeforeItAndNothingExpired() throws IOException {
    try (DiskPages pages = open(BUDGET).orElseThrow()) {
      for (int i = 0; i < 50; i++) {
        pages.put("a", page(i, 100), DAY);
        assertThat(pages.get("a").join()).contains(page(i, 100));
        pages.delete("a");
        assertThat(pages.get("a").join()).isEmpty();
      }
      pages.put("a", page(1, 100), DAY);
    }
    try (DiskPages pages = open(BUDGET).orElseThrow()) {
      assertThat(pages.get("a").join()).contains(page(1, 100));
      now = now.plus(DAY);
      assertThat(pages.get("a").join()).isEmpty();
    }
  }

  @Test
  void theFileKeepsToItsBudgetAndJunkEvictsOnlyJunk() throws IOException {
    try (DiskPages pages = open(BUDGET).orElseThrow()) {
      pages.put("read", page(1, 20_000), DAY);
      pages.get("read").join();
      pages.put("rewritten", page(2, 20_000), DAY);
      pages.put("rewritten", page(2, 20_000), DAY).join();
      for (int i = 0; i < 300; i++) {
        now = now.plusSeconds(1);
        pages.put("junk" + i, page(i, 20_000), DAY).join();
      }
      pages.put("huge", page(0, 2 << 20), DAY).join();
      assertThat(pages.get("read").join()).isPresent();
      assertThat(pages.get("rewritten").join()).isPresent();
      assertThat(pages.get("junk299").join()).isPresent();
      assertThat(pages.get("junk0").join()).isEmpty();
      assertThat(pages.get("huge").join()).isEmpty();
    }
    assertThat(Files.size(directory.resolve("pages.db"))).isBetween(BUDGET * 9 / 10, BUDGET);

    try (DiskPages pages = open(BUDGET / 4).orElseThrow()) {
      pages.put("a", page(1, 100), DAY).join();
    }
    assertThat(Files.size(directory.resolve("pages.db"))).isLessThanOrEqualTo(BUDGET / 4);
    assertThat(open(0)).isEmpty();
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aFlippedBitAnywhereIsAtWorstAMiss() throws IOException {
    try (DiskPages pages = open(BUDGET).orElseThrow()) {
      IntStream.range(0, 40).forEach(i -> pages.put("page" + i, page(i, 30), DAY));
    }
    byte[] sound = Files.readAllBytes(directory.resolve("pages.db"));
    var random = new Random(1);
    int misses = 0;
    for (int tried = 0; tried < 150; ) {
      int at = random.nextInt(sound.length);
      if (sound[at] != 0) {
        tried++;
        byte[] damaged = sound.clone();
        damaged[at] ^= (byte) (1 << random.nextInt(8));
        DiskPages.deleteFrom(directory);
        Files.write(directory.resolve("pages.db"), damaged);
        Optional<DiskPages> pages = open(BUDGET);
        for (int i = 0; pages.isPresent() && i < 40; i++) {
          var found = pages.get().get("page" + i).exceptionally(failure -> Optional.empty()).join();
          assertThat(found.orElse(page(i, 30))).as("byte %d", at).isEqualTo(page(i, 30));
          misses += found.isEmpty() ? 1 : 0;
        }
        pages.ifPresent(DiskPages::close);
      }
    }
    assertThat(misses).isPositive();
  }

  @Test
  void aDiscardedTierTakesNoMorePagesAndComesBackEmpty() throws IOException {
    try (DiskPages pages = open(BUDGET).orElseThrow()) {
      pages.put("a", page(1, 100), DAY).join();
      pages.discard(new IOException("full"));
      assertThat(directory).isEmptyDirectory();
      assertThatThrownBy(pages.put("b", page(2, 100), DAY)::join).hasMessageContaining("off");
    }
    try (DiskPages pages = open(BUDGET).orElseThrow()) {
      assertThat(pages.get("a").join()).isEmpty();
    }
  }
}
