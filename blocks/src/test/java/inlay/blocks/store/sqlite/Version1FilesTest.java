package inlay.blocks.store.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Interrupted and damaged imports. The proxy's UpgradeTest checks what the files hold. */
class Version1FilesTest {
  private static final List<String> FILES = List.of("tables", "pushed", "pending-purges");

  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(strings = {"tables", "pushed", "pending-purges"})
  void anImportThatStopsAfterItsCommitIsNotRepeated(String name) throws IOException {
    Path directory = version1();
    Path obstacle = Files.createDirectory(directory.resolve(name + ".v1"));
    assertThatThrownBy(() -> imported(directory)).hasMessageContaining(name + ".v1");
    Files.delete(obstacle);

    assertThat(imported(directory)).isEqualTo(imported(version1())).isEqualTo(imported(directory));
    for (String file : FILES) {
      assertThat(directory.resolve(file)).doesNotExist();
      assertThat(directory.resolve(file + ".v1")).hasBinaryContent(fixture(file));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"tables", "pushed", "pending-purges"})
  void aFlippedBitStopsTheImportWhichCanBeRunAgain(String name) throws IOException {
    Path directory = version1();
    Path file = directory.resolve(name);
    byte[] sound = fixture(name);
    var random = new Random(1);
    for (int at = 0; at < sound.length; at += 1 + random.nextInt(sound.length / 30)) {
      byte[] damaged = sound.clone();
      damaged[at] ^= (byte) (1 << random.nextInt(8));
      Files.write(file, damaged);
      assertThatThrownBy(() -> imported(directory), "byte %d", at)
          .hasMessageContaining(file + " is damaged");
      assertThat(file).hasBinaryContent(damaged);
    }
    Files.write(file, sound);
    assertThat(imported(directory)).isEqualTo(imported(version1()));
  }

  @Test
  void aFlippedLengthIsNotTakenForTheEndOfTheLog() throws IOException {
    byte[] sound = fixture("tables");
    Path directory = version1();
    int records = 0;
    for (int at = "inlay tables 1\n".length(); at < sound.length; records++) {
      byte[] damaged = sound.clone();
      damaged[at] ^= 1;
      Files.write(directory.resolve("tables"), damaged);
      assertThatThrownBy(() -> imported(directory)).hasMessageContaining("truncate it to " + at);
      at += 8 + ByteBuffer.wrap(sound).getInt(at);
    }
    assertThat(records).isGreaterThan(8);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8, 9, 100})
  void aLastWriteThatACrashCutShortIsLeftOut(int bytes) throws IOException {
    Path directory = version1();
    int first = "inlay tables 1\n".length();
    byte[] cut = Arrays.copyOfRange(fixture("tables"), first, first + bytes);
    Files.write(directory.resolve("tables"), cut, StandardOpenOption.APPEND);
    assertThat(imported(directory)).isEqualTo(imported(version1())).hasSizeGreaterThan(30);
  }

  private Path version1() throws IOException {
    Path directory = Files.createTempDirectory(root, "state");
    for (String file : FILES) {
      Files.write(directory.resolve(file), fixture(file));
    }
    return directory;
  }

  private static byte[] fixture(String name) throws IOException {
    try (InputStream in = Version1FilesTest.class.getResourceAsStream("/version-1/" + name)) {
      return in.readAllBytes();
    }
  }

  /** Leaves out the epoch, which is random. */
  private static List<String> imported(Path directory) throws IOException {
    try (var database = new StateDatabase(directory, Runnable::run)) {
      return StateDatabaseTest.contents(database).stream().skip(1).toList();
    }
  }
}
