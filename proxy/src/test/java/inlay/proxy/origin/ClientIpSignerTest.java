package inlay.proxy.origin;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.http.ClientInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientIpSignerTest {
  private final ClientIpSigner signer = new ClientIpSigner("token");

  private static ClientInfo client(String address) {
    return new ClientInfo(address, "https", true);
  }

  /** The WordPress plugin verifies this form. */
  @Test
  void theSignatureIsAnHmacOfAddressAndScheme() {
    assertThat(signer.sign(client("203.0.113.7")))
        .isEqualTo(
            "203.0.113.7 https 15157dd7f663268278529bda41f76717e22896f817ad3c64b3006f8f5e0629ce");
  }

  @ParameterizedTest
  @CsvSource({
    "203.0.113.7, 203.0.113.7, true",
    "203.0.113.7, 203.0.113.8, false",
    "2001:db8:0:1::1, 2001:db8:0:1:ffff::2, true",
    "2001:db8:0:1::1, 2001:db8:0:2::1, false"
  })
  void oneAddressOrIpv6NetworkHasOneStandInOnEveryNode(String one, String other, boolean same) {
    ClientInfo onAnotherNode = new ClientIpSigner("token").standIn(client(other));
    assertThat(signer.standIn(client(one)).equals(onAnotherNode)).isEqualTo(same);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "203.0.113.7", "::1", "not an address"})
  void aStandInIsInTheTestRangeAndDependsOnTheToken(String address) {
    ClientInfo standIn = signer.standIn(client(address));
    assertThat(standIn.address()).matches("198\\.1[89]\\.\\d+\\.\\d+");
    assertThat(standIn.scheme()).isEqualTo("https");
    assertThat(standIn.viaTrustedProxy()).isFalse();
    assertThat(new ClientIpSigner("other").standIn(client(address))).isNotEqualTo(standIn);
  }
}
