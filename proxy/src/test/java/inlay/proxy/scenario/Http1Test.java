package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.THEN_CLOSE;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.testing.Answer;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** HTTP/1.1 as readers really speak it, and as they should not. */
class Http1Test extends Scenario {
  private static final String HOST = "Host: news.example\r\n";

  @Test
  void pipelinedRequestsAreAnsweredInOrderEvenAfterAHalfClose() throws IOException {
    origin.otherwise(request -> page(request.target() + new String(request.body(), UTF_8)));
    start().get("/hit");
    var hold = origin.hold("/slow");
    try (Wire wire = inlay.connect()) {
      wire.write(
          "GET /slow HTTP/1.1\r\n"
              + HOST
              + "\r\nPOST /post HTTP/1.1\r\n"
              + HOST
              + "Content-Length: 2\r\n\r\nab"
              + ("GET /hit HTTP/1.1\r\n" + HOST + "\r\n").repeat(500));
      wire.socket().shutdownOutput();
      origin.awaitFetches("/slow", 1);
      hold.countDown();
      assertThat(wire.read().text()).isEqualTo(html("/slow"));
      assertThat(wire.read().text()).isEqualTo(html("/postab"));
      for (int i = 0; i < 500; i++) {
        assertThat(wire.read().text()).isEqualTo(html("/hit"));
      }
      assertThat(wire.rest()).isEmpty();
    }
  }

