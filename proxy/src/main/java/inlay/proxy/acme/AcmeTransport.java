package inlay.proxy.acme;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.DateFormatter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodySubscribers;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.shredzone.acme4j.Session;
import org.shredzone.acme4j.connector.Connection;
import org.shredzone.acme4j.connector.DefaultConnection;
import org.shredzone.acme4j.connector.HttpConnector;
import org.shredzone.acme4j.connector.NetworkSettings;
import org.shredzone.acme4j.provider.GenericAcmeProvider;

/**
 * acme4j's HTTP, with what it lacks: trust in a private directory, a deadline that covers a
 * response's body, and Retry-After on every refusal, where it reads that only for rate limits. A
 * server error is thrown as a network failure, since both are worth another try.
 */
final class AcmeTransport extends GenericAcmeProvider {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final int MAX_QUOTED = 1_000;

  /** The authority refused a request, and said how long to stay away. */
  static final class RetryLater extends IOException {
    private static final long serialVersionUID = 1;

    final Duration delay;

    RetryLater(String message, Duration delay) {
      super(message);
      this.delay = delay;
    }
  }

  private final List<X509Certificate> trusted;

  AcmeTransport(List<X509Certificate> trusted) {
    this.trusted = trusted;
  }

  @Override
  public HttpClient createHttpClient(NetworkSettings settings) {
    HttpClient.Builder client =
        HttpClient.newBuilder().followRedirects(HttpClient.Redirect.NORMAL).connectTimeout(TIMEOUT);
    return (trusted.isEmpty() ? client : client.sslContext(trusting())).build();
  }

  private SSLContext trusting() {
    try {
      var anchors = KeyStore.getInstance(KeyStore.getDefaultType());
      anchors.load(null, null);
      for (X509Certificate certificate : trusted) {
        anchors.setCertificateEntry("ca" + anchors.size(), certificate);
      }
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(anchors);
      var context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("cannot trust tls.acme.ca", e);
    }
  }

  /** RFC 8555 leaves the choice open. acme4j goes by the key's length, which Google refuses. */
  @Override
  public Optional<String> getProposedEabMacAlgorithm() {
    return Optional.of("HS256");
  }

  @Override
  public Connection connect(URI directory, NetworkSettings settings, HttpClient client) {
    return new BufferedConnection(createHttpConnector(settings, client));
  }

  private static final class BufferedConnection extends DefaultConnection {
    BufferedConnection(HttpConnector connector) {
      super(connector);
    }

    @Override
    protected void sendRequest(Session session, URL url, Consumer<HttpRequest.Builder> fill)
        throws IOException {
      HttpRequest.Builder request = httpConnector.createRequestBuilder(url);
      fill.accept(request);
      HttpResponse<InputStream> response = send(request.build());
      lastResponse = response;
      // A stale nonce is a 400, which acme4j repeats by itself.
      Optional<Instant> until = response.statusCode() > 400 ? getRetryAfter() : Optional.empty();
      if (until.isPresent() || response.statusCode() >= 500) {
        String body = new String(response.body().readNBytes(MAX_QUOTED), UTF_8);
        String message = "HTTP " + response.statusCode() + " " + body;
        throw until.isPresent()
            ? new RetryLater(message, Duration.between(Instant.now(), until.get()))
            : new IOException(message);
      }
    }

    /** acme4j gives a time by the authority's clock, which may be far from this machine's. */
    @Override
    public Optional<Instant> getRetryAfter() {
      Instant now = Instant.now();
      Instant theirs =
          Optional.ofNullable(lastResponse)
              .flatMap(response -> response.headers().firstValue("Date"))
              .map(date -> DateFormatter.parseHttpDate(date))
              .map(Date::toInstant)
              .orElse(now);
      return super.getRetryAfter().map(until -> now.plus(Duration.between(theirs, until)));
    }

    private HttpResponse<InputStream> send(HttpRequest request) throws IOException {
      CompletableFuture<HttpResponse<InputStream>> response =
          httpClient.sendAsync(
              request,
              head ->
                  BodySubscribers.mapping(
                      BodySubscribers.ofByteArray(), ByteArrayInputStream::new));
      String failed = "no answer from " + request.uri().getAuthority() + ": ";
      try {
        return response.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      } catch (ExecutionException e) {
        Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
        throw new IOException(
            failed + Objects.requireNonNullElse(cause.getMessage(), "cannot connect"), e);
      } catch (TimeoutException e) {
        throw new IOException(failed + "timed out", e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new IOException(failed + "Inlay is stopping", e);
      } finally {
        response.cancel(true);
      }
    }
  }
}
