package inlay.blocks.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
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
