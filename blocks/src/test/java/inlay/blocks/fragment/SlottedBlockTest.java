package inlay.blocks.fragment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Markers;
import inlay.blocks.store.MemoryKeyValueStore;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each block stands for one node. They share a store, and a clock that only the test moves. */
class SlottedBlockTest {
  private static final BlockRef REF = new BlockRef("weather", Map.of(), "");

  private volatile Instant now = Instant.parse("2026-03-04T12:00:00Z");
  private final InstantSource clock = () -> now;
  private final MemoryKeyValueStore store = new MemoryKeyValueStore(clock);
  private final FixedPurges purges = new FixedPurges();
  private final List<CompletableFuture<Rendered>> renders = new CopyOnWriteArrayList<>();

  @Test
  void aReaderWaitsUntilTheClockReachesTheDeadline() {
    CompletableFuture<Fragment> reader = node("a").resolve(REF);
    now = now.plusMillis(Block.DEADLINE_MILLIS - 1);
    await().during(Duration.ofMillis(150)).until(() -> !reader.isDone());
    now = now.plusMillis(1);
    assertThat(reader.join().isNone()).isTrue();
  }

  @Test
  void aClockThatIsSetBackEndsTheWait() {
    CompletableFuture<Fragment> reader = node("a").resolve(REF);
    now = now.minusSeconds(3_600);
    assertThat(reader.join().isNone()).isTrue();
  }

  @Test
  void aBlockMovesOnAfterAFastClockIsCorrected() {
    Block block = node("a");
    block.resolve(REF);
    renders.get(0).complete(Rendered.tagged("an hour ahead", List.of()));

    now = now.minusSeconds(3_600);
    for (String html : List.of("now", "the next slot")) {
      assertThat(block.ready(REF, now.toEpochMilli())).isNull();
      CompletableFuture<Fragment> reader = block.resolve(REF);
      renders.get(renders.size() - 1).complete(Rendered.tagged(html, List.of()));
      assertThat(reader.join().html()).isEqualTo(html);
      now = now.plus(Duration.ofMinutes(10));
    }
  }

  @Test
  void aSourceThatFailedWhileTheClockWasFastIsTriedAgain() {
    Block block = node("a");
    block.resolve(REF);
    renders.get(0).completeExceptionally(new IllegalStateException("down"));
    now = now.minusSeconds(3_600);
    block.resolve(REF);
    assertThat(renders).hasSize(2);
  }

  @Test
  void aNodeWhoseLeaseRanOutLeavesTheNextHoldersAlone() {
    node("a").resolve(REF);
    now = now.plusSeconds(3);
    node("a").resolve(REF);
    assertThat(renders).hasSize(2);
    renders.get(0).completeExceptionally(new IllegalStateException("too slow"));

    CompletableFuture<Fragment> third = node("a").resolve(REF);
    renders.get(1).complete(Rendered.tagged("sun", List.of()));
    assertThat(renders).hasSize(2);
    assertThat(third.join().html()).isEqualTo("sun");
  }

  @Test
  void aHolderThatFailsReleasesItsLease() {
    node("a").resolve(REF);
    renders.get(0).completeExceptionally(new IllegalStateException("down"));
    node("a").resolve(REF);
    assertThat(renders).hasSize(2);
  }

  @Test
  void onlyNodesWithTheSameDefinitionShareFragments() {
    node("path: /old").resolve(REF);
    renders.get(0).complete(Rendered.tagged("old", List.of()));
    assertThat(node("path: /old").resolve(REF).join().html()).isEqualTo("old");
    CompletableFuture<Fragment> changed = node("path: /new").resolve(REF);
    renders.get(1).complete(Rendered.tagged("new", List.of()));
    assertThat(changed.join().html()).isEqualTo("new");
  }

  @Test
  void readersOfABusyBlockGetThePreviousFragmentWhileOneRenderRuns() {
    Block block = busyAsItsSlotEnds();
    assertThat(shown(block)).isEqualTo("first");
    assertThat(shown(block)).isEqualTo("first");
    assertThat(renders).hasSize(2);
    renders.get(1).complete(Rendered.tagged("second", List.of()));
    assertThat(shown(block)).isEqualTo("second");
  }

  @Test
  void aBusyBlockWhoseSourceIsLateTakesTheUsualFallback() {
    Block block = busyAsItsSlotEnds();
    now = now.plusMillis(499);
    assertThat(shown(block)).isEqualTo("first");
    now = now.plusMillis(1);
    assertThat(shown(block)).isNull();
  }

  @ParameterizedTest
  @EnumSource(names = {"SOFT", "EXPIRED", "HARD"})
  void aPurgedFragmentDoesNotStandInForTheNext(Purges.Verdict verdict) {
    Block block = busyAsItsSlotEnds();
    purges.verdict = verdict;
    assertThat(shown(block)).isNull();
  }

  @Test
  void theFirstReaderOfAQuietBlockWaitsForTheNewSlot() {
    Block block = node("a");
    block.resolve(REF);
    renders.get(0).complete(Rendered.tagged("first", List.of()));
    assertThat(shown(block)).isEqualTo("first");
    now = now.plus(Duration.ofMinutes(10));
    assertThat(shown(block)).isNull();
  }

  /** Leaves the clock at the start of the next slot. */
  private Block busyAsItsSlotEnds() {
    Block block = node("a");
    block.resolve(REF);
    renders.get(0).complete(Rendered.tagged("first", List.of()));
    now = now.plus(Duration.ofMinutes(10)).minusMillis(1);
    assertThat(shown(block)).isEqualTo("first");
    assertThat(renders).as("nothing is rendered before its time").hasSize(1);
    now = now.plusMillis(1);
    return block;
  }

  private @Nullable String shown(Block block) {
    Fragment fragment = block.ready(REF, now.toEpochMilli());
    return fragment == null ? null : fragment.html();
  }

  private Block node(String definition) {
    var events = new NoEvents();
    var renderer =
        new FragmentRenderer(
            "weather",
            definition,
            new HeldSource(),
            new Markers(Map.of()),
            clock,
            Runnable::run,
            events);
    var shared = new SharedFragments(store, store, purges, clock, Runnable::run);
    return new SlottedBlock(renderer, shared, purges, clock, events, 1 << 20);
  }

  private final class HeldSource implements Source {
    @Override
    public List<String> params() {
      return List.of();
    }

    @Override
    public Duration slot(Map<String, String> params) {
      return Duration.ofMinutes(10);
    }

    @Override
    public CompletableFuture<Rendered> render(RenderRequest request, String mode) {
      var render = new CompletableFuture<Rendered>();
      renders.add(render);
      return render;
    }
  }

  private static final class NoEvents implements BlockEvents {
    @Override
    public void rendered(String block, long nanos, boolean succeeded) {}

    @Override
    public void fellBack(String block, boolean placeholder) {}
  }

  private static final class FixedPurges implements Purges {
    volatile Verdict verdict = Verdict.VALID;

    @Override
    public long now() {
      return verdict == Verdict.VALID ? 0 : 1;
    }

    @Override
    public Verdict since(long mark, PurgeSubject subject) {
      return verdict;
    }

    @Override
    public boolean anyTagSince(long mark) {
      return false;
    }

    @Override
    public boolean tagsSince(long mark, List<String> tags) {
      return false;
    }

    @Override
    public Position share(long mark) {
      return new Position("epoch", 0);
    }

    @Override
    public long adopt(Position position) {
      return 0;
    }

    @Override
    public long disconnectedSince() {
      return 0;
    }
  }
}
