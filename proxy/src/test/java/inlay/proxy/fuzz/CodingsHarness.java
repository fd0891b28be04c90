package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.encoder.Encoder;
import com.github.luben.zstd.Zstd;
import inlay.blocks.assemble.GzipSplicer;
import inlay.blocks.page.Piece;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.ContentDecoder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Bytes as a body for Inlay to deflate, as one that an origin has coded, and as the coded form. */
final class CodingsHarness implements Harness {
  private static final List<String> CODINGS = List.of("gzip", "deflate", "br", "zstd");
  private static final int LIMIT = 64 << 10;

  @Override
  public List<byte[]> seeds() {
    byte[] page = Harness.bytes("<li><a href=/a>Ferry returns</a></li>".repeat(9));
    List<byte[]> seeds = new ArrayList<>(List.of(page));
    CODINGS.forEach(coding -> seeds.add(coded(coding, page)));
    seeds.add(Harness.bytes(Harness.text(coded("gzip", page)).repeat(2)));
    return seeds;
  }

  @Override
  public void check(byte[] input) throws IOException {
    checkSplicing(List.of(input, stretched(input), input));
    for (String coding : CODINGS) {
      Headers headers = Headers.of("Content-Encoding", coding);
      Optional<String> whole = decoded(headers, List.of(input));
      // Brotli's decoder refuses text after its stream, but sees none that starts in a later chunk.
      require(
          whole.equals(decoded(headers, Harness.chunks(input, 8)))
              || (coding.equals("br") && whole.isEmpty()),
          "any chunks of " + coding + " give what the whole body gives");
      byte[] sound = coded(coding, input);
      require(
          decoded(headers, Harness.chunks(sound, 64)).equals(Optional.of(Harness.text(input))),
          "sound " + coding + " is decoded");
      byte[] cut = Arrays.copyOf(sound, 1 + Math.floorMod(Arrays.hashCode(input), sound.length));
      require(
          cut.length == sound.length || decoded(headers, List.of(cut)).isEmpty(),
          "cut " + coding + " is refused");
    }
    String member = Harness.text(coded("gzip", input));
    require(
        Harness.text(
                ContentDecoder.decode(
                        Headers.of("Content-Encoding", "gzip"),
                        Harness.bytes(member + member),
                        LIMIT)
                    .orElseThrow())
            .equals(Harness.text(input).repeat(2)),
        "every member of a gzip body is stored");
  }

  private static void checkSplicing(List<byte[]> parts) throws IOException {
    var splicer = new GzipSplicer();
    var gzip = new ByteArrayOutputStream();
    gzip.writeBytes(splicer.header());
    parts.forEach(part -> gzip.writeBytes(splicer.add(Piece.deflate(part))));
    gzip.writeBytes(splicer.trailer());
    try (var plain = new GZIPInputStream(new ByteArrayInputStream(gzip.toByteArray()))) {
      for (byte[] part : parts) {
        require(Arrays.equals(plain.readNBytes(part.length), part), "the JDK reads spliced pieces");
      }
      require(plain.read() < 0, "and nothing after them");
    }
  }

  /** Stretches over unlike alphabets, since the deflater starts a new block only for those. */
  private static byte[] stretched(byte[] input) {
    var random = new Random(Arrays.hashCode(input));
    var out = new ByteArrayOutputStream();
    for (int i = 0; i + 1 < Math.min(input.length, 8); i += 2) {
      byte[] stretch = new byte[(input[i] & 0xff) * 48];
      random.nextBytes(stretch);
      for (int at = 0; at < stretch.length; at++) {
        stretch[at] &= input[i + 1];
      }
      out.writeBytes(stretch);
    }
    return out.toByteArray();
  }

  /** Nothing if the body is refused, or is over the limit. */
  private static Optional<String> decoded(Headers headers, List<byte[]> chunks) {
    var plain = new StringBuilder();
    try (var decoder = new ContentDecoder(headers)) {
      for (int i = 0; i <= chunks.size(); i++) {
        boolean last = i == chunks.size();
        Optional<byte[]> part = decoder.next(last ? new byte[0] : chunks.get(i), last, LIMIT);
        if (part.isEmpty() || plain.append(Harness.text(part.get())).length() > LIMIT) {
          return Optional.empty();
        }
      }
      return Optional.of(plain.toString());
    } catch (UncheckedIOException damaged) {
      return Optional.empty();
    }
  }

  private static byte[] coded(String coding, byte[] plain) {
    try {
      if (coding.equals("zstd")) {
        return Zstd.compress(plain, 1);
      }
      if (coding.equals("br")) {
        Brotli4jLoader.ensureAvailability();
        return Encoder.compress(plain, new Encoder.Parameters().setQuality(1));
      }
      var bytes = new ByteArrayOutputStream();
      try (var out =
          coding.equals("gzip") ? new GZIPOutputStream(bytes) : new DeflaterOutputStream(bytes)) {
        out.write(plain);
      }
      return bytes.toByteArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
