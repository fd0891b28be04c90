package inlay.proxy.origin;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Hmac;
import inlay.proxy.http.ClientInfo;
import io.netty.util.NetUtil;
import java.util.HexFormat;

/**
 * Signs a client's address for the origin, or replaces it with a stand-in. The token is the key.
 */
final class ClientIpSigner {
  private final Hmac hmac;

  ClientIpSigner(String token) {
    hmac = new Hmac(token.getBytes(UTF_8));
  }

  /** Signs the address and scheme, so that the origin can tell that they come from Inlay. */
  String sign(ClientInfo client) {
    String claim = client.address() + " " + client.scheme();
    return claim + " " + signature(claim);
  }

  String signature(String text) {
    return HexFormat.of().formatHex(hmac.of(text));
  }

  /**
   * The client with an address from 198.18.0.0/15, which is reserved for tests but passes PHP's
   * filter for public ones. One reader, or one IPv6 /64, has the same stand-in on every node, so
   * the origin's rate limits still work. Without the token it tells nothing of the real address.
   */
  ClientInfo standIn(ClientInfo client) {
    byte[] hash = hmac.of("stand-in:" + client.network());
    byte[] address = {(byte) 198, (byte) (18 + (hash[0] & 1)), hash[1], hash[2]};
    return new ClientInfo(NetUtil.bytesToIpAddress(address), client.scheme(), false);
  }
}
