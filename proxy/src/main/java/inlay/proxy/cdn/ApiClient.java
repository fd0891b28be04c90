package inlay.proxy.cdn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.blocks.store.Failures;
import inlay.proxy.config.Units;
import inlay.proxy.http.HttpDates;
import java.io.ByteArrayOutputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/** Calls a CDN's API over HTTP. It follows no redirect, so the token goes nowhere else. */
final class ApiClient {
  private static final int MAX_BODY = 1 << 20;
  private static final int MAX_MESSAGE = 200;
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Set<Integer> REJECTIONS = Set.of(400, 413, 414, 431);

  /**
   * All sites share one client and its thread. It is made at the first call, and not on the worker
   * that calls, since loading the trusted certificates is slow.
   */
  private static final class Shared {
    static final CompletableFuture<HttpClient> CLIENT =
        CompletableFuture.supplyAsync(
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1)::build);
  }

  /** {@code status} is 0 for no answer, and {@code failure} then says why. */
  record Reply(int status, HttpHeaders headers, String body, String failure) {
    /** A missing node if the body is not JSON. */
    JsonNode json() {
      try {
        return JSON.readTree(body);
      } catch (JsonProcessingException notJson) {
        return JSON.missingNode();
      }
    }
  }

  private final URI base;
  private final String token;
  private final Duration timeout;

  /** {@code token} may be empty. */
  ApiClient(URI base, String token, Duration timeout) {
    this.base = base;
    this.token = token;
    this.timeout = timeout;
  }

  String token() {
    return token;
  }

  String server() {
    return base.getRawAuthority();
  }

  HttpRequest.Builder request(String path) {
    String stem = base.getScheme() + "://" + server() + base.getRawPath().replaceFirst("/+$", "");
    return HttpRequest.newBuilder(URI.create(stem + path))
        .header("User-Agent", "Inlay")
        .header("Accept", "application/json");
  }

  HttpRequest.Builder post(String path, Map<String, Object> body) {
    return request(path)
        .header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString(JSON.valueToTree(body).toString()));
  }

  CompletableFuture<Reply> send(HttpRequest.Builder request) {
    return Shared.CLIENT.thenCompose(client -> send(client, request));
  }

  private CompletableFuture<Reply> send(HttpClient client, HttpRequest.Builder request) {
    var body = new ByteArrayOutputStream();
    CompletableFuture<HttpResponse<Void>> call =
        client.sendAsync(
            request.timeout(timeout).build(),
            HttpResponse.BodyHandlers.ofByteArrayConsumer(
                part -> part.filter(any -> body.size() < MAX_BODY).ifPresent(body::writeBytes)));
    // The request's own timeout ends with the response's header.
    return call.copy()
        .orTimeout(timeout.toMillis(), MILLISECONDS)
        .handle(
            (response, failure) -> {
              if (failure == null) {
                return new Reply(
                    response.statusCode(), response.headers(), body.toString(UTF_8), "");
              }
              call.cancel(true);
              var none = HttpHeaders.of(Map.of(), (name, value) -> true);
              return new Reply(0, none, "", describe(failure));
            });
  }

  /** The result for a reply that is no success. {@code message} is the CDN's own, or empty. */
  CallResult refusal(Reply reply, String message) {
    if (reply.status() == 0) {
      return CallResult.failed(printable(reply.failure()));
    }
    CallResult.Kind kind =
        reply.status() == 429
            ? CallResult.Kind.LIMITED
            : REJECTIONS.contains(reply.status())
                ? CallResult.Kind.REJECTED
                : CallResult.Kind.FAILED;
    String error =
        "status " + reply.status() + (message.isBlank() ? "" : ": " + printable(message));
    return new CallResult(kind, error, retryAfterMillis(reply));
  }

  private static long retryAfterMillis(Reply reply) {
    String after = reply.headers().firstValue("Retry-After").orElse("").strip();
    if (after.matches("\\d{1,9}")) {
      return 1_000 * Long.parseLong(after);
    }
    return HttpDates.parse(after).stream().map(at -> millisUntil(at, reply)).findAny().orElse(0);
  }

  /** By the CDN's own clock, if it gives that. */
  static long millisUntil(long time, Reply reply) {
    long now =
        HttpDates.parse(reply.headers().firstValue("Date").orElse(null))
            .orElseGet(System::currentTimeMillis);
    return Math.max(0, time - now);
  }

  /** An API may quote the credentials that it refuses. */
  private String printable(String text) {
    String safe = (token.isEmpty() ? text : text.replace(token, "***")).replaceAll("[^ -~]+", " ");
    return safe.substring(0, Math.min(safe.length(), MAX_MESSAGE)).strip();
  }

  private String describe(Throwable failure) {
    Throwable cause = requireNonNullElse(failure.getCause(), failure);
    if (cause instanceof TimeoutException || cause instanceof HttpTimeoutException) {
      return "no answer within " + Units.show(timeout);
    }
    return cause instanceof ConnectException
        ? "cannot connect to " + server()
        : Failures.reason(failure);
  }
}
