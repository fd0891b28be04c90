package inlay.proxy.scenario;

import static inlay.proxy.scenario.Http2Wire.DATA;
import static inlay.proxy.scenario.Http2Wire.GOAWAY;
import static inlay.proxy.scenario.Http2Wire.HEADERS;
import static inlay.proxy.scenario.Http2Wire.RST_STREAM;
import static inlay.proxy.testing.RawOrigin.response;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.scenario.Http2Wire.Frame;
import inlay.proxy.testing.Scenario;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** HTTP/2 streams that are cancelled, left unread, or under way when the node stops. */
class Http2StreamsTest extends Scenario {
  /** More than a stream's first window, and by little enough to fit in the kernel's buffer. */
  private static final int LARGE = 90_000;

  private void serveALargeImage() {
    origin.on("/large.png", response(200, new byte[LARGE], "Content-Type: image/png"));
  }

  @ParameterizedTest
  @CsvSource({"127.0.0.1,true", "192.0.2.1,false"})
  void onlyATrustedProxyMayCancelStreamsByTheHundred(String trusted, boolean served)
      throws IOException {
    origin.hold("/slow");
    Http2Wire wire = closing(new Http2Wire(start("trusted-proxies: [" + trusted + "]").port()));
    for (int i = 0; i < 201; i++) {
      wire.cancel(wire.request("GET", "/slow"));
    }
    if (served) {
      assertThat(wire.await(DATA, wire.request("GET", "/_inlay/")).last()).isTrue();
    } else {
      assertThat(wire.await(GOAWAY, 0).length()).isPositive();
    }
  }

  @Test
  @Timeout(value = 30, unit = SECONDS, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aStreamThatIsNotReadIsResetThoughOthersMove() throws IOException {
    serveALargeImage();
    Http2Wire wire = closing(new Http2Wire(start("limits: { stall-timeout: 2s }").port()));
    inlay.get("/_inlay/");
    int unread = wire.request("GET", "/large.png");
    int other = wire.request("GET", "/_inlay/");
    Frame frame = wire.read();
    while (frame.type() != RST_STREAM) {
      if (frame.last() && frame.stream() == other) {
        other = wire.request("GET", "/_inlay/");
      }
      frame = wire.read();
    }
    assertThat(frame.stream()).isEqualTo(unread);
    assertThat(wire.await(DATA, wire.request("GET", "/_inlay/")).last()).isTrue();
  }

  @Test
  @Timeout(value = 30, unit = SECONDS, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void streamsBeyondAConnectionsFirstShareALimit() throws IOException {
    serveALargeImage();
    Http2Wire greedy = closing(new Http2Wire(startAlone("limits: { connections: 2 }").port()));
    int last = 0;
    for (int i = 0; i < 3; i++) {
      last = greedy.await(HEADERS, greedy.request("GET", "/large.png")).stream();
    }
    assertThat(answerTo(greedy)).isEqualTo(RST_STREAM);

    Http2Wire other = closing(new Http2Wire(inlay.port()));
    assertThat(answerTo(other)).isEqualTo(HEADERS);
    assertThat(answerTo(other)).isEqualTo(RST_STREAM);

    greedy.cancel(last);
    assertThat(answerTo(greedy)).isEqualTo(HEADERS);
  }

  /** Asks for the image and leaves it unread. Gives the type of the first frame on its stream. */
  private static int answerTo(Http2Wire wire) {
    int stream = wire.request("GET", "/large.png");
    Frame frame = wire.read();
    while (frame.stream() != stream) {
      frame = wire.read();
    }
    return frame.type();
  }

  @Test
  void aDownloadEndsWholeWhileTheNodeStops() throws IOException {
    serveALargeImage();
    CompletableFuture<Void> stopped;
    try (var wire = new Http2Wire(start("limits: { drain-timeout: 30s }").port())) {
      int stream = wire.request("GET", "/large.png");
      wire.await(HEADERS, stream);
      stopped = CompletableFuture.runAsync(inlay::stop);
      int received = 0;
      for (boolean last = false; !last; ) {
        Frame frame = wire.read();
        if (frame.type() == GOAWAY) {
          wire.grant(stream, LARGE);
          // Connections take the event loops in turn, so after these each loop has written it all.
          for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors(); i++) {
            inlay.admin("GET", "/", "");
          }
        } else if (frame.type() == DATA && frame.length() > 0) {
          received += frame.length();
          wire.grant(0, frame.length());
        }
        last = frame.last();
      }
      assertThat(received).isEqualTo(LARGE);
    }
    stopped.join();
  }
}
