package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.THEN_CLOSE;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.encoder.Encoder;
import com.github.luben.zstd.Zstd;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A page that is not whole is never stored, and never looks whole. */
class BrokenPageTest extends Scenario {
  private static final String STORY = "a long story ".repeat(400);

  @Test
  void aColdHeadStoresTheWholePage() {
    origin.on("/", page(STORY));
    start();
    Answer head = inlay.send("HEAD", "/", null);
    Answer get = inlay.get("/");
    assertThat(get.text()).isEqualTo(html(STORY));
    assertThat(get.isHit()).isTrue();
    assertThat(head.header("Content-Length")).isEqualTo(get.header("Content-Length"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"<html><body>Fatal error", ""})
  void theOlderCopyCoversAPageThatDiedHalfWay(String broken) {
    origin.on("/", page("good"));
    start().get("/");
    clock.advance(ofHours(1));
    origin.on("/", response(200, broken));
    Answer answer = inlay.get("/");
    assertThat(answer.text()).isEqualTo(html("good"));
    assertThat(answer.cacheStatus()).contains("fwd=stale; detail=origin-error");

    clock.advance(ofMinutes(1));
    origin.on("/", response(500, "down"));
    assertThat(inlay.get("/").text()).isEqualTo(html("good"));
  }

  static Stream<String> cutResponses() throws IOException {
    String css = "HTTP/1.1 200 OK\r\nContent-Type: text/css\r\n";
    byte[] gzip = code("gzip", STORY.getBytes(UTF_8));
    return Stream.of(
        css + "Content-Length: 100\r\n\r\nshort" + THEN_CLOSE,
        css + "Transfer-Encoding: chunked\r\n\r\n5\r\nshort\r\n" + THEN_CLOSE,
        css + "Transfer-Encoding: chunked\r\n\r\n5\r\nshort\r\nzz\r\n",
        css + THEN_CLOSE,
        css + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "nonsense\r\n\r\n",
        response(200, Arrays.copyOf(gzip, gzip.length - 6), "Content-Encoding: gzip"));
  }

  @ParameterizedTest
  @MethodSource("cutResponses")
  void aCutResponseGivesAnErrorOrTheStalePage(String cut) {
    origin.on("/", cut);
    start();
    assertThat(inlay.get("/").status()).isEqualTo(502);
    origin.on("/", page("good"));
    assertThat(inlay.get("/").cacheStatus()).endsWith("stored");
    clock.advance(ofHours(1));
    origin.on("/", cut);
    assertThat(inlay.get("/").text()).isEqualTo(html("good"));
  }

  @Test
  void aCodedFileThatEndsBeforeItsFirstByteIsNotStored() {
    origin.on(
        "/a.css",
        "HTTP/1.1 200 OK\r\nContent-Type: text/css\r\nContent-Encoding: gzip\r\n\r\n"
            + RawOrigin.THEN_CLOSE);
    start().get("/a.css");
    origin.on("/a.css", response(200, "p{}", "Content-Type: text/css"));
    assertThat(inlay.get("/a.css").text()).isEqualTo("p{}");
  }

  @Test
  void aCutResponseThatWasAlreadyOnItsWayBreaksTheConnection() {
    var cut = new CountDownLatch(1);
    origin.on(
        "/",
        request -> {
          request
              .wire()
              .write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nshort\r\n");
          cut.await();
          return null;
        });
    try (Wire wire = start().connect().get("/?preview=1")) {
      assertThat(wire.readHead().header("Transfer-Encoding")).isEqualTo("chunked");
      cut.countDown();
      assertThat(new String(wire.rest(), UTF_8)).isEqualTo("5\r\nshort\r\n");
    }
  }

  @Test
  void aFetchFinishesAndIsStoredAfterItsReaderLeaves() {
    origin.on("/", page(STORY));
    start();
    var hold = origin.hold("/");
    Wire reader = inlay.connect().get("/");
    origin.awaitFetches("/", 1);
    reader.close();

    hold.countDown();
    assertThat(inlay.get("/").text()).isEqualTo(html(STORY));
    assertThat(origin.fetches("/")).isEqualTo(1);
  }

  @Test
  void aCronCallAndAPurgeGoThroughThoughTheirSenderHangsUp() {
    origin.on("/", page("x"));
    origin.on("/wp-cron.php", response(200, ""));
    start().get("/");
    inlay.connect().request("POST", "/wp-cron.php?doing_wp_cron=1", "a=b".getBytes(UTF_8)).close();
    inlay.connect().request("PURGE", "/", null, TestNode.BEARER).close();
    origin.awaitFetches("/wp-cron.php", 1);
    assertThat(origin.last("/wp-cron.php").body()).asString().isEqualTo("a=b");
    eventually().untilAsserted(() -> assertThat(inlay.get("/").isHit()).isFalse());
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "br", "zstd", "deflate", "gzip, br"})
  void aCodingThatNobodyAskedForIsUndone(String codings) throws IOException {
    byte[] body = html(STORY).getBytes(UTF_8);
    for (String coding : codings.split(", ")) {
      body = code(coding, body);
    }
    origin.on("/", response(200, body, "Content-Encoding: " + codings));
    start();
    for (String target : List.of("/", "/", "/?preview=1")) {
      assertThat(inlay.get(target).raw()).asString().isEqualTo(html(STORY));
      Answer gzip = inlay.get(target, "Accept-Encoding: gzip");
      assertThat(gzip.headers().text("Content-Encoding")).isIn("gzip", "");
      assertThat(gzip.text()).isEqualTo(html(STORY));
    }
  }

  private static byte[] code(String coding, byte[] plain) throws IOException {
    if (coding.equals("br")) {
      Brotli4jLoader.ensureAvailability();
      return Encoder.compress(plain);
    }
    if (coding.equals("zstd")) {
      return Zstd.compress(plain);
    }
    var out = new ByteArrayOutputStream();
    try (var coder =
        coding.equals("gzip") ? new GZIPOutputStream(out) : new DeflaterOutputStream(out)) {
      coder.write(plain);
    }
    return out.toByteArray();
  }
}
