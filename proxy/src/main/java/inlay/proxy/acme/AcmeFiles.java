package inlay.proxy.acme;

import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Pem;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The directory {@code acme} in {@code state-dir}, which only Inlay's user can enter. A host's key
 * and certificate are in one file, which is replaced whole, so a crash never leaves half a pair.
 */
public final class AcmeFiles {
  private static final Logger LOG = LoggerFactory.getLogger(AcmeFiles.class);

  private final Path directory;

  public AcmeFiles(Path stateDirectory) {
    directory = stateDirectory.resolve("acme");
  }

  /** What the node last saved for a host. Empty if there is nothing that this user can read. */
  public Optional<CertificateStatus> status(String host) {
    return read(host, HostState.class).map(state -> state.status(host, leaf(state), ""));
  }

  public Optional<X509Certificate> certificate(String host) {
    return read(host, HostState.class).flatMap(AcmeFiles::leaf);
  }

  private static Optional<X509Certificate> leaf(HostState state) {
    try {
      return Optional.of(Pem.parse(state.pem()).leaf());
    } catch (IOException | GeneralSecurityException none) {
      return Optional.empty();
    }
  }

  /** Empty if the file is missing, damaged or another user's. */
  <T extends Record> Optional<T> read(String name, Class<T> type) {
    try {
      Optional<T> value = AcmeJson.read(Files.readAllBytes(file(name)), type);
      if (value.isEmpty()) {
        LOG.warn("Ignoring {}, which is damaged", file(name));
      }
      return value;
    } catch (NoSuchFileException none) {
      return Optional.empty();
    } catch (IOException e) {
      LOG.warn("Ignoring {}, which this user cannot read", file(name));
      return Optional.empty();
    }
  }

  void write(String name, Record value) throws IOException {
    Files.createDirectories(
        directory,
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    // A temporary file is its owner's alone from the start.
    Path draft = Files.createTempFile(directory, null, null);
    try {
      Files.write(draft, AcmeJson.write(value), StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      Files.move(draft, file(name), StandardCopyOption.ATOMIC_MOVE);
      try (FileChannel names = FileChannel.open(directory)) {
        names.force(true);
      }
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private Path file(String name) {
    return directory.resolve(name + ".json");
  }
}
