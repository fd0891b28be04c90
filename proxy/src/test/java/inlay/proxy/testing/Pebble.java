package inlay.proxy.testing;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * Let's Encrypt's test authority, with a DNS server that gives 127.0.0.1 for every name. All their
 * listeners are on loopback.
 */
public final class Pebble implements AutoCloseable {
  public static final Duration LIFETIME = Duration.ofDays(90);
  public static final String EAB_KEY =
      "c2l4dHktZm91ciBieXRlcyBvZiBub3RoaW5nIHNlY3JldCBmb3IgYSB0ZXN0";

  private final int port = RedisServer.freePort();
  private final int adminPort = RedisServer.freePort();
  private final int dnsAdminPort = RedisServer.freePort();
  private final int httpPort = RedisServer.freePort();
  private final List<Process> processes = new CopyOnWriteArrayList<>();
  private final Thread reaper = new Thread(this::kill);
  private final Path directory;
  private final Path ca;
  private final HttpClient client;
  private final SSLContext trusting;
  private final Set<String> broken = new HashSet<>();
  private int linesBeforeReset;

  /** With {@code eab}, an account needs the key {@link #EAB_KEY}, whose ID is "customer". */
  public Pebble(Path directory, boolean eab) throws Exception {
    this.directory = directory;
    var pki = new Pki();
    pki.write("localhost", directory);
    ca = pki.writeAuthority(directory);
    client = HttpClient.newBuilder().sslContext(pki.trusting()).build();
    Files.writeString(
        directory.resolve("pebble.json"),
        """
        {"pebble": {"listenAddress": "127.0.0.1:%d", "managementListenAddress": "127.0.0.1:%d",
          "certificate": "localhost.crt", "privateKey": "localhost.key", "httpPort": %d, "tlsPort": %d,
          "certificateValidityPeriod": %d,
          "externalAccountBindingRequired": %b, "externalAccountMACKeys": {"customer": "%s"}}}
        """
            .formatted(port, adminPort, httpPort, httpPort, LIFETIME.toSeconds(), eab, EAB_KEY));
    Runtime.getRuntime().addShutdownHook(reaper);
    String dns = "127.0.0.1:" + RedisServer.freePort();
    run(
        "pebble-challtestsrv",
        "-dns01=" + dns,
        "-management=127.0.0.1:" + dnsAdminPort,
        "-http01=",
        "-https01=",
        "-tlsalpn01=",
        "-defaultIPv6=");
    run("pebble", "-config=pebble.json", "-dnsserver=" + dns);
    eventually().ignoreExceptions().until(() -> setDns("clear", "any.example") == 200);
    eventually().ignoreExceptions().until(() -> directoryJson().contains("newOrder"));
    String roots = "https://localhost:" + adminPort + "/roots/0";
    trusting =
        trusting(eventually().ignoreExceptions().until(() -> get(roots), pem -> !pem.isEmpty()));
  }

  private void run(String... command) throws IOException {
    var process =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve(command[0] + ".log").toFile());
    // Every order is validated, at once. Pebble still refuses some good nonces, as a real one may.
    process.environment().clear();
    process.environment().putAll(Map.of("PEBBLE_VA_NOSLEEP", "1", "PEBBLE_AUTHZREUSE", "0"));
    processes.add(process.start());
  }

  private static SSLContext trusting(String root) throws Exception {
    var anchors = KeyStore.getInstance(KeyStore.getDefaultType());
    anchors.load(null, null);
    anchors.setCertificateEntry(
        "root",
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(root.getBytes(UTF_8))));
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(anchors);
    var context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  public String url() {
    return "https://localhost:" + port + "/dir";
  }

  /** Who signed the certificate of Pebble's own API. */
  public Path ca() {
    return ca;
  }

  public String directoryJson() throws IOException, InterruptedException {
    return get(url());
  }

  /** Where Pebble looks for the answer to a challenge, in place of port 80. */
  public int httpPort() {
    return httpPort;
  }

  /** For a reader who trusts the certificates that Pebble issues. */
  public SSLContext trusting() {
    return trusting;
  }

  public void breakDns(String host) throws IOException, InterruptedException {
    broken.add(host);
    assertThat(setDns("set", host)).isEqualTo(200);
  }

  public void mendDns(String host) throws IOException, InterruptedException {
    assertThat(setDns("clear", host)).isEqualTo(200);
  }

  /** For the next test: mends all DNS, and counts orders and accounts from zero. */
  public void reset() throws IOException, InterruptedException {
    for (String host : broken) {
      mendDns(host);
    }
    linesBeforeReset = log().size();
  }

  /** How many orders have been placed, for any host. */
  public long orders() throws IOException {
    return logged("Added order");
  }

  public long accounts() throws IOException {
    return logged("accounts in memory");
  }

  private long logged(String text) throws IOException {
    return log().stream().skip(linesBeforeReset).filter(line -> line.contains(text)).count();
  }

  private List<String> log() throws IOException {
    return Files.readAllLines(directory.resolve("pebble.log"));
  }

  private int setDns(String verb, String host) throws IOException, InterruptedException {
    return client
        .send(
            HttpRequest.newBuilder(
                    URI.create("http://127.0.0.1:" + dnsAdminPort + "/" + verb + "-servfail"))
                .POST(BodyPublishers.ofString("{\"host\": \"" + host + "\"}"))
                .build(),
            BodyHandlers.discarding())
        .statusCode();
  }

  private String get(String url) throws IOException, InterruptedException {
    return client
        .send(HttpRequest.newBuilder(URI.create(url)).build(), BodyHandlers.ofString())
        .body();
  }

  private void kill() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(reaper);
  }
}
