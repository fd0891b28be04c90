package inlay.proxy.cdn;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.store.Position;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CdnBacklogTest {
  private static final CdnTags TAGS = new CdnTags("news");
  private static final String SITE = TAGS.site();

  private final CdnBacklog backlog = new CdnBacklog();

  private List<List<String>> send(CallLimits limits, CallResult result, long now) {
    List<List<String>> calls = backlog.takeCalls(limits, SITE, 0, now);
    if (!calls.isEmpty()) {
      backlog.record(calls, Collections.nCopies(calls.size(), result), limits, SITE, 0, now);
    }
    return calls;
  }

  @Test
  void noTagIsLostAndNoRateExceededWhateverFails() {
    for (CallLimits limits : List.of(CloudflareApi.LIMITS, FastlyApi.LIMITS, BunnyApi.LIMITS)) {
      var random = new Random(limits.burst());
      var state = new ForwardingState();
      Set<String> owed = new HashSet<>();
      double tokens = limits.burst();
      for (long now = 1; now < 700_000; now += 500) {
        CdnBacklog waiting = state.backlog();
        if (now < 400_000 && random.nextInt(4) == 0) {
          List<String> names =
              random.ints(1 << random.nextInt(9), 0, 400).mapToObj(n -> "t" + n).toList();
          owed.addAll(names);
          waiting.addPurge(names, SITE, 0, now);
        }
        List<List<String>> calls = waiting.takeCalls(limits, SITE, 0, now);
        List<CallResult> results = new ArrayList<>();
        tokens = Math.min(limits.burst(), tokens + limits.refillIn(500));
        for (List<String> call : calls) {
          tokens -= limits.cost(call.size());
          assertThat(call).hasSizeBetween(1, limits.tagsPerCall());
          CallResult.Kind kind =
              CallResult.Kind.values()[random.nextInt(8) == 0 ? random.nextInt(4) : 0];
          results.add(
              kind == CallResult.Kind.ACCEPTED
                  ? CallResult.ACCEPTED
                  : new CallResult(kind, "no", 0));
          if (kind == CallResult.Kind.ACCEPTED) {
            owed.removeIf(name -> call.contains(name) || call.contains(SITE));
          }
        }
        assertThat(tokens).isGreaterThan(-1e-6);
        if (!calls.isEmpty()) {
          waiting.record(calls, results, limits, SITE, 0, now);
          state = ForwardingState.decode(state.encode());
        }
      }
      assertThat(owed).as("%s", limits).isEmpty();
      assertThat(state.backlog().names()).isEmpty();
    }
  }

  @Test
  void aFeedOfPushesLeavesTokensForATakedown() {
    int sent = 0;
    for (long now = 1; now < 600_000; now += 1_000) {
      backlog.addPush(List.of("odds"), SITE, now);
      sent += send(CloudflareApi.LIMITS, CallResult.ACCEPTED, now).size();
    }
    backlog.addPurge(List.of("libel"), SITE, 0, 600_000);

    assertThat(sent).isGreaterThan(50);
    assertThat(send(CloudflareApi.LIMITS, CallResult.ACCEPTED, 600_000).get(0)).contains("libel");
  }

  @Test
  void aCallThatIsRejectedIsWidened() {
    backlog.addPurge(List.of("a", "b"), SITE, 0, 1);
    send(CloudflareApi.LIMITS, new CallResult(CallResult.Kind.REJECTED, "status 400", 0), 1);

    assertThat(send(CloudflareApi.LIMITS, CallResult.ACCEPTED, 1_001))
        .containsExactly(List.of(SITE));
  }

  @Test
  void theBacklogIsBoundedWhileTheCdnIsDown() {
    backlog.addPurge(IntStream.range(0, 50_000).mapToObj(n -> "t" + n).toList(), SITE, 0, 1);

    assertThat(backlog.names()).containsExactly(SITE);
  }

  @Test
  void aClockThatIsSetBackHoldsNothingUp() {
    long late = Duration.ofDays(2).toMillis();
    backlog.addPurge(List.of("a"), SITE, 0, late);
    send(CloudflareApi.LIMITS, new CallResult(CallResult.Kind.LIMITED, "status 429", 60_000), late);

    assertThat(send(CloudflareApi.LIMITS, CallResult.ACCEPTED, 1_000))
        .containsExactly(List.of("a"));
  }

  @ParameterizedTest
  @CsvSource({"first, 8", "second, 0"})
  void aTrimmedLogOrANewEpochPurgesTheSite(String epoch, long number) {
    var state =
        ForwardingState.decode("{\"format\":1,\"cursor\":{\"epoch\":\"first\",\"number\":5}}");
    assertThat(state.cursor()).isEqualTo(new Position("first", 5));

    state.take(
        new PurgeLog.Excerpt(new Position(epoch, number), List.of(Purge.tags(List.of("a"))), 9),
        TAGS,
        1);

    assertThat(state.cursor()).isEqualTo(new Position(epoch, 9));
    assertThat(state.backlog().takeCalls(FastlyApi.LIMITS, SITE, 9, 1))
        .containsExactly(List.of(SITE));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "{\"cursor\":",
        "{\"format\":2,\"cursor\":{\"epoch\":\"a\",\"number\":5}}"
      })
  void aStateThatCannotBeReadStartsOver(String stored) {
    assertThat(ForwardingState.decode(stored).cursor()).isEqualTo(Position.NOWHERE);
  }
}
