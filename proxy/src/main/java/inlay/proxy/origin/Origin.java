package inlay.proxy.origin;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.store.SiteLog;
import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Transport;
import inlay.proxy.http.Url;
import inlay.proxy.origin.OriginFailure.Kind;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Sends requests to the origin's servers in turn, skipping those that are down. */
public final class Origin implements AutoCloseable {
  private static final long PROBE_TIMEOUT_SECONDS = 5;

  private final SiteLog logger = SiteLog.of(Origin.class);
  private final OriginSettings settings;
  private final List<Backend> backends;
  private final ClientIpSigner signer;
  private final OriginEvents events;

  private final AtomicInteger turn = new AtomicInteger();
  private final AtomicLong quietUntil = new AtomicLong(System.nanoTime());
  private volatile boolean closed;

  public Origin(OriginSettings settings, Transport transport, String token, OriginEvents events) {
    this.settings = settings;
    this.backends =
        settings.urls().stream()
            .map(url -> new Backend(url, settings, transport, channel -> {}))
            .toList();
    this.signer = new ClientIpSigner(token);
    this.events = events;
  }

  /** Proves to the plugin that a text comes from Inlay: its HMAC with the token, in hex. */
  public String signature(String text) {
    return signer.signature(text);
  }

  public OriginSettings settings() {
    return settings;
  }

  /** Whether each server is up, by its URL. */
  public Map<String, Boolean> serversUp() {
    return backends.stream()
        .collect(
            Collectors.toMap(
                server -> server.url().toString(),
                server -> server.health().isUp(),
                Boolean::logicalOr));
  }

  /**
   * Sends a reader's own request. It adds to the request's headers, so the caller must pass a copy.
   * The future completes on the request's event loop, and fails with an {@link OriginFailure}.
   */
  public CompletableFuture<OriginResponse> send(Request request) {
    return exchange(sign(request, request.head().client()));
  }

  /** As {@link #send}, for a request of Inlay's own, which also gets {@code upstream.headers}. */
  public CompletableFuture<OriginResponse> sendOwn(Request request) {
    return exchange(signOwn(request, request.head().client()));
  }

  /** As {@link #sendOwn}, for a response that may be stored: the address is a stand-in. */
  public CompletableFuture<OriginResponse> sendNeutral(Request request) {
    return exchange(signOwn(request, signer.standIn(request.head().client())));
  }

  private CompletableFuture<OriginResponse> exchange(Request request) {
    long start = System.nanoTime();
    List<Backend> candidates =
        inOrder(backends, turn.getAndIncrement(), server -> server.health().isUp());
    return completedFuture(request)
        .thenComposeAsync(signed -> attempt(signed, candidates), request::onLoop)
        .whenComplete(
            (response, failure) -> {
              if (failure == null) {
                events.answered(response.status(), System.nanoTime() - start);
              } else {
                report(OriginFailure.of(failure));
              }
            });
  }

  /** The order in which a request tries the servers: round robin, with those that are down last. */
  static <T> List<T> inOrder(List<T> servers, int turn, Predicate<T> isUp) {
    List<T> up = new ArrayList<>();
    List<T> down = new ArrayList<>();
    servers.forEach(server -> (isUp.test(server) ? up : down).add(server));
    Collections.rotate(up, turn);
    Collections.rotate(down, turn);
    up.addAll(down);
    return up;
  }

  private Request signOwn(Request request, ClientInfo client) {
    settings.headers().forEach(request.head().headers()::set);
    return sign(request, client);
  }

  private Request sign(Request request, ClientInfo client) {
    HttpHeaders headers =
        request
            .head()
            .headers()
            .set("Host", request.head().host())
            .set("X-Forwarded-For", client.address())
            .set("X-Forwarded-Proto", request.head().client().scheme())
            .set("Inlay-Reader", signer.sign(client))
            .set("Surrogate-Capability", "inlay=\"Surrogate/1.0 ESI/1.0\"");
    if (request.head().upgrade()) {
      headers.set("Connection", "Upgrade").set("Upgrade", "websocket");
    }
    return request;
  }

  private CompletableFuture<OriginResponse> attempt(Request request, List<Backend> candidates) {
    Backend backend = candidates.get(0);
    return backend
        .send(request)
        .whenComplete(
            (response, failure) -> {
              if (failure == null && !backend.health().isUp() && settings.healthPath().isEmpty()) {
                backend.health().passed();
              }
            })
        .exceptionallyCompose(
            thrown -> {
              OriginFailure failure = OriginFailure.of(thrown);
              if (failure.kind() == Kind.UNREACHABLE) {
                backend.health().down(String.valueOf(failure.getMessage()));
                if (candidates.size() > 1) {
                  return attempt(request, candidates.subList(1, candidates.size()));
                }
              }
              return failedFuture(failure);
            });
  }

  /** Counts a failure, and logs one every ten seconds at most. */
  public void report(OriginFailure failure) {
    if (failure.kind() == Kind.UPLOAD) {
      return;
    }
    events.failed(failure.kind());
    long quiet = quietUntil.get();
    long now = System.nanoTime();
    if (failure.kind() != Kind.UNREACHABLE
        && now - quiet >= 0
        && quietUntil.compareAndSet(quiet, now + SECONDS.toNanos(10))) {
      logger.warn("A request to the origin failed: {}", failure.getMessage());
    }
  }

  /**
   * Starts the health checks, if there are any, which ask for {@code host} or else the server's
   * own.
   */
  public void watch(EventLoop loop, Optional<String> host) {
    if (settings.healthPath().isPresent()) {
      for (Backend backend : backends) {
        URI server = backend.url();
        var url =
            new Url(
                server.getScheme(),
                host.orElse(server.getRawAuthority()),
                settings.healthPath().get());
        loop.execute(() -> probe(loop, backend, url));
      }
    }
  }

  private void probe(EventLoop loop, Backend backend, Url url) {
    if (closed) {
      return;
    }
    var headers = new DefaultHttpHeaders().set("User-Agent", "Inlay health check");
    Request request = Request.of(RequestHead.get(url, headers), loop);
    backend
        .sendOnNewConnection(signOwn(request, request.head().client()))
        .thenApply(
            response -> {
              response.body().cancel();
              return response.status();
            })
        // Times out a copy, so that the stage above still cancels the body of a late response.
        .copy()
        .orTimeout(PROBE_TIMEOUT_SECONDS, SECONDS)
        .whenComplete(
            (status, failure) -> {
              if (failure == null && status < 500) {
                backend.health().passed();
              } else {
                Object result = failure == null ? status : OriginFailure.of(failure).getMessage();
                backend.health().failedProbe(url.target() + " gave " + result);
              }
              loop.schedule(
                  () -> probe(loop, backend, url), settings.healthEvery().toMillis(), MILLISECONDS);
            });
  }

  /** Stops the health checks and closes idle connections. Requests under way still finish. */
  @Override
  public void close() {
    closed = true;
    backends.forEach(Backend::retire);
  }
}
