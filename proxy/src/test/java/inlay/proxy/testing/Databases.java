package inlay.proxy.testing;

import inlay.blocks.store.Journal;
import inlay.blocks.store.sqlite.SqliteJournal;
import inlay.blocks.store.sqlite.StateDatabase;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * State databases in temporary directories, removed after each test. Use with RegisterExtension.
 */
public final class Databases implements AfterEachCallback {
  private final Map<String, StateDatabase> open = new HashMap<>();
  private final List<Path> directories = new ArrayList<>();

  /** Returns the same database for the same name. */
  public StateDatabase named(String name) {
    return open.computeIfAbsent(name, unused -> create());
  }

  public Journal journal(String name) {
    return new SqliteJournal(
        named(name), Duration.ofDays(4), InstantSource.system(), failure -> {});
  }

  private StateDatabase create() {
    try {
      Path directory = Files.createTempDirectory("inlay-state");
      directories.add(directory);
      return new StateDatabase(directory, ForkJoinPool.commonPool());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    for (StateDatabase database : open.values()) {
      database.close();
    }
    for (Path directory : directories) {
      try (Stream<Path> files = Files.walk(directory)) {
        files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
      }
    }
  }
}
