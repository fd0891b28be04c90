package inlay.proxy.acme;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One file that holds a key, for Inlay's user alone. It is replaced whole, so a crash never leaves
 * half a pair, and never before it has been read, so a wrong owner does not lose its key.
 */
final class StoredValue<T extends Record> {
  private static final Logger LOG = LoggerFactory.getLogger(StoredValue.class);

  private final Path directory;
  private final Path file;
  private final Class<T> type;
  private final Comparator<T> age;
  private boolean wasRead;
  private Optional<T> onDisk = Optional.empty();
  private Optional<String> problem = Optional.empty();

  StoredValue(Path directory, String name, Class<T> type, Comparator<T> age) {
    this.directory = directory;
    this.file = directory.resolve(name + ".json");
    this.type = type;
    this.age = age;
  }

  /** Empty if the file is missing or damaged. */
  Optional<T> read() throws IOException {
    try {
      Optional<T> value = AcmeJson.read(Files.readAllBytes(file), type);
      if (value.isEmpty()) {
        LOG.warn("Ignoring {}, which is damaged", file);
      }
      return value;
    } catch (NoSuchFileException none) {
      return Optional.empty();
    }
  }

  /**
   * Saves the value if it has changed, and gives it back. When the file is first read, its value is
   * given instead unless that is older. After a {@link #problem}, each call tries again.
   */
  Optional<T> sync(Optional<T> own) {
    try {
      if (!wasRead) {
        onDisk = read();
        wasRead = true;
        if (onDisk.isPresent() && (own.isEmpty() || age.compare(onDisk.get(), own.get()) >= 0)) {
          problem = Optional.empty();
          return onDisk;
        }
      }
      if (own.isPresent() && !own.equals(onDisk)) {
        write(own.get());
        onDisk = own;
      }
      problem = Optional.empty();
    } catch (IOException e) {
      String why = "cannot %s %s (%s)".formatted(wasRead ? "write" : "read", file, e);
      if (problem.isEmpty()) {
        LOG.warn("Certificates are not ordered while Inlay {}", why);
      }
      problem = Optional.of(why);
    }
    return own;
  }

  /** Why the last {@link #sync} failed. */
  Optional<String> problem() {
    return problem;
  }

  private void write(T value) throws IOException {
    Files.createDirectories(
        directory,
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    // A temporary file is its owner's alone from the start.
    Path draft = Files.createTempFile(directory, null, null);
    try {
      Files.write(draft, AcmeJson.write(value), StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      try (FileChannel names = FileChannel.open(directory)) {
        names.force(true);
      }
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
