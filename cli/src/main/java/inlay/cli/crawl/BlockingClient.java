package inlay.cli.crawl;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.proxy.http.Request;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.ContentCodings;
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

/** Inlay's own HTTP client, for a command's threads: it keeps a pace, waits, and throws. */
public final class BlockingClient {
  /** How Netty's native transports introduce the system's own words. */
  private static final Pattern SYSTEM_CALL =
      Pattern.compile("\\w+\\(\\.\\.\\) failed(?: with error\\(-?\\d+\\))?: ");

  private static final int MOST_REFUSALS = 20;

  /** The server was never reached, or not for a while, so there is no point in going on. */
  public static final class Gone extends IOException {
    private static final long serialVersionUID = 1;

    Gone(String message) {
      super(message);
    }
  }

  private final String server;
  private final Function<Request, CompletableFuture<OriginResponse>> sender;
  private final RequestPacer pace;
  private final Duration timeout;
  private final AtomicLong answered = new AtomicLong();
  private final AtomicInteger refusals = new AtomicInteger();

  /**
   * @param server what to call it in a message
   * @param timeout for a whole body
   */
  BlockingClient(
      String server,
      Function<Request, CompletableFuture<OriginResponse>> sender,
      RequestPacer pace,
      Duration timeout) {
    this.server = server;
    this.sender = sender;
    this.pace = pace;
    this.timeout = timeout;
  }

  /** The response's body must be read or dropped. */
  OriginResponse send(Request request) throws IOException, InterruptedException {
    return await(() -> sender.apply(request));
  }

  /** Makes one call to the server when its turn comes, and waits for it. */
  <T> T await(Supplier<CompletableFuture<T>> call) throws IOException, InterruptedException {
    pace.await();
    try {
      T response = call.get().get();
      answered.incrementAndGet();
      refusals.set(0);
      return response;
    } catch (ExecutionException e) {
      OriginFailure failure = failure(e);
      String why =
          ReportText.quote(
              SYSTEM_CALL.matcher(String.valueOf(failure.getMessage())).replaceFirst(""), 200);
      if (failure.kind() == OriginFailure.Kind.UNREACHABLE
          && (answered.get() == 0 || refusals.incrementAndGet() >= MOST_REFUSALS)) {
        throw new Gone("cannot reach " + server + ": " + why);
      }
      throw new IOException(why, e);
    }
  }

  /** The body as it came; empty if it is over the limit. */
  Optional<byte[]> coded(OriginResponse response, int limit)
      throws IOException, InterruptedException {
    try {
      return response.body().collect(size -> size <= limit).get(timeout.toMillis(), MILLISECONDS);
    } catch (ExecutionException e) {
      throw new IOException(failure(e).getMessage(), e);
    } catch (TimeoutException e) {
      throw new IOException("the body did not end within upstream.timeout", e);
    } finally {
      response.body().cancel();
    }
  }

  /** The decoded body; empty if it is over the limit. */
  Optional<byte[]> plain(OriginResponse response, int limit)
      throws IOException, InterruptedException {
    try {
      return coded(response, limit)
          .flatMap(body -> ContentCodings.decode(response.headers(), body, limit));
    } catch (UncheckedIOException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  BufferedResponse whole(Request request, int limit) throws IOException, InterruptedException {
    OriginResponse response = send(request);
    return new BufferedResponse(
        response.status(),
        response.headers(),
        plain(response, limit).orElseThrow(() -> new IOException("over " + (limit >> 20) + " MB")));
  }

  long answered() {
    return answered.get();
  }

  private static OriginFailure failure(ExecutionException wrapped) {
    return OriginFailure.of(wrapped.getCause() == null ? wrapped : wrapped.getCause());
  }
}
