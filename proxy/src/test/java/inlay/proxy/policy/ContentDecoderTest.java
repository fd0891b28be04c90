package inlay.proxy.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.encoder.BrotliOutputStream;
import com.aayushatharva.brotli4j.encoder.Encoder;
import com.github.luben.zstd.ZstdOutputStream;
import inlay.proxy.http.Headers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContentDecoderTest {
  private static final int LIMIT = 1 << 20;
  private static final int GZIP_HEADER = 10;
  private static final byte[] PAGE =
      new Random(1).ints(300, 0, 50).mapToObj(n -> "<p>" + n).toList().toString().getBytes(UTF_8);

  private static Headers in(String codings) {
    return Headers.of("Content-Encoding", codings);
  }

  private static byte[] coded(String codings, byte[] plain) throws IOException {
    Brotli4jLoader.ensureAvailability();
    byte[] body = plain;
    for (String coding : Headers.tokensOf(codings)) {
      var bytes = new ByteArrayOutputStream();
      try (OutputStream out =
          switch (coding) {
            case "gzip" -> new GZIPOutputStream(bytes);
            case "deflate" -> new DeflaterOutputStream(bytes);
            case "zstd" -> new ZstdOutputStream(bytes);
            default -> new BrotliOutputStream(bytes, new Encoder.Parameters().setQuality(2));
          }) {
        out.write(body);
      }
      body = bytes.toByteArray();
    }
    return body;
  }

  private static byte[] streamed(String codings, byte[] body, int step) {
    var plain = new ByteArrayOutputStream();
    try (var decoder = new ContentDecoder(in(codings))) {
      for (int at = 0; at < body.length; at += step) {
        byte[] chunk = Arrays.copyOfRange(body, at, Math.min(body.length, at + step));
        plain.writeBytes(decoder.next(chunk, false, LIMIT).orElseThrow());
      }
      plain.writeBytes(decoder.next(new byte[0], true, LIMIT).orElseThrow());
    }
    return plain.toByteArray();
  }

  private static byte[] joined(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "deflate", "br", "zstd", "gzip, br"})
  void aBodyIsDecodedInAnyChunksAndIsRefusedWhereverItIsCut(String codings) throws IOException {
    byte[] body = coded(codings, PAGE);
    assertThat(ContentDecoder.decode(in(codings), body, PAGE.length)).contains(PAGE);
    for (int length = 1; length < body.length; length++) {
      assertThat(streamed(codings, body, length)).isEqualTo(PAGE);
      byte[] cut = Arrays.copyOf(body, length);
      assertThatThrownBy(() -> ContentDecoder.decode(in(codings), cut, LIMIT))
          .isInstanceOf(UncheckedIOException.class);
      assertThatThrownBy(() -> streamed(codings, cut, 100))
          .isInstanceOf(UncheckedIOException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "gzip", "deflate", "br", "zstd", "gzip, gzip"})
  void aBodyOverTheLimitGivesNothing(String codings) throws IOException {
    byte[] body = coded(codings, new byte[LIMIT + 1]);
    assertThat(ContentDecoder.decode(in(codings), body, LIMIT)).isEmpty();
    assertThat(ContentDecoder.decode(in(codings), body, LIMIT + 1)).isPresent();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\n", "<b>Notice</b>: ob_end_flush() failed"})
  void textAfterGzipIsIgnoredAndNoMemberIsLost(String text) throws IOException {
    byte[] member = coded("gzip", PAGE);
    byte[] body = joined(member, text.getBytes(UTF_8));
    assertThat(ContentDecoder.decode(in("gzip"), body, LIMIT)).contains(PAGE);
    assertThat(streamed("gzip", body, 7)).isEqualTo(PAGE);
    assertThat(ContentDecoder.decode(in("gzip"), joined(member, body), LIMIT))
        .contains(joined(PAGE, PAGE));
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "zstd"})
  void aBodyIsRefusedIfItsSecondMemberOrFrameIsCut(String coding) throws IOException {
    byte[] one = coded(coding, PAGE);
    byte[] body = joined(one, one);
    assertThat(ContentDecoder.decode(in(coding), body, LIMIT)).contains(joined(PAGE, PAGE));
    for (int length = one.length + GZIP_HEADER; length < body.length; length++) {
      byte[] cut = Arrays.copyOf(body, length);
      assertThatThrownBy(() -> ContentDecoder.decode(in(coding), cut, LIMIT))
          .isInstanceOf(UncheckedIOException.class);
    }
  }

  @Test
  void zstdMayArriveAFrameAtATime() throws IOException {
    byte[] frame = coded("zstd", PAGE);
    assertThat(streamed("zstd", joined(frame, frame), frame.length)).isEqualTo(joined(PAGE, PAGE));
  }

  @Test
  void aGzipHeaderMayHaveAnExtraFieldAndAName() throws IOException {
    byte[] usual = coded("gzip", PAGE);
    byte[] header = joined(Arrays.copyOf(usual, GZIP_HEADER), "\4\0AB\0\0a.html\0".getBytes(UTF_8));
    header[3] = 4 | 8;
    byte[] body = joined(header, Arrays.copyOfRange(usual, GZIP_HEADER, usual.length));
    assertThat(ContentDecoder.decode(in("gzip"), body, LIMIT)).contains(PAGE);
    assertThat(streamed("gzip", body, 3)).isEqualTo(PAGE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "deflate", "br", "zstd"})
  void aLargeBodyLosesNoByteAtABuffersEnd(String coding) throws IOException {
    for (int size = 1 << 12; size <= LIMIT; size *= 4) {
      byte[] plain = new byte[size];
      for (int i = 0; i < size; i++) {
        plain[i] = PAGE[i % PAGE.length];
      }
      byte[] body = coded(coding, plain);
      assertThat(ContentDecoder.decode(in(coding), body, LIMIT).orElseThrow()).isEqualTo(plain);
      assertThat(streamed(coding, body, 100)).isEqualTo(plain);
    }
  }
}
