package inlay.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PipeTest implements Pipe.Source, Pipe.Sink {
  private final Pipe pipe = new Pipe(new EmbeddedChannel().eventLoop(), this);
  private final List<ByteBuf> pushed = new ArrayList<>();
  private final List<String> events = new ArrayList<>();
  private boolean reading = true;

  @Override
  public void setReading(boolean on) {
    reading = on;
  }

  @Override
  public void cancelled() {
    events.add("cancelled");
  }

  @Override
  public void data(ByteBuf piece) {
    events.add(piece.toString(UTF_8));
    piece.release();
  }

  @Override
  public void end() {
    events.add("end");
  }

  @Override
  public void fail(Throwable cause) {
    events.add("fail");
  }

  private void push(String text) {
    ByteBuf piece = Unpooled.copiedBuffer(text, UTF_8);
    pushed.add(piece);
    pipe.push(piece);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      textBlock =
          """
          drain a b end => a b end
          a b end drain => a b end
          a fail drain => a fail
          a end fail drain => a end
          drain a pause b end => a
          drain a pause b end resume => a b end
          a cancel b => cancelled
          a end cancel drain => fail
          drain pause a fail cancel => fail
          """)
  void theSinkGetsThePiecesInOrderAndNoBufferLeaks(String steps, String expected) {
    for (String step : List.of(steps.split(" "))) {
      switch (step) {
        case "drain" -> pipe.drainTo(this);
        case "pause" -> pipe.pause();
        case "resume" -> pipe.resume();
        case "end" -> pipe.end();
        case "fail" -> pipe.fail(new IOException("cut"));
        case "cancel" -> pipe.cancel();
        default -> push(step);
      }
    }
    assertThat(String.join(" ", events)).isEqualTo(expected);
    pipe.cancel();
    assertThat(pushed).allMatch(piece -> piece.refCnt() == 0);
  }

  @Test
  void theSourceStopsWhileOver32KbAreQueued() {
    push("x".repeat(30_000));
    assertThat(reading).isTrue();
    push("x".repeat(3_000));
    assertThat(reading).isFalse();
    pipe.drainTo(this);
    assertThat(reading).isTrue();
  }

  @Test
  void aBodyThatIsTooLargeToCollectCanStillBeReadWhole() {
    var tooSmall = pipe.collect(size -> size <= 3);
    push("ab");
    push("cd");
    assertThat(tooSmall).isCompletedWithValue(Optional.empty());
    push("ef");
    pipe.end();
    assertThat(pipe.collect(size -> size <= 6).join().orElseThrow())
        .asString(UTF_8)
        .isEqualTo("abcdef");
  }
}
