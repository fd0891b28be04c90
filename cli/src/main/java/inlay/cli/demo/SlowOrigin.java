package inlay.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import inlay.cli.demo.Newspaper.Document;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the demo's newspaper on a free loopback port, and delays each page. */
public final class SlowOrigin implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SlowOrigin.class);

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("demo-origin", true));
  private final Newspaper newspaper;
  private final Duration delay;
  private final HttpServer server;

  public SlowOrigin(Clock clock, Duration delay) throws IOException {
    this.newspaper = new Newspaper(clock, delay);
    this.delay = delay;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::handle);
    server.start();
  }

  /** Host and port. */
  public String address() {
    return NetUtil.toSocketAddressString(server.getAddress());
  }

  private void handle(HttpExchange exchange) {
    Headers headers = exchange.getRequestHeaders();
    String site =
        requireNonNullElse(headers.getFirst("X-Forwarded-Proto"), "http")
            + "://"
            + headers.getFirst("Host");
    Document document = newspaper.at(site, exchange.getRequestURI().getRawPath());
    timer.schedule(
        () -> send(exchange, document), document.slow() ? delay.toMillis() : 0, MILLISECONDS);
  }

  private static void send(HttpExchange exchange, Document document) {
    try (exchange) {
      byte[] body = document.text().getBytes(UTF_8);
      boolean head = exchange.getRequestMethod().equals("HEAD");
      exchange.getResponseHeaders().set("Content-Type", document.type());
      exchange.sendResponseHeaders(document.status(), head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    } catch (IOException e) {
      LOG.debug("The node hung up on the demo's origin", e);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    timer.shutdownNow();
  }
}