  static Stream<Arguments> refusals() {
    String post = "POST / HTTP/1.1\r\n" + HOST;
    return Stream.of(
        Arguments.of(400, "GET / HTTP/1.1\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + HOST + "\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\nHost: news.example/x\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\nHost: news.example:x\r\n\r\n"),
        Arguments.of(400, "GET /#x HTTP/1.1\r\n" + HOST + "\r\n"),
        Arguments.of(400, "GET x HTTP/1.1\r\n" + HOST + "\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + "Bad Name: x\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + ": x\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + "Cook\0e: x\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + "Cookée: x\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + "Co(kie: x\r\n\r\n"),
        Arguments.of(400, "\u0016\u0003\u0001 junk\r\n\r\n"),
        Arguments.of(
            400, post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
        Arguments.of(400, post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"),
        Arguments.of(400, post + "Content-Length: +1\r\n\r\na"),
        Arguments.of(400, post + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n"),
        Arguments.of(400, post + "Transfer-Encoding: identity\r\n\r\n"),
        Arguments.of(
            400, "POST / HTTP/1.0\r\n" + HOST + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
        Arguments.of(
            400, "POST / HTTP/1.0\r\n" + HOST + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + "A: b\0c\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + "A: b\rCookie: c\r\n\r\n"),
        Arguments.of(400, "GET / HTTP/1.1\r\n" + HOST + "A: b\177c\r\n\r\n"),
        Arguments.of(405, "CONNECT news.example:443 HTTP/1.1\r\n" + HOST + "\r\n"),
        Arguments.of(413, post + "Content-Length: 99999999999\r\n\r\n"),
        Arguments.of(414, "GET /" + "a".repeat(17_000) + " HTTP/1.1\r\n" + HOST + "\r\n"),
        Arguments.of(
            431,
            "GET / HTTP/1.1\r\n"
                + HOST
                + "Cookie: wordpress_logged_in="
                + "a".repeat(70_000)
                + "\r\n\r\n"),
        Arguments.of(505, "GET / HTTP/3.0\r\n" + HOST + "\r\n"));
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("refusals")
  void aDoubtfulRequestIsRefusedAndNothingAfterItIsRead(int status, String request) {
    origin.on("/", page("x"));
    start().get("/");
    try (Wire wire = inlay.connect().write(request + "GET / HTTP/1.1\r\n" + HOST + "\r\n")) {
      Answer answer = wire.read();
      assertThat(answer.status()).isEqualTo(status);
      assertThat(answer.cacheStatus()).startsWith("inlay; detail=");
      assertThat(wire.rest()).isEmpty();
    }
    assertThat(origin.fetches("/")).isEqualTo(1);
  }

  @Test
  void longUrlsAndLargeHeadersWithinTheLimitsAreServed() {
    origin.on("/", page("x", "Link: " + "l".repeat(60_000)));
    Answer answer =
        start().get("/?" + "q".repeat(15_000), "Cookie: _ga=\t\351" + "c".repeat(50_000));
    assertThat(answer.cacheStatus()).endsWith("stored");
    assertThat(answer.header("Link")).hasSize(60_000);
  }

  @Test
  void oldAndOddFormsAreUnderstood() {
    origin.on(
        "/",
        request ->
            "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n"
                + request.header("Host")
                + THEN_CLOSE);
    start();
    assertThat(inlay.get("http://other.example").text()).isEqualTo("other.example");
    try (Wire wire =
        inlay.connect().write("\r\nGET / HTTP/1.0\r\n" + HOST + "Connection: keep-alive\r\n\r\n")) {
      Answer answer = wire.read();
      assertThat(answer.header("Connection")).isEqualTo("close");
      assertThat(answer.text()).isEqualTo("news.example");
    }
  }

  @Test
  void anUploadWaitsFor100ContinueAndAnUnwantedOneIsNotAskedFor() {
    origin.on(
        "/", request -> response(200, request.body().length + " " + request.header("Expect")));
    try (Wire wire = start().connect()) {
      wire.write(
          "PUT / HTTP/1.1\r\n" + HOST + "Expect: 100-continue\r\nContent-Length: 3000000\r\n\r\n");
      assertThat(wire.read().status()).isEqualTo(100);
      assertThat(wire.write(new byte[3_000_000]).read().text()).isEqualTo("3000000 null");
      wire.write(
          "PUT /_inlay/x HTTP/1.1\r\n"
              + HOST
              + "Expect: 100-continue\r\nContent-Length: 5\r\n\r\n");
      assertThat(wire.read().status()).isEqualTo(404);
      assertThat(wire.rest()).isEmpty();
    }
  }

  @Test
  void aChunkedUploadIsPassedOnChunkedAndABrokenOneNeverEndsTidily() {
    Queue<String> lines = new ConcurrentLinkedQueue<>();
    origin.on(
        "/",
        request -> {
          while (!lines.contains("0")) {
            lines.add(request.wire().line());
          }
          return response(200, "done") + THEN_CLOSE;
        });
    String head = "POST / HTTP/1.1\r\n" + HOST + "Transfer-Encoding: chunked\r\n\r\n";
    try (Wire wire =
        start("limits: { body: 1KB }")
            .connect()
            .write(head + "800\r\n" + "x".repeat(2048) + "\r\n0\r\n\r\n")) {
      assertThat(wire.read().status()).isEqualTo(413);
    }
    try (Wire wire = inlay.connect().write(head + "2\r\nab\r\nzz\r\n")) {
      assertThat(wire.read().status()).isEqualTo(400);
    }
    assertThat(lines).doesNotContain("0");
    try (Wire wire = inlay.connect().write(head + "2\r\ncd\r\n0\r\n\r\n")) {
      assertThat(wire.read().text()).isEqualTo("done");
    }
    assertThat(lines).contains("cd");
  }

  @Test
  void earlyHintsArePassedOn() {
    origin.on(
        "/",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
            + page("x"));
    try (Wire wire = start().connect().get("/")) {
      assertThat(wire.read().header("Link")).isEqualTo("</a.css>");
      assertThat(wire.read().text()).isEqualTo(html("x"));
      assertThat(wire.get("/").read().isHit()).isTrue();
    }
  }

  @Test
  void bytesAfterAReplyNeverAnswerTheNextRequest() {
    origin.on("/a", page("a") + page("smuggled"));
    origin.on("/b", page("b"));
    try (Wire wire = start().connect()) {
      assertThat(wire.get("/a").read().text()).isEqualTo(html("a"));
      assertThat(wire.get("/b").read().text()).isEqualTo(html("b"));
    }
  }

  @Test
  void aWebSocketIsTunnelledBothWays() {
    origin.on(
        "/ws",
        request -> {
          request
              .wire()
              .write(
                  "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: k\r\n\r\nhello "
                      + request.header("Upgrade")
                      + "\n");
          request.wire().write(request.wire().exactly(200_000));
          return null;
        });
    byte[] message = new byte[200_000];
    new Random(1).nextBytes(message);
    try (Wire wire =
        start().connect().get("/ws", "Connection: keep-alive, Upgrade", "Upgrade: WebSocket")) {
      Answer answer = wire.read();
      assertThat(answer.status()).isEqualTo(101);
      assertThat(answer.header("Sec-WebSocket-Accept")).isEqualTo("k");
      assertThat(wire.line()).isEqualTo("hello websocket");
      assertThat(wire.write(message).rest()).isEqualTo(message);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "Accept: text/event-stream,text/event-stream",
    "Accept: */*,text/event-stream",
    "Accept: */*,Text/Event-Stream; charset=utf-8"
  })
  void eventsReachTheReaderAsTheyHappenAndStopWhenTheyLeave(String accept, String type) {
    var left = new CompletableFuture<byte[]>();
    origin.on(
        "/events",
        request -> {
          request
              .wire()
              .write(
                  "HTTP/1.1 200 OK\r\nContent-Type: "
                      + type
                      + "\r\nCache-Control: max-age=60\r\n\r\ndata: 1\n\n");
          left.complete(request.wire().rest());
          return null;
        });
    try (Wire wire = start().connect().get("/events", accept)) {
      wire.readHead();
      wire.line();
      assertThat(wire.line()).isEqualTo("data: 1");
    }
    assertThat(left.join()).isEmpty();
  }

  @Test
  void aLargeBodyStreamsThroughNoFasterThanItIsRead() throws IOException {
    int megabytes = 96;
    var written = new AtomicInteger();
    origin.on(
        "/big",
        request -> {
          request.wire().write("HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n");
          for (byte[] megabyte = new byte[1 << 20];
              written.get() < megabytes;
              written.incrementAndGet()) {
            request.wire().write(megabyte);
          }
          return null;
        });
    try (Wire wire =
        start("pages: { max-size: 1MB }")
            .connect()
            .write("GET /big HTTP/1.0\r\n" + HOST + "\r\n")) {
      assertThat(wire.readHead().cacheStatus()).endsWith("detail=too-large");
      long furthestAhead = 0;
      for (int read = 0; read < megabytes; read++) {
        // Another request gives the origin time to run ahead, if Inlay lets it.
        inlay.get("/_inlay/");
        furthestAhead = Math.max(furthestAhead, written.get() - read);
        wire.exactly(1 << 20);
      }
      assertThat(wire.in().read()).isEqualTo(-1);
      assertThat(furthestAhead).as("megabytes in sockets and in Inlay").isLessThan(megabytes - 16);
    }
  }

  @Test
  void rangesComeFromStoredBodiesAndPassThroughForOthers() {
    String text =
        IntStream.range(0, 40_000).mapToObj(Integer::toString).collect(Collectors.joining());
    origin.on(
        "/a.css",
        response(
            200, text, "Content-Type: text/css", "Last-Modified: Mon, 01 Jan 2024 00:00:00 GMT"));
    origin.on(
        "/film",
        request ->
            request.header("Range") == null
                ? response(200, "whole", "Content-Type: video/mp4")
                : response(206, "ho", "Content-Type: video/mp4", "Content-Range: bytes 1-2/5"));
    start();
    Answer part = inlay.get("/a.css", "Range: bytes=70000-140000", "Accept-Encoding: gzip");
    assertThat(part.header("Content-Range")).isEqualTo("bytes 70000-140000/" + text.length());
    assertThat(part.raw()).asString().isEqualTo(text.substring(70_000, 140_001));
    assertThat(
            inlay
                .get("/a.css", "Range: bytes=-5", "If-Range: Mon, 01 Jan 2024 00:00:00 GMT")
                .text())
        .isEqualTo("39999");
    assertThat(inlay.get("/a.css", "Range: bytes=0-1", "If-Range: \"other\"").text())
        .isEqualTo(text);
    assertThat(inlay.get("/a.css", "Range: bytes=0-1,5-6").status()).isEqualTo(200);
    assertThat(inlay.get("/a.css", "Range: bytes=999999-").status()).isEqualTo(416);
    assertThat(origin.fetches("/a.css")).isEqualTo(1);
    for (int i = 0; i < 2; i++) {
      assertThat(inlay.get("/film", "Range: bytes=1-2").text()).isEqualTo("ho");
    }
    assertThat(origin.fetches("/film")).isEqualTo(3);
  }

  @Test
  void idleAndSlowSendersAreLetGo() {
    start("limits: { idle-timeout: 2s, header-timeout: 200ms, stall-timeout: 200ms }");
    try (Wire idle = inlay.connect();
        Wire header = inlay.connect().write("GET / HTTP/1.1\r\nHost: a\r\n");
        Wire body =
            inlay.connect().write("POST / HTTP/1.1\r\n" + HOST + "Content-Length: 5\r\n\r\nab")) {
      assertThat(header.read().status()).isEqualTo(408);
      assertThat(body.read().status()).isEqualTo(408);
      assertThat(idle.rest()).isEmpty();
    }
  }

  @Test
  void aReaderWhoTakesNothingIsCutOff() {
    var cutOff = new CountDownLatch(1);
    origin.on(
        "/endless",
        request -> {
          try {
            request.wire().write("HTTP/1.1 200 OK\r\n\r\n");
            while (true) {
              request.wire().write(new byte[1 << 16]);
            }
          } finally {
            cutOff.countDown();
          }
        });
    try (Wire wire = start("limits: { stall-timeout: 200ms }").connect().get("/endless")) {
      eventually().until(() -> cutOff.getCount() == 0);
      assertThatThrownBy(wire::read).isInstanceOf(UncheckedIOException.class);
    }
  }

  @Test
  void connectionsPastTheLimitAreClosedAtOnce() {
    origin.on("/", page("x"));
    try (Wire first = startAlone("limits: { connections: 1 }").connect()) {
      first.get("/").read();
      assertThat(closing(inlay.connect()).rest()).isEmpty();
      assertThat(first.get("/").read().isHit()).isTrue();
    }
  }

  @Test
  void theProxyProtocolGivesTheReadersAddressFromTrustedProxiesOnly() {
    origin.on(
        "/",
        request ->
            page(
                request.header("X-Forwarded-Proto") + " " + request.header("X-Forwarded-For"),
                "Cache-Control: no-store"));
    startAlone("proxy-protocol: true", "trusted-proxies: [127.0.0.1]");
    Wire text = closing(inlay.connect()).write("PROXY TCP4 203.0.113.5 192.0.2.1 5000 80\r\n");
    assertThat(text.get("/?preview=1", "X-Forwarded-For: 198.51.100.1").read().text())
        .contains("http 203.0.113.5");
    Wire binary =
        closing(inlay.connect())
            .write(
                HexFormat.of()
                    .parseHex("0d0a0d0a000d0a515549540a2111000ccb007106c0000201138801bb"));
    assertThat(binary.get("/?preview=1").read().text()).contains("https 203.0.113.6");
    assertThatThrownBy(() -> inlay.get("/")).isInstanceOf(UncheckedIOException.class);

    TestNode wary = startAlone("proxy-protocol: true", "trusted-proxies: [10.0.0.1]");
    assertThat(closing(wary.connect()).rest()).isEmpty();
  }
}
