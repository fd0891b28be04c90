package inlay.proxy.acme;

import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Pem;
import inlay.proxy.server.TlsCertificate;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One host's state on this node, and its copies: in use for handshakes, on disk and in Redis. Only
 * the renewer's thread uses it.
 */
final class ManagedHost {
  private static final Logger LOG = LoggerFactory.getLogger(ManagedHost.class);

  /** Repairs a copy that Redis lost alone, as by eviction or a rollback. */
  private static final long MERGE_EVERY_MILLIS = 60_000;

  final String name;
  private final AcmeFiles files;
  private final Map<String, TlsCertificate> served;
  private HostState state;
  private String diskProblem = "";
  private boolean merged;
  private long mergedAt;

  ManagedHost(String name, String directory, AcmeFiles files, Map<String, TlsCertificate> served) {
    this.name = name;
    this.files = files;
    this.served = served;
    this.state = HostState.none(directory);
    files.read(name, HostState.class).ifPresent(stored -> use(stored.under(directory)));
  }

  HostState state() {
    return state;
  }

  /** The certificate in use, if it is from the present authority. */
  Optional<X509Certificate> issued() {
    return leaf().filter(leaf -> state.issued().lifetime() > 0);
  }

  void update(HostState next) {
    HostState before = state;
    use(next);
    if (!state.equals(before)) {
      merged = false;
      save();
    }
  }

  /** Takes the outcome of a call to the authority, unless a later certificate has come since. */
  void updateIfNewer(HostState next) {
    if (next.directory().equals(state.directory())
        && next.issued().notBefore() >= state.issued().notBefore()) {
      update(next.superseding(state));
    }
  }

  void forgetMerge() {
    merged = false;
  }

  /** While the host has work due it is merged at every call, since any node may do that work. */
  void mergeIfDue(SealedStore shared, long now) {
    boolean due = state.needsCertificate(now) || state.needsRenewalInfo(now);
    if (due || !merged || Math.abs(now - mergedAt) >= MERGE_EVERY_MILLIS) {
      shared
          .merge(name, Optional.of(state), HostState.class, HostState.AGE)
          .ifPresent(this::update);
      merged = true;
      mergedAt = now;
    }
  }

  void saveIfUnsaved() {
    if (!diskProblem.isEmpty()) {
      save();
    }
  }

  /** {@code obstacle} is why no order can be placed just now, if there is such a reason. */
  CertificateStatus status(Optional<String> obstacle) {
    return state.status(name, leaf(), obstacle.orElse(diskProblem));
  }

  private Optional<X509Certificate> leaf() {
    return Optional.ofNullable(served.get(name)).map(TlsCertificate::leaf);
  }

  /** Ignores a state whose certificate is unusable. One that has none keeps the old certificate. */
  private void use(HostState next) {
    try {
      if (!next.pem().isEmpty() && !next.pem().equals(state.pem())) {
        served.put(name, TlsCertificate.of(Pem.parse(next.pem())));
      }
      state = next.pem().isEmpty() ? next.withPem(state.pem()) : next;

    } catch (IOException | GeneralSecurityException e) {
      LOG.warn("Ignoring the stored certificate for {}: {}", name, e.getMessage());
    }
  }

  /** A certificate that cannot be saved is still used, and shared. */
  private void save() {
    try {
      files.write(name, state);
      diskProblem = "";
    } catch (IOException e) {
      if (diskProblem.isEmpty()) {
        LOG.warn("Could not save the certificate for {}: {}", name, e.toString());
      }
      diskProblem = "it cannot be saved in state-dir: " + e.getMessage();
    }
  }
}
