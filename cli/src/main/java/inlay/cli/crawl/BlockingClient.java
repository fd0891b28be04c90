package inlay.cli.crawl;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.proxy.http.Request;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.ContentDecoder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** A blocking, rate-limited view of Inlay's asynchronous HTTP client, for the commands. */
public final class BlockingClient {
  /** The prefix that Netty's native transports put before the system's error message. */
  private static final Pattern SYSTEM_CALL =
      Pattern.compile("\\w+\\(\\.\\.\\) failed(?: with error\\(-?\\d+\\))?: ");

  private static final int MAX_REFUSALS = 20;

  /** The server was never reached, or not for a while. It is unchecked, to end the whole run. */
  public static final class Unreachable extends UncheckedIOException {
    private static final long serialVersionUID = 1;

    Unreachable(String server, IOException cause) {
      super("cannot reach " + server + ": " + cause.getMessage(), cause);
    }
  }

  private final String server;
  private final Function<Request, CompletableFuture<OriginResponse>> sender;
  private final RequestPacer pacer;
  private final Duration timeout;
  private final AtomicLong responses = new AtomicLong();
  private final AtomicInteger refusals = new AtomicInteger();

  /**
   * @param server what to call it in a message
   * @param timeout for a whole body
   */
  BlockingClient(
      String server,
      Function<Request, CompletableFuture<OriginResponse>> sender,
      RequestPacer pacer,
      Duration timeout) {
    this.server = server;
    this.sender = sender;
    this.pacer = pacer;
    this.timeout = timeout;
  }

  /** The response's body must be read or dropped. */
  OriginResponse send(Request request) throws IOException, InterruptedException {
    return await(() -> sender.apply(request));
  }

  /** Makes one call to the server when its turn comes, and waits for it. */
  <T> T await(Supplier<CompletableFuture<T>> call) throws IOException, InterruptedException {
    pacer.await();
    try {
      T response = call.get().get();
      responses.incrementAndGet();
      refusals.set(0);
      return response;
    } catch (ExecutionException e) {
      OriginFailure failure = OriginFailure.of(e);
      String why =
          ReportText.quote(
              SYSTEM_CALL.matcher(String.valueOf(failure.getMessage())).replaceFirst(""), 200);
      if (failure.kind() == OriginFailure.Kind.UNREACHABLE
          && (responses.get() == 0 || refusals.incrementAndGet() >= MAX_REFUSALS)) {
        throw new Unreachable(server, new IOException(why, e));
      }
      throw new IOException(why, e);
    }
  }

  /** The body in its content coding; empty if it is over the limit. */
  Optional<byte[]> encodedBody(OriginResponse response, int limit)
      throws IOException, InterruptedException {
    try {
      return response.body().collect(size -> size <= limit).get(timeout.toMillis(), MILLISECONDS);
    } catch (ExecutionException e) {
      throw new IOException(OriginFailure.of(e).getMessage(), e);
    } catch (TimeoutException e) {
      throw new IOException("the body did not end within upstream.timeout", e);
    } finally {
      response.body().cancel();
    }
  }

  /** The decoded body; empty if it is over the limit. */
  Optional<byte[]> decodedBody(OriginResponse response, int limit)
      throws IOException, InterruptedException {
    try {
      return encodedBody(response, limit)
          .flatMap(body -> ContentDecoder.decode(response.headers(), body, limit));
    } catch (UncheckedIOException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  BufferedResponse fetch(Request request, int limit) throws IOException, InterruptedException {
    OriginResponse response = send(request);
    return new BufferedResponse(
        response.status(),
        response.headers(),
        decodedBody(response, limit)
            .orElseThrow(() -> new IOException("over " + (limit >> 20) + " MB")));
  }

  long responses() {
    return responses.get();
  }
}
