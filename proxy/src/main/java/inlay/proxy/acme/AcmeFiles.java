package inlay.proxy.acme;

import inlay.blocks.page.Digest;
import inlay.proxy.server.AcmeSettings;
import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Pem;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a node keeps from one authority, in {@code state-dir/acme}. Each authority has a directory
 * of its own there, so that trying another overwrites no key.
 */
public record AcmeFiles(Path stateDirectory, String authority) {
  /** No host with a certificate has this name, which has an underscore. */
  static final String ACCOUNT = "account_key";

  public static AcmeFiles of(Path stateDirectory, AcmeSettings settings) {
    String hash = Digest.hex(settings.directory().toString()).substring(0, 12);
    return new AcmeFiles(stateDirectory, settings.directory().getHost() + "-" + hash);
  }

  /** What the node last saved for a host. */
  public Optional<CertificateStatus> status(String host) throws IOException {
    return host(host).read().map(state -> state.status(host, certificate(host), Optional.empty()));
  }

  /** The one that the node serves for a host, if this user can read it. */
  public Optional<X509Certificate> certificate(String host) {
    return readable(host)
        .map(HostState::pem)
        .flatMap(AcmeFiles::leaf)
        .or(() -> latest(host).flatMap(AcmeFiles::leaf));
  }

  /** The latest pair from any authority, in PEM. It serves until this authority has issued one. */
  Optional<String> latest(String host) {
    File all = stateDirectory.resolve("acme").toFile();
    return Stream.ofNullable(all.list())
        .flatMap(Stream::of)
        .flatMap(each -> new AcmeFiles(stateDirectory, each).readable(host).stream())
        .max(HostState.AGE)
        .map(HostState::pem)
        .filter(pem -> !pem.isEmpty());
  }

  StoredValue<HostState> host(String name) {
    return new StoredValue<>(directory(), name, HostState.class, HostState.AGE);
  }

  StoredValue<AccountKey> account() {
    return new StoredValue<>(directory(), ACCOUNT, AccountKey.class, AccountKey.AGE);
  }

  private Path directory() {
    return stateDirectory.resolve("acme").resolve(authority);
  }

  private Optional<HostState> readable(String host) {
    try {
      return host(host).read();
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  private static Optional<X509Certificate> leaf(String pem) {
    try {
      return Optional.of(Pem.parse(pem).leaf());
    } catch (IOException | GeneralSecurityException none) {
      return Optional.empty();
    }
  }
}
