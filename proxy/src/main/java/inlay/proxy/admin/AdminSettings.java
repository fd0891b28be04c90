package inlay.proxy.admin;

import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.http.IpRanges;
import java.net.InetSocketAddress;
import java.util.Optional;

/**
 * Who may run the node.
 *
 * @param token if left out, Inlay makes one
 * @param purgers who may purge on the readers' port without the token
 */
public record AdminSettings(InetSocketAddress listen, Optional<String> token, IpRanges purgers) {
  public static AdminSettings read(Section root) {
    Section admin = root.section("admin").only("listen", "token");
    return new AdminSettings(
        admin.optional("listen", Units::listenAddress).orElse(Units.listenAddress("6082")),
        admin.optional("token", AdminSettings::token),
        IpRanges.read(root.section("purge").only("allow"), "allow"));
  }

  /** Throws IllegalArgumentException, without the text, unless it can be a token. */
  public static String token(String text) {
    return Units.matching("[!-~]{1,512}", "up to 512 visible ASCII characters, with no spaces")
        .apply(text);
  }
}
