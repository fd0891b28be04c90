package inlay.proxy.cache;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.page.Piece;
import inlay.blocks.page.Template;
import inlay.blocks.store.sqlite.PendingPurges;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.Purge.Strength;
import inlay.proxy.purge.PurgeLog;
import inlay.proxy.testing.Databases;
import inlay.proxy.testing.TestClock;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import java.io.IOException;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PageCacheTest {
  private static final Url URL = new Url("https", "news.example", "/");
  private static final CacheKey KEY = new CacheKey(URL, Device.ANY, Headers.NONE, List.of());
  private static final RequestHead REQUEST = RequestHead.get(URL, new DefaultHttpHeaders());

  private final TestClock clock = new TestClock();
  private final MemoryTier memory = new MemoryTier(new MemoryBudget(1 << 20));
  @RegisterExtension final Databases databases = new Databases();
  private PurgeLog purges;
  private PageCache cache;

  @BeforeEach
  void open() {
    purges =
        new PurgeLog(databases.journal("node"), new PendingPurges(databases.named("node")), clock);
    purges.start(Duration.ofMinutes(1));
    cache = cacheWith("settings");
  }

  @AfterEach
  void close() {
    purges.close();
  }

  private void purge(Strength strength) {
    purges.submit(new Purge(Purge.EVERYTHING.targets(), strength)).join();
  }

  private PageCache cacheWith(String configHash) {
    return new PageCache(memory, Optional.empty(), purges, clock, configHash);
  }

  /** Fresh for 100 s, then 20 s of stale-while-revalidate, and stale-if-error for 200 s. */
  private StoredResponse response() {
    long now = clock.millis();
    var freshness = new Freshness(now, now, now + 100_000, 20_000, 200_000, true);
    return new StoredResponse(
        200,
        Headers.NONE,
        Variant.ONLY,
        Template.of(Piece.verbatim(new byte[1])),
        freshness,
        List.of());
  }

  private String lookUp(PageCache in) {
    CacheLookup found = in.lookup(KEY, REQUEST, clock.millis());
    return found.getClass().getSimpleName()
        + (found instanceof CacheLookup.Servable servable && servable.refreshDue()
            ? ", refresh"
            : "");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      0   | nothing      | Fresh          | true
      80  | nothing      | Fresh, refresh | true
      100 | nothing      | Stale, refresh | true
      120 | nothing      | Expired        | true
      300 | nothing      | Expired        | false
      0   | soft purge   | Stale, refresh | true
      120 | soft purge   | Expired        | true
      0   | expire purge | Expired        | true
      300 | expire purge | Expired        | false
      0   | hard purge   | Absent         | false
      0   | reload       | Stale, refresh | true
      10  | disconnected | Fresh          | true
      30  | disconnected | Stale, refresh | true
      50  | disconnected | Expired        | true
      80  | failed fetch | Fresh          | true
      120 | failed fetch | Stale          | true
      300 | failed fetch | Expired        | false
      0   | POST         | Expired        | true
      0   | clock fixed  | Expired        | true
      """)
  void whatMayBeServedAfter(int seconds, String event, String lookup, boolean coversAnError)
      throws IOException {
    cache.commit(cache.ticket(KEY, REQUEST), response());
    if (event.equals("disconnected")) {
      databases.named("node").close();
      purges.submit(Purge.tags(List.of("unrelated")));
      eventually().until(() -> purges.disconnectedSince() != 0);
    }
    clock.advance(Duration.ofSeconds(seconds));
    switch (event) {
      case "soft purge" -> purge(Strength.SOFT);
      case "expire purge" -> purge(Strength.EXPIRE);
      case "hard purge" -> purge(Strength.HARD);
      case "failed fetch" -> cache.backOff(cache.ticket(KEY, REQUEST));
      case "POST" -> cache.invalidate(URL);
      case "clock fixed" -> clock.advance(Duration.ofHours(-1));
      default -> {}
    }
    PageCache current = event.equals("reload") ? cacheWith("other settings") : cache;
    assertThat(lookUp(current)).isEqualTo(lookup);
    assertThat(current.staleIfError(KEY, REQUEST).isPresent()).isEqualTo(coversAnError);
  }

  @Test
  void aFetchFromBeforeAnExpirePurgeIsKeptOnlyInCaseTheOriginFails() {
    Ticket fetch = cache.ticket(KEY, REQUEST);
    purge(Strength.EXPIRE);
    CacheEntry entry = cache.commit(fetch, response());
    assertThat(cache.mayShare(entry, cache.ticket(KEY, REQUEST))).isFalse();
    assertThat(lookUp(cache)).isEqualTo("Expired");
    assertThat(cache.staleIfError(KEY, REQUEST)).contains(entry);
  }

  @Test
  void aPurgeBeatsAFetchThatWasUnderWay() {
    Ticket fetch = cache.ticket(KEY, REQUEST);
    Ticket arrivedBefore = cache.ticket(KEY, REQUEST);
    purge(Strength.HARD);
    Ticket arrivedAfter = cache.ticket(KEY, REQUEST);
    assertThat(cache.isStillValid(fetch)).isFalse();

    CacheEntry entry = cache.commit(fetch, response());
    assertThat(cache.variantsOf(URL)).isEmpty();
    assertThat(cache.mayShare(entry, arrivedBefore)).isTrue();
    assertThat(cache.mayShare(entry, arrivedAfter)).isFalse();
  }

  @Test
  void anEarlierFetchNeitherReplacesNorEvictsALaterOnesEntry() {
    var earlier = new Ticket(KEY, REQUEST, purges.now(), 1);
    CacheEntry later = cache.commit(new Ticket(KEY, REQUEST, purges.now(), 2), response());
    cache.commit(earlier, response());
    cache.evict(earlier);
    assertThat(cache.variantsOf(URL)).containsExactly(later);
  }
}
