package inlay.proxy.server;

import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.http.Url;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The certificate authority that a node asks for its hosts' certificates.
 *
 * @param trusted who may have signed the directory's own certificate; with none, Java's authorities
 * @param secret what seals the keys in Redis; if left out, the admin token does
 * @param except hosts that get no certificate
 */
public record AcmeSettings(
    URI directory,
    String email,
    List<X509Certificate> trusted,
    Optional<ExternalAccount> externalAccount,
    Optional<String> secret,
    List<String> except) {
  static final URI LETS_ENCRYPT = URI.create("https://acme-v02.api.letsencrypt.org/directory");

  private static final int MAX_HOSTS = 2_000;
  private static final int MIN_SECRET = 16;
  private static final int MIN_HMAC_BYTES = 32;
  private static final Pattern DNS_NAME =
      Pattern.compile("(?=.{1,240}$)((?!-)[a-z0-9-]{1,63}(?<!-)(\\.(?!$)|$))+");

  /** Names of one label, and those set aside for examples, tests and private networks. */
  private static final Pattern NOT_PUBLIC =
      Pattern.compile(
          "[^.]+|(.*\\.)?(example|test|invalid|local|internal|home\\.arpa|example\\.(com|net|org))");

  /** What some authorities give their customers, to bind a new ACME account to. */
  public record ExternalAccount(String keyId, String hmacKey) {}

  static AcmeSettings read(Section acme) {
    acme.only("email", "directory", "ca", "eab", "secret", "except");
    Optional<String> secret = acme.optional("secret", text -> text);
    if (secret.filter(text -> text.length() < MIN_SECRET).isPresent()) {
      throw acme.problem("secret", "expected at least " + MIN_SECRET + " random characters");
    }
    return new AcmeSettings(
        acme.optional("directory", AcmeSettings::directory).orElse(LETS_ENCRYPT),
        acme.required(
            "email",
            Units.matching("[\\w.+'=-]+@[\\w-]+(\\.[\\w-]+)+", "one email address"),
            "ops@news.example"),
        acme.readableFile("ca").map(file -> certificates(acme, file)).orElse(List.of()),
        acme.has("eab") ? Optional.of(externalAccount(acme.section("eab"))) : Optional.empty(),
        secret,
        acme.list("except", ServerSettings::host));
  }

  private static URI directory(String text) {
    String expected = "expected the https:// URL of an ACME directory";
    if (!text.matches("(?i)https://.+|http://(127\\.0\\.0\\.1|\\[::1])[:/].*")) {
      throw new IllegalArgumentException(expected);
    }
    return Units.httpUrl(text);
  }

  private static List<X509Certificate> certificates(Section acme, Path file) {
    try {
      return Pem.certificates(file);
    } catch (IOException | CertificateException e) {
      throw acme.problem("ca", String.valueOf(e.getMessage()));
    }
  }

  private static ExternalAccount externalAccount(Section eab) {
    eab.only("key-id", "hmac-key");
    String keyId = eab.required("key-id", text -> text, "the one that the authority gave you");
    // Checked here and not by a reader, whose error would quote it.
    String key =
        eab.required("hmac-key", text -> text, "the one that the authority gave you")
            .replace('+', '-')
            .replace('/', '_')
            .replace("=", "");
    if (!key.matches("[\\w-]+") || key.length() % 4 == 1 || key.length() * 3 / 4 < MIN_HMAC_BYTES) {
      throw eab.problem("hmac-key", "expected at least " + MIN_HMAC_BYTES + " bytes in base64url");
    }
    return new ExternalAccount(keyId, key);
  }

  /**
   * Which of the hosts ACME is to get a certificate for. Throws IllegalArgumentException if there
   * are none at all, or if one of them cannot have a certificate.
   */
  List<String> hostsToCertify(List<String> hosts, List<String> namesInFiles) {
    if (hosts.isEmpty()) {
      throw new IllegalArgumentException(
          "expected hosts too, as in hosts: [news.example], to say which names need a certificate");
    }
    List<String> wanted =
        hosts.stream()
            .distinct()
            .filter(host -> !except.contains(host) && !except.contains(Url.withoutPort(host)))
            .filter(host -> !TlsCertificate.covers(namesInFiles, Url.withoutPort(host)))
            .toList();
    if (wanted.size() > MAX_HOSTS) {
      throw new IllegalArgumentException("expected at most " + MAX_HOSTS + " hosts");
    }
    wanted.forEach(AcmeSettings::requireCertifiable);
    return wanted;
  }

  private static void requireCertifiable(String host) {
    String name = Url.withoutPort(host);
    String orExcept = "; take it out of hosts, or list it in tls.acme.except";
    String problem;
    if (name.startsWith("[") || name.matches("[\\d.]+")) {
      problem = "is an IP address" + orExcept;
    } else if (name.matches("(.*\\.)?localhost")) {
      problem = "is this machine's name for itself" + orExcept;
    } else if (name.endsWith(".")) {
      problem = "ends with a dot; write " + name.substring(0, name.length() - 1) + " in hosts";
    } else if (!DNS_NAME.matcher(name).matches()) {
      problem = "is not a DNS name of letters, digits and inner hyphens" + orExcept;
    } else if (!name.equals(host)) {
      problem = "has a port; write " + name + " in hosts, which matches any port";
    } else {
      return;
    }
    throw new IllegalArgumentException(
        "cannot get a certificate for " + host + ", which " + problem);
  }

  /**
   * Why a node with these settings cannot share its certificates, if so. A token that Inlay
   * generates is one node's alone, so with that each node would order its own.
   */
  public Optional<String> sharingProblem(boolean hasRedis, Optional<String> token) {
    return hasRedis && secret.isEmpty() && token.isEmpty()
        ? Optional.of(
            "tls.acme with redis needs tls.acme.secret or admin.token, the same on every node, to encrypt the keys that they share")
        : Optional.empty();
  }

  /**
   * Why this directory is never asked about the host, if it is not. It keeps a copied example from
   * reaching Let's Encrypt.
   */
  public Optional<String> refusal(String host) {
    return directory.getHost().endsWith(".letsencrypt.org") && NOT_PUBLIC.matcher(host).matches()
        ? Optional.of("it is not a public name, so Let's Encrypt is not asked")
        : Optional.empty();
  }
}
