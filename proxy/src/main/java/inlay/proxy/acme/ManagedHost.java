package inlay.proxy.acme;

import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Pem;
import inlay.proxy.server.TlsCertificate;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One host's state with one authority on this node, and its copies on disk and in Redis. Not
 * thread-safe.
 */
final class ManagedHost {
  private static final Logger LOG = LoggerFactory.getLogger(ManagedHost.class);

  /** Repairs a copy that Redis lost alone, as by eviction or a rollback. */
  private static final long MERGE_EVERY_MILLIS = 60_000;

  final String name;
  final AcmeFiles files;
  private final StoredValue<HostState> stored;
  private HostState state = HostState.NONE;
  private Optional<TlsCertificate> certificate = Optional.empty();
  private boolean merged;
  private long mergedAt;

  ManagedHost(String name, AcmeFiles files) {
    this.name = name;
    this.files = files;
    this.stored = files.host(name);
    syncWithDisk();
    if (certificate.isEmpty()) {
      files.latest(name).ifPresent(this::serve);
    }
  }

  HostState state() {
    return state;
  }

  /** The one to serve, which is another authority's until this one has issued any. */
  Optional<TlsCertificate> certificate() {
    return certificate;
  }

  /** The certificate in use, if it is from this authority. */
  Optional<X509Certificate> issued() {
    return certificate.filter(any -> !state.pem().isEmpty()).map(TlsCertificate::leaf);
  }

  /** A certificate that cannot be saved is still served, and shared. */
  void update(HostState next) {
    use(next);
    syncWithDisk();
  }

  /** Takes the outcome of a call to the authority, unless a later certificate has come since. */
  void updateIfNewer(HostState next) {
    if (next.issued().notBefore() >= state.issued().notBefore()) {
      update(next.superseding(state));
    }
  }

  void syncWithDisk() {
    stored.sync(Optional.of(state).filter(own -> !own.equals(HostState.NONE))).ifPresent(this::use);
  }

  Optional<String> diskProblem() {
    return stored.problem();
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

  CertificateStatus status(Optional<String> obstacle) {
    return state.status(name, certificate.map(TlsCertificate::leaf), obstacle);
  }

  /** Ignores a state whose certificate is unusable. */
  private void use(HostState next) {
    if (!next.equals(state) && (next.pem().equals(state.pem()) || serve(next.pem()))) {
      state = next;
      merged = false;
    }
  }

  private boolean serve(String pem) {
    try {
      certificate = Optional.of(TlsCertificate.of(Pem.parse(pem)));
      return true;
    } catch (IOException | GeneralSecurityException e) {
      LOG.warn("Ignoring the stored certificate for {}: {}", name, e.getMessage());
      return false;
    }
  }
}
