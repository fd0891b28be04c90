package inlay.blocks.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Reads the scripts, templates and other text files that ship in the jar. */
public final class JarResources {
  private JarResources() {}

  /**
   * The file of this name in the package of {@code owner}, or from the root if the name starts with
   * a slash. Throws IllegalArgumentException if there is none.
   */
  public static String text(Class<?> owner, String name) {
    try (InputStream in = owner.getResourceAsStream(name)) {
      if (in == null) {
        throw new IllegalArgumentException(
            "Inlay has no \"" + name.substring(name.lastIndexOf('/') + 1) + "\"");
      }
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
