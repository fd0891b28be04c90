package inlay.proxy.site;

import inlay.proxy.admin.Token;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.origin.Origin;
import java.io.IOException;
import java.util.Optional;

/**
 * The steps of applying a site's settings that can fail. They change nothing that is running, so a
 * reload takes them for all sites before it makes the first {@link SiteConfig}.
 */
public record PreparedSite(
    Settings settings, Token token, Origin origin, Optional<ResponseObserver> accessLog) {

  static PreparedSite of(Settings settings, SiteState state) throws IOException {
    Token token =
        settings.admin().token().isPresent()
            ? new Token(settings.admin().token().get())
            : Token.inFile(state.directory.resolve(StateDirectory.TOKEN));
    return new PreparedSite(
        settings,
        token,
        new Origin(settings.origin(), state.node.transport, token.text(), state.metrics),
        settings.accessLog().map(state.node.accessLog::observer));
  }
}
