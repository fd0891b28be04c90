package inlay.proxy.server;

import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * One certificate, for the metrics, the status page and {@code check}. Times are epoch
 * milliseconds, and 0 where there is none.
 *
 * @param name the host that ACME gets it for, or its file
 * @param source "acme" or "file"
 * @param nextOrder when ACME is next asked for it
 * @param failures the attempts in a row to get or load a new one that failed
 * @param problem why a new one is not in use; or empty
 */
public record CertificateStatus(
    String name,
    String source,
    long notBefore,
    long notAfter,
    long nextOrder,
    int failures,
    String problem) {

  /** Whether it is missing, or in the last sixth of its life and its last two weeks. */
  public boolean isExpiring(long now) {
    return notAfter - now < Math.min((notAfter - notBefore) / 6, Duration.ofDays(14).toMillis());
  }

  /** Whether a site with these hosts is shown it. A file is the node's, and any site may use it. */
  public boolean concerns(List<String> hosts) {
    return source.equals("file") || hosts.contains(name);
  }

  /** {@code leaf} is the certificate in use, if there is one. */
  public static CertificateStatus of(
      String name,
      String source,
      Optional<X509Certificate> leaf,
      long nextOrder,
      int failures,
      String problem) {
    return new CertificateStatus(
        name,
        source,
        leaf.map(each -> each.getNotBefore().toInstant().toEpochMilli()).orElse(0L),
        leaf.map(each -> each.getNotAfter().toInstant().toEpochMilli()).orElse(0L),
        nextOrder,
        failures,
        problem);
  }
}
