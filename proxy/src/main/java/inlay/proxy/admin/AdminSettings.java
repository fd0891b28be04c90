package inlay.proxy.admin;

import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.http.IpRanges;
import java.net.InetSocketAddress;
import java.util.Optional;

/**
 * The admin port, and who may use it.
 *
 * @param operatorToken reaches every site of the node
 * @param token the site's own; if left out, Inlay makes one
 * @param purgers who may purge on the readers' port without the token
 */
public record AdminSettings(
    InetSocketAddress listen,
    Optional<String> operatorToken,
    Optional<String> token,
    IpRanges purgers) {
  public static AdminSettings read(Section root) {
    Section admin = root.section("admin").only("listen", "token", "operator-token");
    return new AdminSettings(
        admin.optional("listen", Units::listenAddress).orElse(Units.listenAddress("6082")),
        admin.optional("operator-token", AdminSettings::token),
        admin.optional("token", AdminSettings::token),
        purgers(root));
  }

  /** For a further site, which has the node's port but says itself who may purge. */
  public AdminSettings forSite(Section site) {
    return new AdminSettings(
        listen, operatorToken, site.optional("token", AdminSettings::token), purgers(site));
  }

  private static IpRanges purgers(Section site) {
    return IpRanges.read(site.section("purge").only("allow"), "allow");
  }

  /** Returns the text if it is a valid token. The exception otherwise does not quote it. */
  public static String token(String text) {
    return Units.matching("[!-~]{1,512}", "up to 512 visible ASCII characters, with no spaces")
        .apply(text);
  }
}
