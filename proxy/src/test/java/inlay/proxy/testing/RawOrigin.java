package inlay.proxy.testing;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.THEN_CLOSE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.http.Headers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An origin on a raw socket, for what a well-behaved server will not do: stall at a chosen moment,
 * cut a body, or send any bytes at all. It reads requests with a Content-Length or no body.
 */
public final class RawOrigin implements AutoCloseable {
  /** A request as the origin got it, and the connection to answer on. */
  public record Seen(String method, String target, Headers headers, byte[] body, Wire wire) {
    public String header(String name) {
      return headers.get(name);
    }
  }

  /** Gives the bytes to send, one for each character; null closes the connection instead. */
  public interface Script {
    String answer(Seen request) throws Exception;
  }

  /** Put at the end of an answer, closes the connection once the rest is sent. */
  public static final String THEN_CLOSE = "\u0100";

  private final ServerSocket server;
  private final CompletableFuture<Void> acceptor;
  private final Map<String, Script> scripts = new ConcurrentHashMap<>();
  private final Map<String, CountDownLatch> holds = new ConcurrentHashMap<>();
  private final Queue<CountDownLatch> allHolds = new ConcurrentLinkedQueue<>();
  private final Queue<Seen> seen = new ConcurrentLinkedQueue<>();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicInteger connections = new AtomicInteger();
  private volatile Script otherwise = request -> response(404, "not found");

  public RawOrigin() {
    this(listen());
  }

  public RawOrigin(ServerSocket server) {
    this.server = server;
    acceptor = CompletableFuture.runAsync(this::accept, RawOrigin::daemon);
  }

  private static ServerSocket listen() {
    try {
      return new ServerSocket(0, 1_000, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A whole response with a UTF-8 body, of type HTML unless a header line says otherwise. */
  public static String response(int status, String body, String... headers) {
    return response(status, body.getBytes(UTF_8), headers);
  }

  public static String response(int status, byte[] body, String... headers) {
    boolean typed = Stream.of(headers).anyMatch(line -> line.startsWith("Content-Type:"));
    return "HTTP/1.1 "
        + status
        + " X\r\n"
        + (typed ? "" : "Content-Type: text/html; charset=utf-8\r\n")
        + Stream.of(headers).map(line -> line + "\r\n").collect(Collectors.joining())
        + "Content-Length: "
        + body.length
        + "\r\n\r\n"
        + new String(body, ISO_8859_1);
  }

  /** A whole document around some content. */
  public static String html(String content) {
    return "<!doctype html><html><head><title>t</title></head><body>" + content + "</body></html>";
  }

  /** A 200 with a whole document. */
  public static String page(String content, String... headers) {
    return response(200, html(content), headers);
  }

  public int port() {
    return server.getLocalPort();
  }

  public String url() {
    return "http://127.0.0.1:" + port();
  }

  /** Answers a path, with any query. */
  public void on(String path, Script script) {
    scripts.put(path, script);
  }

  public void on(String path, String answer) {
    on(path, request -> answer);
  }

  public void otherwise(Script script) {
    otherwise = script;
  }

  /** Until the latch is counted down, answers for this path are rendered and then held back. */
  public CountDownLatch hold(String path) {
    var latch = new CountDownLatch(1);
    holds.put(path, latch);
    allHolds.add(latch);
    return latch;
  }

  /** Later requests are answered at once; those already held stay held. */
  public void stopHolding(String path) {
    holds.remove(path);
  }

  /** The requests for a path whose answers have been rendered. */
  public List<Seen> seen(String path) {
    return seen.stream().filter(request -> path(request).equals(path)).toList();
  }

  public Seen last(String path) {
    List<Seen> all = seen(path);
    return all.get(all.size() - 1);
  }

  public int fetches(String path) {
    return seen(path).size();
  }

  public void awaitFetches(String path, int count) {
    eventually()
        .untilAsserted(
            () -> assertThat(fetches(path)).as("fetches of " + path).isGreaterThanOrEqualTo(count));
  }

  public int connections() {
    return connections.get();
  }

  private static String path(Seen request) {
    return request.target().split("\\?", 2)[0];
  }

  private void accept() {
    while (!server.isClosed()) {
      try {
        Socket socket = server.accept();
        sockets.add(socket);
        connections.incrementAndGet();
        daemon(() -> serve(socket));
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void serve(Socket socket) {
    try (var wire = new Wire(socket)) {
      socket.setSoTimeout(0);
      boolean open = true;
      while (open) {
        open = answer(read(wire));
      }
    } catch (Exception closed) {
      sockets.remove(socket);
    }
  }

  private static Seen read(Wire wire) {
    String[] line = wire.line().split(" ", 3);
    Headers headers = wire.readHeaders();
    int length =
        headers.has("Content-Length") ? Integer.parseInt(headers.text("Content-Length")) : 0;
    return new Seen(line[0], line[1], headers, wire.exactly(length), wire);
  }

  private boolean answer(Seen request) throws Exception {
    CountDownLatch hold = holds.get(path(request));
    String answer = scripts.getOrDefault(path(request), otherwise).answer(request);
    seen.add(request);
    if (hold != null) {
      hold.await();
    }
    if (answer != null) {
      boolean headOnly = request.method().equals("HEAD");
      request
          .wire()
          .write(
              (headOnly ? answer.substring(0, answer.indexOf("\r\n\r\n") + 4) : answer)
                  .replace(THEN_CLOSE, ""));
    }
    return answer != null && !answer.endsWith(THEN_CLOSE);
  }

  private static void daemon(Runnable task) {
    var thread = new Thread(task, "raw-origin");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    try {
      server.close();
      // The port takes connections until the thread that waits on it has woken.
      acceptor.join();
      for (Socket socket : sockets) {
        socket.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    allHolds.forEach(CountDownLatch::countDown);
  }
}
