package inlay.blocks.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FairSharesTest {
  @Test
  void theLevelKeepsTheTotalAndPushesNobodyBelowAnEqualShare() {
    var random = new Random(1);
    for (int run = 0; run < 2_000; run++) {
      long total = 1 + random.nextInt(10_000);
      long[] used = random.longs(1 + random.nextInt(8), 0, 1 + random.nextInt(10_000)).toArray();
      long level = FairShares.level(total, used.clone());
      long kept = Arrays.stream(used).map(each -> Math.min(each, level)).sum();

      assertThat(level).isGreaterThanOrEqualTo(total / used.length);
      assertThat(kept).isLessThanOrEqualTo(total);
      assertThat(kept)
          .as("nothing is taken that fits")
          .isGreaterThan(Math.min(total, Arrays.stream(used).sum()) - used.length);
    }
  }

  @Test
  void tablesOfManySitesHoldNoMoreEntriesThanOneWould() {
    var shares = new FairShares();
    List<Cache<Integer, Integer>> tables = new ArrayList<>();
    for (int site = 0; site < 10; site++) {
      Cache<Integer, Integer> table =
          Caffeine.newBuilder().executor(Runnable::run).maximumSize(100).build();
      IntStream.range(0, 100).forEach(n -> table.put(n, n));
      shares.join().share("names", List.of(table));
      tables.add(table);
    }
    shares.rebalance();
    assertThat(tables).allMatch(table -> table.estimatedSize() == 10);
  }

  @Test
  void whatASiteLeavesGoesToTheOthers() {
    var shares = new FairShares();
    var large = new AtomicLong();
    var small = new AtomicLong();
    shares.join().divide("disk", 1_000, large::set);
    try (FairShares.Member member = shares.join()) {
      member.divide("disk", 100, small::set);
      shares.rebalance();
      assertThat(large).hasValue(900);
      assertThat(small).hasValue(100);
    }
    shares.rebalance();
    assertThat(large).hasValue(1_000);
  }
}
