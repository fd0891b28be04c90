package inlay.proxy.policy;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.Cacheability.Refused;
import inlay.proxy.policy.Cacheability.Storable;
import inlay.proxy.policy.Cacheability.Verdict;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CacheabilityTest {
  private static final long NOW = 1_800_000_000_000L;

  private final CachePolicy policy = Requests.policy(null);
  private final Cacheability cacheability = new Cacheability(policy);
  private final CacheKey key = (CacheKey) policy.decide(Requests.get("/a", null), NOW);

  private Verdict judge(int status, String headers) {
    Headers given = Requests.headers(headers);
    return cacheability.ofHead(
        key,
        status,
        given.has("Content-Type") ? given : given.plus("Content-Type", "text/html"),
        NOW,
        NOW);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      200 |                                                          | 1800   | false
      301 | Location: /b                                             | 1800   | false
      200 | Cache-Control: max-age=5, s-maxage=60                    | 60     | true
      404 | Cache-Control: max-age=60 & Age: 20                      | 40     | true
      200 | Cache-Control: max-age=9999999                           | 259200 | true
      200 | Cache-Control: public; max-age=5                         | 5      | false
      200 | Cache-Control: no-store & CDN-Cache-Control: max-age=7   | 7      | true
      200 | Cache-Control: max-age=5 & Surrogate-Control: max-age=9  | 9      | true
      200 | Cache-Control: private & Inlay-Cache-Control: max-age=8  | 8      | false
      200 | Cache-Control: max-age=60 & Inlay-Cache-Control: at-most=3 | 3    | true
      200 | Cache-Control: max-age=0 & Inlay-Cache-Control: complete | 1800   | false
      """)
  void theLifetimeComesFromTheMostSpecificHeader(
      int status, String headers, long seconds, boolean standard) {
    var storable = (Storable) judge(status, headers);
    assertThat(Math.floorDiv(storable.freshness().expiresAt() - NOW, 1_000)).isEqualTo(seconds);
    assertThat(storable.standardLifetime()).isEqualTo(standard);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      200 | Set-Cookie: a=1 & Inlay-Cache-Control: max-age=8         | SET_COOKIE
      200 | Cache-Control: private & CDN-Cache-Control: max-age=7    | PRIVATE
      200 | Cache-Control: no-store & Inlay-Cache-Control: complete  | NO_STORE
      200 | Cache-Control: no-cache & Inlay-Cache-Control: complete  | EXPIRED
      200 | X-Accel-Expires: 0 & Inlay-Cache-Control: complete       | NO_STORE
      200 | Content-Type: application/json                           | NO_LIFETIME
      200 | Content-Disposition: attachment                          | NO_LIFETIME
      302 | Location: /b                                             | NO_LIFETIME
      301 | Location: https://news.example:443/a?utm_source=x        | SELF_REDIRECT
      401 | Cache-Control: max-age=60                                | STATUS
      200 | Vary: X-Forwarded-For                                    | VARY
      """)
  void aRefusalNamesItsReason(int status, String headers, Reason reason) {
    assertThat(judge(status, headers)).isEqualTo(new Refused(reason));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      403 | Set-Cookie: challenge=1                   | true
      302 |                                           | true
      302 | Set-Cookie: id=1                          | false
      302 | Set-Cookie: id=1 & Vary: User-Agent       | false
      302 | Set-Cookie: id=1 & Vary: Accept-Language  | true
      200 | Vary: Flavour                             | false
      404 |                                           | false
      """)
  void whenTheReadersOwnRequestFollowsAnUnstorableResponse(
      int status, String headers, boolean repeated) {
    RequestHead reader = Requests.get("/a", "Accept-Language: de & User-Agent: Firefox");
    assertThat(
            cacheability.mayDifferFor(reader, key, status, Requests.headers(headers), false, NOW))
        .isEqualTo(repeated);
  }

  @Test
  void aUrlThatWasSeenBeforeIsNoOneTimeLink() {
    Headers login = Requests.headers("Set-Cookie: id=1");
    RequestHead reader = Requests.get("/a", "User-Agent: Firefox");
    assertThat(cacheability.mayDifferFor(reader, key, 302, login, true, NOW)).isTrue();
    assertThat(cacheability.mayDifferFor(reader, key, 200, login, true, NOW)).isFalse();
  }
}
