package inlay.proxy.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.decoder.BrotliInputStream;
import com.github.luben.zstd.ZstdInputStream;
import inlay.proxy.http.Headers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.zip.GZIPInputStream;

/** A response as a reader got it; {@code raw} is the body in its content coding. */
public record Answer(int status, Headers headers, byte[] raw) {
  /** The field's lines joined by commas, or null. */
  public String header(String name) {
    return headers.get(name);
  }

  public String cacheStatus() {
    return header("Cache-Status");
  }

  public boolean isHit() {
    return headers.text("Cache-Status").contains("inlay; hit");
  }

  /** The body, decoded. */
  public byte[] bytes() {
    try (InputStream plain = decoder(new ByteArrayInputStream(raw))) {
      return plain.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String text() {
    return new String(bytes(), UTF_8);
  }

  private InputStream decoder(InputStream coded) throws IOException {
    return switch (raw.length == 0 ? "" : headers.text("Content-Encoding")) {
      case "" -> coded;
      case "gzip" -> new GZIPInputStream(coded);
      case "zstd" -> new ZstdInputStream(coded);
      case "br" -> {
        Brotli4jLoader.ensureAvailability();
        yield new BrotliInputStream(coded);
      }
      default -> throw new IOException("unexpected coding " + header("Content-Encoding"));
    };
  }
}
