package inlay.proxy.acme;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.store.MemoryKeyValueStore;
import inlay.proxy.testing.TestClock;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostStateTest {
  private static final long START = Instant.parse("2026-03-04T12:00:00Z").toEpochMilli();
  private static final HostState NONE = HostState.NONE;

  private static long after(Duration time) {
    return START + time.toMillis();
  }

  private static HostState issuedFor(Duration lifetime) {
    return NONE.renewed(START, "pem", START, after(lifetime));
  }

  private static List<Long> minutesBetweenTries(HostState first) {
    List<Long> minutes = new ArrayList<>();
    HostState state = first;
    for (long now = Math.max(START, state.nextOrder());
        minutes.size() < 7;
        now = state.nextOrder()) {
      assertThat(state.mayOrder(now)).isTrue();
      state = state.ordering(now).failed(now, "no", Duration.ZERO);
      assertThat(state.mayOrder(state.nextOrder() - 1)).isFalse();
      minutes.add(Duration.ofMillis(state.nextOrder() - now).toMinutes());
    }
    return minutes;
  }

  @ParameterizedTest
  @CsvSource({"P90D, P60D", "P45D, P30D", "PT160H, PT80H", "PT5M, PT2M30S"})
  void renewalGoesByTheLifetime(Duration lifetime, Duration due) {
    assertThat(issuedFor(lifetime).nextOrder()).isEqualTo(after(due));
  }

  @Test
  void failuresBackOffButLessForAShortLivedCertificate() {
    assertThat(minutesBetweenTries(NONE)).containsExactly(1L, 4L, 16L, 64L, 256L, 360L, 360L);
    assertThat(minutesBetweenTries(issuedFor(ofDays(1))))
        .containsExactly(1L, 4L, 16L, 30L, 30L, 30L, 30L);
  }

  @Test
  void aNodeThatStopsInEachOrderBacksOffToo() {
    HostState third = NONE.ordering(START).ordering(START).ordering(START);

    assertThat(third.nextOrder()).isEqualTo(after(ofMinutes(16)));
  }

  @Test
  void aReloadShortensTheBackoffButNotTheAuthoritysRetryAfter() {
    HostState failing = NONE.failed(START, "no", Duration.ZERO).failed(START, "no", Duration.ZERO);
    assertThat(failing.withShortestBackoff().nextOrder()).isEqualTo(after(ofMinutes(1)));
    assertThat(failing.failed(START, "no", ofHours(9)).withShortestBackoff().nextOrder())
        .isEqualTo(after(ofHours(9)));
  }

  @Test
  void aReloadDuringAnOrderDoesNotHideItsOutcome() {
    HostState ordering = NONE.failed(START, "no", Duration.ZERO).ordering(START);
    HostState reloaded = ordering.withShortestBackoff();
    HostState outcome = ordering.failed(START, "busy", ofHours(9)).superseding(reloaded);
    assertThat(HostState.AGE.compare(outcome, reloaded)).isPositive();
  }

  @Test
  void aWrongClockNeitherRepeatsOrdersNorStopsThem() {
    long fast = after(ofDays(365));
    HostState state = NONE.renewed(fast, "pem", START, after(ofDays(90)));
    assertThat(state.mayOrder(fast + ofHours(23).toMillis())).isFalse();
    assertThat(state.mayOrder(after(ofDays(59)))).isFalse();
    assertThat(state.mayOrder(after(ofDays(60)))).isTrue();
  }

  @Test
  void theAuthorityCannotPutRenewalOffUntilItIsTooLate() {
    HostState state = issuedFor(ofDays(80)).informed(OptionalLong.of(after(ofDays(100))), 0);
    assertThat(state.nextOrder()).isEqualTo(after(ofDays(60)));
  }

  @Test
  void theStoredFormStillOpens() {
    String stored =
        """
        {"version": 1, "pem": "pem",
         "issued": {"notBefore": 1772625600000, "notAfter": 1780401600000, "renewAt": 1777809600000, "askAt": 0},
         "lastAttempt": {"at": 1772625600000, "underWay": false, "failures": 0, "error": "", "retryAt": 1772712000000, "retryAfter": 0}}
        """;
    assertThat(AcmeJson.read(stored.getBytes(UTF_8), HostState.class))
        .contains(issuedFor(ofDays(90)));
    assertThat(AcmeJson.read("{\"pem\": \"pem\"}".getBytes(UTF_8), HostState.class)).isEmpty();
  }

  @Test
  void onlyNodesWithTheSameSecretShareAState() {
    var redis = new MemoryKeyValueStore(new TestClock());
    Optional<HostState> own = Optional.of(issuedFor(ofDays(90)));
    BiFunction<String, Optional<HostState>, Optional<HostState>> merge =
        (secret, state) ->
            new SealedStore(redis, secret, URI.create("https://ca.example"))
                .merge("news.example", state, HostState.class, HostState.AGE);

    assertThat(merge.apply("one", own)).isEqualTo(own);
    assertThat(merge.apply("other", Optional.of(NONE))).contains(NONE);
    assertThat(merge.apply("one", Optional.of(NONE.failed(START, "no", Duration.ZERO))))
        .isEqualTo(own);
  }
}
