package inlay.proxy.policy;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CachePolicyTest {
  private final CachePolicy policy = Requests.policy("cookies.key=edition");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      /blog/wp-admin/x     |                                    | ADMIN         | wp-admin
      /login               |                                    | ADMIN         | login
      /en-gb/cart/         |                                    | SHOP          | cart
      /a/wc-api/b          |                                    | SHOP          | wc-api
      /?add-to-cart=1      |                                    | SHOP          | add-to-cart
      /cart/?preview.id=1  |                                    | PREVIEW       | preview_id
      /                    | Authorization: Basic eDp5          | AUTHORIZATION | Authorization
      /                    | Cookie: a=1; wordpress_logged_in=1 | SESSION       | wordpress_logged_in
      /                    | Cookie: _ga=1; unheard=1           | COOKIE        | unheard
      /                    | Accept: text/event-stream          | UPGRADE       | Accept
      """)
  void aBypassNamesItsCause(String target, String headers, Reason reason, String culprit) {
    assertThat(policy.decide(Requests.get(target, headers), 0))
        .isEqualTo(new Decision.Bypass(reason, culprit));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      /                    |                                   | DESKTOP         |
      /author/admin/       | User-Agent: Googlebot             | DESKTOP         |
      /sport/basket/       | User-Agent: iPhone Mobile         | PHONE           |
      /                    | Sec-CH-UA-Mobile: ?1              | PHONE_BY_HINT   |
      /                    | Accept: text/html,image/webp      | DESKTOP         |
      /                    | Accept: application/json          | DESKTOP         | Accept: application/json
      /                    | HX-Target: a                      | DESKTOP         |
      /                    | HX-Target: a & HX-Request: true   | DESKTOP         | HX-Request: true & HX-Target: a
      /                    | X-Requested-With: com.example.app | DESKTOP         |
      /                    | Cookie: _ga=1; edition=uk         | DESKTOP         | Cookie: edition=uk
      /a.css               | User-Agent: Mobile & RSC: 1       | ANY             |
      /a.jpg               | Accept: image/webp,image/avif     | ANY             | Accept: image/avif,image/webp,*/*;q=0.8
      /a.woff2             | Origin: https://a.example         | ANY             | Origin: https://a.example
      """)
  void aKeyHoldsOnlyWhatMayChangeThePage(
      String target, String headers, Device device, String keyed) {
    var key = (CacheKey) policy.decide(Requests.get(target, headers), 0);
    assertThat(key.url().target()).isEqualTo(target);
    assertThat(key.device()).isEqualTo(device);
    assertThat(key.headers()).isEqualTo(Requests.headers(keyed));
  }
}
