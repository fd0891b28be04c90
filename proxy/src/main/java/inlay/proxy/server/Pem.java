package inlay.proxy.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;

/**
 * A certificate chain and the key that belongs to it, in any of the PEM forms that ACME clients
 * write.
 */
public record Pem(List<X509Certificate> chain, PrivateKey key) {
  private static final int DNS_NAME = 2;

  static Pem read(Path certFile, Path keyFile) throws IOException, GeneralSecurityException {
    return of(
        Files.readString(certFile, ISO_8859_1),
        String.valueOf(certFile.getFileName()),
        Files.readString(keyFile, ISO_8859_1),
        String.valueOf(keyFile.getFileName()));
  }

  /** Reads what {@link #text} wrote. */
  public static Pem parse(String text) throws IOException, GeneralSecurityException {
    return of(text, "the stored certificate", text, "the stored certificate");
  }

  private static Pem of(String certText, String certSource, String keyText, String keySource)
      throws IOException, GeneralSecurityException {
    List<X509Certificate> chain = certificates(certText, certSource);
    for (Object entry : entries(keyText, keySource)) {
      if ((entry instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : entry)
          instanceof PrivateKeyInfo info) {
        PrivateKey key = new JcaPEMKeyConverter().getPrivateKey(info);
        requireMatch(key, chain.get(0).getPublicKey());
        return new Pem(chain, key);
      }
    }
    throw new InvalidKeyException("expected a PEM private key with no passphrase in " + keySource);
  }

  static List<X509Certificate> certificates(Path file) throws IOException, CertificateException {
    return certificates(Files.readString(file, ISO_8859_1), String.valueOf(file.getFileName()));
  }

  private static List<X509Certificate> certificates(String text, String source)
      throws IOException, CertificateException {
    List<X509Certificate> found = new ArrayList<>();
    for (Object entry : entries(text, source)) {
      if (entry instanceof X509CertificateHolder certificate) {
        found.add(new JcaX509CertificateConverter().getCertificate(certificate));
      }
    }
    if (found.isEmpty()) {
      throw new CertificateException("expected a PEM certificate in " + source);
    }
    return found;
  }

  /** The chain, then the key. */
  public String text() throws IOException {
    var text = new StringWriter();
    try (var writer = new JcaPEMWriter(text)) {
      for (X509Certificate certificate : chain) {
        writer.writeObject(certificate);
      }
      writer.writeObject(new JcaPKCS8Generator(key, null));
    }
    return text.toString();
  }

  public X509Certificate leaf() {
    return chain.get(0);
  }

  /** The host names that it certifies, in lower case. */
  List<String> names() throws CertificateParsingException {
    Collection<List<?>> alternatives =
        Objects.requireNonNullElse(leaf().getSubjectAlternativeNames(), List.of());
    return alternatives.stream()
        .filter(name -> name.get(0).equals(DNS_NAME))
        .map(name -> name.get(1).toString().toLowerCase(Locale.ROOT))
        .toList();
  }

  @Override
  public String toString() {
    return "the certificate " + leaf().getSerialNumber().toString(16) + " and its key";
  }

  private static List<Object> entries(String text, String source) throws IOException {
    List<Object> entries = new ArrayList<>();
    try (var parser =
        new PEMParser(new StringReader(text.substring(Math.max(0, text.indexOf("-----BEGIN")))))) {
      for (Object entry = parser.readObject(); entry != null; entry = parser.readObject()) {
        entries.add(entry);
      }
    } catch (IllegalStateException e) {
      throw new IOException(source + " is damaged", e);
    }
    return entries;
  }

  private static void requireMatch(PrivateKey key, PublicKey certified)
      throws GeneralSecurityException {
    var signature =
        Signature.getInstance(
            key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA");
    signature.initSign(key);
    byte[] signed = signature.sign();
    signature.initVerify(certified);
    if (!signature.verify(signed)) {
      throw new InvalidKeyException("the key does not belong to the certificate");
    }
  }
}
