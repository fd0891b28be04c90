package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.THEN_CLOSE;
import static inlay.proxy.testing.RawOrigin.html;
import static inlay.proxy.testing.RawOrigin.page;
import static inlay.proxy.testing.RawOrigin.response;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.testing.Pki;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.Wire;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS towards readers and towards the origin, and HTTP/2. */
class TlsAndHttp2Test extends Scenario {
  private final Pki pki = new Pki();
  @TempDir private Path directory;

  private HttpClient startWithTls(String... more) throws Exception {
    start(
        "tls: { listen: '127.0.0.1:0', " + pki.write("localhost", directory) + " }",
        String.join("\n", more));
    return HttpClient.newBuilder().sslContext(pki.trusting()).build();
  }

  private HttpRequest.Builder request(String target) {
    return HttpRequest.newBuilder(URI.create("https://localhost:" + inlay.tlsPort() + target));
  }

  private static String run(String... command) throws Exception {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  private X509Certificate certificateFor(String name) throws Exception {
    try (var socket =
        (SSLSocket) pki.trusting().getSocketFactory().createSocket("127.0.0.1", inlay.tlsPort())) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setServerNames(List.of(new SNIHostName(name)));
      socket.setSSLParameters(parameters);
      assertThat(new Wire(socket).get("/_inlay/").read().status()).isEqualTo(404);
      return (X509Certificate) socket.getSession().getPeerCertificates()[0];
    }
  }

  @Test
  void http2ServesHitsValidatorsAndLargeBodiesBothWays() throws Exception {
    byte[] large = new byte[3_000_000];
    new Random(1).nextBytes(large);
    origin.on("/", request -> page(request.header("X-Forwarded-Proto")));
    origin.on("/large.png", response(200, large, "Content-Type: image/png"));
    origin.on("/echo", request -> response(200, request.body(), "Content-Type: image/png"));
    HttpClient client = startWithTls();

    HttpResponse<String> page = client.send(request("/").build(), BodyHandlers.ofString());
    assertThat(page.version()).isEqualTo(HttpClient.Version.HTTP_2);
    assertThat(page.body()).isEqualTo(html("https"));
    String etag = page.headers().firstValue("etag").orElseThrow();
    assertThat(
            client
                .send(request("/").header("If-None-Match", etag).build(), BodyHandlers.ofString())
                .statusCode())
        .isEqualTo(304);
    assertThat(
            client
                .send(
                    request("/").method("HEAD", HttpRequest.BodyPublishers.noBody()).build(),
                    BodyHandlers.ofString())
                .body())
        .isEmpty();
    var answers =
        IntStream.range(0, 6)
            .mapToObj(
                i ->
                    i % 2 == 0
                        ? request("/large.png")
                        : request("/echo").POST(HttpRequest.BodyPublishers.ofByteArray(large)))
            .map(request -> client.sendAsync(request.build(), BodyHandlers.ofByteArray()))
            .toList();
    assertThat(answers)
        .allSatisfy(
            answer -> assertThat(Arrays.mismatch(answer.join().body(), large)).isEqualTo(-1));
  }

  @Test
  void aLoginCookieInASecondFieldBypassesOnHttp2() throws Exception {
    origin.on("/", page("x"));
    String output =
        run(
            "nghttp",
            "-v",
            "-H",
            "cookie: _ga=1",
            "-H",
            "cookie: wordpress_logged_in_x=1",
            start().url() + "/");
    assertThat(output).contains("cache-status: inlay; fwd=bypass; detail=session");
    assertThat(origin.last("/").headers().all("Cookie"))
        .containsExactly("_ga=1; wordpress_logged_in_x=1");
  }

  @Test
  void http2RefusesAHostThatContradictsItsAuthority() throws Exception {
    assertThat(
            run(
                "nghttp",
                "-v",
                "-H",
                ":authority: a.example",
                "-H",
                "host: b.example",
                start().url() + "/"))
        .contains(":status: 400");
  }

  @Test
  void aCutBodyResetsItsStreamAndNoOther() throws Exception {
    origin.on("/", page("x"));
    origin.on(
        "/cut",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n20000\r\n"
            + "x".repeat(0x20000)
            + "\r\n"
            + THEN_CLOSE);
    HttpClient client = startWithTls();
    assertThatThrownBy(() -> client.send(request("/cut").build(), BodyHandlers.ofString()))
        .isInstanceOf(IOException.class);
    assertThat(client.send(request("/").build(), BodyHandlers.ofString()).body())
        .isEqualTo(html("x"));
  }

  @Test
  void h2loadGetsNoErrors() throws Exception {
    origin.on("/", page("story ".repeat(10_000) + "<live-block name=odds></live-block>"));
    startWithTls("blocks: { odds: { source: pushed } }");
    String base = "https://localhost:" + inlay.tlsPort();
    assertThat(
            run(
                "h2load",
                "-n",
                "1000",
                "-c",
                "4",
                "-m",
                "32",
                "-H",
                "accept-encoding: gzip",
                base + "/"))
        .contains("Application protocol: h2", "1000 succeeded, 0 failed, 0 errored");
    assertThat(run("h2load", "-n", "100", "-c", "2", "-m", "16", "-w", "12", base + "/?preview"))
        .contains("100 succeeded, 0 failed, 0 errored");
  }

  @Test
  void certificatesAreChosenByNameAndRenewedInPlace() throws Exception {
    start(
        "tls: { listen: '127.0.0.1:0', certificates: [{"
            + pki.write("a.example", directory)
            + "}, {"
            + pki.write("*.b.example", directory)
            + "}] }");
    assertThat(certificateFor("www.b.example").getSubjectX500Principal().getName())
        .isEqualTo("CN=any.b.example");
    X509Certificate old = certificateFor("unknown.example");
    assertThat(old.getSubjectX500Principal().getName()).isEqualTo("CN=a.example");

    Files.writeString(
        directory.resolve("a.example.crt"), pki.issue("a.example").getCertificatePathPEM());
    assertThat(inlay.node().reload())
        .get()
        .asString()
        .contains("the key does not belong to the certificate");
    assertThat(certificateFor("a.example")).isEqualTo(old);
    pki.write("a.example", directory);
    eventually().untilAsserted(() -> assertThat(certificateFor("a.example")).isNotEqualTo(old));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ecparam -genkey -name prime256v1", "genrsa -traditional"})
  void keysInTheOlderPemFormsAreRead(String generate) throws Exception {
    Path key = directory.resolve("key.pem");
    Path cert = directory.resolve("cert.pem");
    run(("openssl " + generate + " -out " + key).split(" "));
    run(
        "openssl",
        "req",
        "-x509",
        "-key",
        key.toString(),
        "-subj",
        "/CN=localhost",
        "-out",
        cert.toString());
    start("tls: { listen: '127.0.0.1:0', cert: " + cert + ", key: " + key + " }");
    assertThat(run("nghttp", "https://localhost:" + inlay.tlsPort() + "/_inlay/"))
        .contains("no such endpoint");
  }

  @ParameterizedTest
  @CsvSource({"localhost,true,200", "localhost,false,502", "other.example,true,502"})
  void anHttpsOriginMustProveItsName(String certifiedName, boolean trusted, int status)
      throws Exception {
    RawOrigin secure = closing(new RawOrigin(pki.serverSocket(certifiedName)));
    secure.on("/", page("x"));
    String ca = trusted ? "upstream: { ca: " + pki.writeAuthority(directory) + " }" : "";
    assertThat(
            closing(TestNode.start("origin: https://localhost:" + secure.port() + "\n" + ca))
                .get("/")
                .status())
        .isEqualTo(status);
  }
}
