package inlay.proxy.server;

import inlay.proxy.server.ServerSettings.KeyFiles;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslContext;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's certificates, chosen by the name that a reader asks for: those in files, which are
 * loaded again when they change, and those that ACME issued. A connection keeps the certificate of
 * its handshake, so replacing one disturbs no request.
 */
public final class Certificates {
  private static final Logger LOG = LoggerFactory.getLogger(Certificates.class);

  /** {@code problem} says why the files as they are now cannot be used, or is empty. */
  private record FromFiles(
      KeyFiles pair, List<Long> versions, TlsCertificate certificate, String problem) {

    static FromFiles read(KeyFiles pair) {
      return new FromFiles(pair, versions(pair), TlsCertificate.read(pair), "");
    }

    static List<Long> versions(KeyFiles pair) {
      File cert = pair.cert().toFile();
      File key = pair.key().toFile();
      return List.of(cert.lastModified(), cert.length(), key.lastModified(), key.length());
    }
  }

  private volatile List<FromFiles> files = List.of();
  private final Map<String, TlsCertificate> issued = new ConcurrentHashMap<>();

  /**
   * Reads the pairs, and gives the step that puts them in use, which cannot fail. Throws
   * IllegalArgumentException if one cannot be used.
   */
  public Runnable prepare(List<KeyFiles> pairs) {
    List<FromFiles> read = pairs.stream().map(FromFiles::read).toList();
    return () -> {
      synchronized (this) {
        files = read;
      }
    };
  }

  /** The certificates from ACME by host, for their renewer to change. */
  public Map<String, TlsCertificate> issued() {
    return issued;
  }

  /** Whether a reader who asks for this host gets a certificate that names it. */
  public boolean covers(String host) {
    return issued.containsKey(host)
        || files.stream().anyMatch(each -> each.certificate().covers(host));
  }

  /** A name that nothing covers gets the first pair, or else any certificate from ACME. */
  SslContext forHost(@Nullable String name) {
    String host = Objects.requireNonNullElse(name, "");
    List<TlsCertificate> inFiles = files.stream().map(FromFiles::certificate).toList();
    return Optional.ofNullable(issued.get(host))
        .or(() -> inFiles.stream().filter(each -> each.names().contains(host)).findFirst())
        .or(() -> inFiles.stream().filter(each -> each.covers(host)).findFirst())
        .or(() -> inFiles.stream().findFirst())
        .or(() -> issued.values().stream().findFirst())
        .orElseThrow(() -> new DecoderException("no certificate has been issued yet"))
        .context();
  }

  /**
   * Reloads the pairs whose files have changed. If the new files are invalid or do not match, the
   * old pair stays in use.
   */
  public synchronized void renew() {
    files = files.stream().map(Certificates::renewed).toList();
  }

  private static FromFiles renewed(FromFiles old) {
    List<Long> versions = FromFiles.versions(old.pair());
    if (versions.equals(old.versions())) {
      return old;
    }
    try {
      FromFiles loaded = FromFiles.read(old.pair());
      LOG.info("Loaded the renewed certificate {}", old.pair().cert());
      return loaded;
    } catch (IllegalArgumentException e) {
      LOG.warn("Keeping the old certificate: {}", e.getMessage());
      return new FromFiles(old.pair(), versions, old.certificate(), String.valueOf(e.getMessage()));
    }
  }

  public List<CertificateStatus> statusOfFiles() {
    return files.stream()
        .map(
            each ->
                CertificateStatus.of(
                    each.pair().cert().toString(),
                    "file",
                    Optional.of(each.certificate().leaf()),
                    0,
                    each.problem().isEmpty() ? 0 : 1,
                    each.problem()))
        .distinct()
        .toList();
  }
}
