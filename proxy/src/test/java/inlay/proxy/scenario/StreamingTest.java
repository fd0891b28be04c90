package inlay.proxy.scenario;

import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.ZstdOutputStream;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Large and slow bodies keep neither their own reader nor any other waiting. */
class StreamingTest extends Scenario {
  private static final String SHELL =
      "<html><body>shell <live-block name=odds>soon</live-block> <live-bl";
  private static final String REST = "ock name=odds>soon</live-block> end</body></html>";
  private static final String LOGIN = "Cookie: wordpress_logged_in_1=a";

  private final CountDownLatch rest = new CountDownLatch(1);

  private void startWithOdds(String... more) {
    start("blocks: { odds: { source: pushed } }\n" + String.join("\n", more));
    assertThat(inlay.admin("PUT", "/blocks/odds", "5/1").status()).isLessThan(300);
  }

  /** Sends the shell, waits, and sends the rest; {@code cut} bytes are left off its end. */
  private void slowPage(String coding, int cut) {
    origin.on(
        "/",
        seen -> {
          var body = new ByteArrayOutputStream();
          OutputStream coder =
              switch (coding) {
                case "gzip" -> new GZIPOutputStream(body, true);
                case "zstd" -> new ZstdOutputStream(body);
                default -> body;
              };
          coder.write(SHELL.getBytes(UTF_8));
          coder.flush();
          seen.wire()
              .write(
                  "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nETag: \"1\"\r\n"
                      + (coding.isEmpty() ? "" : "Content-Encoding: " + coding + "\r\n")
                      + "\r\n"
                      + body.toString(ISO_8859_1));
          body.reset();
          rest.await();
          coder.write(REST.getBytes(UTF_8));
          coder.close();
          return body.toString(ISO_8859_1).substring(0, body.size() - cut) + RawOrigin.THEN_CLOSE;
        });
  }

  private InputStream open(String acceptEncoding) throws Exception {
    HttpResponse<InputStream> response =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .build()
            .send(
                HttpRequest.newBuilder(URI.create(inlay.url() + "/?preview=1"))
                    .header("Accept-Encoding", acceptEncoding)
                    .build(),
                HttpResponse.BodyHandlers.ofInputStream());
    assertThat(response.headers().firstValue("ETag")).isEmpty();
    assertThat(response.headers().firstValue("Cache-Control").orElseThrow()).contains("private");
    return closing(
        acceptEncoding.equals("gzip") ? new GZIPInputStream(response.body()) : response.body());
  }

  @ParameterizedTest
  @CsvSource({"'',identity", "'',gzip", "gzip,gzip", "gzip,identity", "zstd,gzip"})
  void aBypassedPageStreamsWithItsBlocksFilled(String fromOrigin, String toReader)
      throws Exception {
    slowPage(fromOrigin, 0);
    startWithOdds();
    InputStream body = open(toReader);
    assertThat(body.readNBytes(21)).asString().isEqualTo("<html><body>shell 5/1");
    rest.countDown();
    assertThat(body.readAllBytes()).asString().isEqualTo(" 5/1 end</body></html>");
  }

  @Test
  void aBypassedPageThatIsSaidToHaveNoMarkersPassesUnreadButAStoredOneIsSearched() {
    String marker = "<live-block name=odds></live-block>";
    origin.on("/", page(marker, "Inlay-Blocks: 0"));
    startWithOdds();
    assertThat(inlay.get("/", LOGIN).text()).isEqualTo(html(marker));
    assertThat(inlay.get("/").text()).isEqualTo(html("5/1"));
  }

  @Test
  void aStreamedPageWhoseGzipIsCutShortDoesNotLookWhole() throws Exception {
    slowPage("gzip", 9);
    startWithOdds();
    InputStream body = open("identity");
    rest.countDown();
    assertThatThrownBy(body::readAllBytes).isInstanceOf(IOException.class);
  }

  @Test
  void aPageTooLargeToStoreStillHasItsBlocksFilled() {
    String text = "<p>a story</p>".repeat(300_000);
    origin.on("/", page(text + "<live-block name=odds></live-block>"));
    startWithOdds("pages: { max-size: 1MB }");
    assertThat(inlay.get("/").text()).isEqualTo(html(text + "5/1"));
    assertThat(inlay.get("/", LOGIN, "Accept-Encoding: gzip").text()).isEqualTo(html(text + "5/1"));
  }

  @Test
  void anyRangeOfALargeStoredTextIsRight() {
    var random = new Random(7);
    String text =
        random
            .ints(1_000_000, 0, 1_000_000)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(" "));
    origin.on("/a.js", response(200, text, "Content-Type: text/javascript"));
    assertThat(start().get("/a.js").text()).isEqualTo(text);
    assertThat(inlay.get("/a.js", "Range: bytes=-1").text())
        .isEqualTo(text.substring(text.length() - 1));
    for (int first : new int[] {0, 262_143, 262_144, 262_145, 5_000_000}) {
      assertThat(inlay.get("/a.js", "Range: bytes=" + first + "-" + (first + 299_999)).text())
          .isEqualTo(text.substring(first, first + 300_000));
    }
  }
}
