package inlay.cli.check;

import inlay.proxy.accesslog.AccessLogSettings;
import inlay.proxy.site.Settings;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Checks the paths that a node would write to. It creates nothing, since under sudo that would
 * leave files that the node's own user cannot open.
 */
public record FilesCheck(Settings settings, Checklist list) {
  public void run() {
    settings.store().stateDirectory().ifPresent(this::state);
    settings.accessLog().flatMap(AccessLogSettings::file).ifPresent(this::log);
  }

  private void state(Path directory) {
    String what = "state-dir " + directory;
    Path there = nearest(directory);
    if (Files.isDirectory(there)) {
      requireWritable(what, there);
    } else {
      list.fail(what + ": " + there + " is not a directory", "Name another directory.");
    }
  }

  private void log(Path file) {
    String what = "access-log.path " + file;
    Path directory = file.resolveSibling("");
    if (Files.isDirectory(file)) {
      list.fail(what + " is a directory", "Name a file in it, such as access.log.");
    } else if (Files.isDirectory(directory)
        || settings.store().stateDirectory().filter(own -> own.startsWith(directory)).isPresent()) {
      requireWritable(what, nearest(file));
    } else {
      list.fail(what + ": its directory does not exist", "Create it, for the user who runs Inlay.");
    }
  }

  /** Only a warning, as the node may run as another user. */
  private void requireWritable(String what, Path path) {
    if (!Files.isWritable(path)) {
      list.warn(
          what + ": this user may not write to " + path, "See that the user who runs Inlay may.");
    }
  }

  private static Path nearest(Path path) {
    Path parent = path.getParent();
    return Files.exists(path) || parent == null ? path : nearest(parent);
  }
}
