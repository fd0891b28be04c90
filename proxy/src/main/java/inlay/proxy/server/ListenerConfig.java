package inlay.proxy.server;

import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.ResponseObserver;
import java.util.Optional;

/** What a listener's connections serve, under one reading of the settings. */
public record ListenerConfig(
    RequestValidator admission,
    RequestHandler handler,
    ResponseObserver observer,
    Optional<Certificates> certificates) {
  ServerSettings.Limits limits() {
    return admission.settings().limits();
  }
}
