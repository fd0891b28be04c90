package inlay.proxy.accesslog;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Appends to whatever file a path names at the time. So a log that is renamed, removed or truncated
 * needs no signal. Not thread-safe.
 */
final class LogFile implements AutoCloseable {
  /** Past this all are closed, which also lets go of paths that a reload has dropped. */
  private static final int MAX_OPEN = 64;

  private final Map<Path, Open> files = new HashMap<>();

  private record Open(OutputStream out, @Nullable Object identity) {}

  /** Throws if this user cannot write there. A named pipe is left alone, since opening it waits. */
  static void check(Path path) throws IOException {
    if (Files.isRegularFile(path) || Files.isDirectory(path) || !Files.isWritable(path)) {
      open(path).close();
    }
  }

  void append(Path path, byte[] lines) throws IOException {
    if (files.size() > MAX_OPEN) {
      close();
    }
    Open file = files.get(path);
    if (file == null || file.identity == null || !file.identity.equals(identity(path))) {
      if (file != null) {
        files.remove(path);
        file.out.close();
      }
      file = new Open(open(path), identity(path));
      files.put(path, file);
    }
    file.out.write(lines);
  }

  /** The log holds readers' addresses, so it is not for every user of the machine. */
  private static OutputStream open(Path path) throws IOException {
    return Channels.newOutputStream(
        Files.newByteChannel(
            path,
            Set.of(CREATE, APPEND),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-r-----"))));
  }

  private static @Nullable Object identity(Path path) throws IOException {
    try {
      return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
    } catch (NoSuchFileException rotated) {
      return null;
    }
  }

  @Override
  public void close() throws IOException {
    for (Open file : files.values()) {
      file.out.close();
    }
    files.clear();
  }
}
