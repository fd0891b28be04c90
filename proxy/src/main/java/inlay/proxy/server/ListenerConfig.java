package inlay.proxy.server;

import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.ResponseObserver;
import java.util.Optional;

/** What a listener's connections serve, until the next reload. */
public record ListenerConfig(
    RequestValidator validator,
    RequestHandler handler,
    ResponseObserver observer,
    Optional<Certificates> certificates) {
  ServerSettings.Limits limits() {
    return validator.settings().limits();
  }
}
