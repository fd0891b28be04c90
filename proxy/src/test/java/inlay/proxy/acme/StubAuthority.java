package inlay.proxy.acme;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.testing.RawOrigin;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequest;

/**
 * An authority for news.example that misbehaves in ways that Pebble cannot. It checks no signature
 * and sets no challenge.
 */
final class StubAuthority implements AutoCloseable {
  final RawOrigin server = new RawOrigin();

  /** Paths whose next request gets a gateway's error. */
  final Set<String> failOnce = ConcurrentHashMap.newKeySet();

  /** How far its clock is ahead of this machine's. */
  volatile Duration ahead = Duration.ZERO;

  /** The account's, as a JSON array. */
  volatile String contacts = "";

  private final X509Bundle root =
      new CertificateBuilder().subject("CN=Stub").setIsCertificateAuthority(true).buildSelfSigned();
  private volatile String status = "ready";
  private volatile String chain = "";

  StubAuthority() throws Exception {
    server.otherwise(
        request ->
            failOnce.remove(request.target()) ? RawOrigin.response(502, "") : answer(request));
  }

  /** The setting that makes a node use it. */
  String tls(String email) {
    return "tls: { listen: '127.0.0.1:0', acme: { email: %s, directory: '%s/dir' } }"
        .formatted(email, server.url());
  }

  String tls() {
    return tls("ops@news.example");
  }

  int orders() {
    return server.fetches("/new-order");
  }

  private String answer(RawOrigin.Seen request) throws Exception {
    return switch (request.target()) {
      case "/dir" ->
          json(
              "{'newNonce': '@/nonce', 'newAccount': '@/new-account', 'newOrder': '@/new-order'}",
              "/dir");
      case "/new-account", "/account" -> {
        if (contacts.isEmpty() || request.target().equals("/account")) {
          contacts = payload(request).path("contact").toString();
        }
        yield json("{'status': 'valid', 'contact': " + contacts + "}", "/account");
      }
      case "/new-order" -> order("ready", "ready");
      case "/finalize" -> {
        issue(Base64.getUrlDecoder().decode(payload(request).path("csr").asText()));
        yield order("processing", "processing");
      }
      case "/order" -> order(status, status.equals("ready") ? "ready" : "valid");
      case "/certificate" ->
          RawOrigin.response(200, chain, "Content-Type: application/pem-certificate-chain");
      default -> json("{}", "/");
    };
  }

  private void issue(byte[] request) throws Exception {
    Instant now = Instant.now();
    chain =
        new CertificateBuilder()
            .subject("CN=news.example")
            .addSanDnsName("news.example")
            .notBefore(now)
            .notAfter(now.plus(Duration.ofDays(90)))
            .publicKey(new JcaPKCS10CertificationRequest(request).getPublicKey())
            .buildIssuedBy(root)
            .getCertificatePathPEM();
  }

  private String order(String shown, String next) {
    status = next;
    return json(
        "{'status': '"
            + shown
            + "', 'identifiers': [{'type': 'dns', 'value': 'news.example'}],"
            + " 'authorizations': [], 'finalize': '@/finalize', 'certificate': '@/certificate'}",
        "/order");
  }

  /** Single quotes in the body stand for double ones, and {@code @/} for the server's root. */
  private String json(String body, String location) {
    return RawOrigin.response(
        200,
        body.replace('\'', '"').replace("@/", server.url() + "/"),
        "Content-Type: application/json",
        "Date: " + RFC_1123_DATE_TIME.format(Instant.now().plus(ahead).atZone(ZoneOffset.UTC)),
        "Retry-After: 0",
        "Replay-Nonce: bm9uY2U",
        "Location: " + server.url() + location);
  }

  private static JsonNode payload(RawOrigin.Seen request) throws IOException {
    var json = new ObjectMapper();
    return json.readTree(
        Base64.getUrlDecoder().decode(json.readTree(request.body()).path("payload").asText()));
  }

  @Override
  public void close() {
    server.close();
  }
}
