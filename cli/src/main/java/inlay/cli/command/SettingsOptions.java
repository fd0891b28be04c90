package inlay.cli.command;

import inlay.proxy.config.BadSettings;
import inlay.proxy.site.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options by which every command finds a node's settings. */
final class SettingsOptions {
  private static final Path SYSTEM_FILE = Path.of("/etc/inlay/inlay.yaml");

  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      description =
          "The settings. Default: $INLAY_CONFIG, else /etc/inlay/inlay.yaml if it exists and --origin is not given.")
  private @Nullable Path file;

  private final Map<String, String> overrides = new HashMap<>();

  @Option(names = "--origin", paramLabel = "URL", description = "The site behind Inlay.")
  void origin(String url) {
    overrides.put("origin", url);
  }

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Where readers connect. Default: 127.0.0.1:6081.")
  void listen(String address) {
    overrides.put("listen", address);
  }

  @Option(
      names = "--admin-listen",
      paramLabel = "HOST:PORT",
      description = "The admin port. Default: 127.0.0.1:6082.")
  void admin(String address) {
    overrides.put("admin.listen", address);
  }

  @Option(
      names = "--redis",
      paramLabel = "URL",
      description = "The Redis that nodes share. Default: none, for a single node.")
  void redis(String url) {
    overrides.put("redis", url);
  }

  /**
   * The options that services are started with: none, or just a file. Reading these without picocli
   * saves a fifth of a start.
   */
  static Optional<SettingsOptions> usual(List<String> arguments) {
    var options = new SettingsOptions();
    if (arguments.size() == 2
        && List.of("-c", "--config").contains(arguments.get(0))
        && arguments.get(1).matches("[\\w./][ -~]*")) {
      options.file = Path.of(arguments.get(1));
    }
    return arguments.isEmpty() || options.file != null ? Optional.of(options) : Optional.empty();
  }

  /** For a command that needs the origin. */
  Settings read() {
    return Settings.read(file(), System.getenv(), overrides);
  }

  /** For a command that only calls a running node, and so needs no origin. */
  Settings readForClient() {
    Map<String, String> withOrigin = new HashMap<>(overrides);
    if (file() == null) {
      withOrigin.putIfAbsent("origin", "http://origin.invalid");
    }
    return Settings.read(file(), System.getenv(), withOrigin);
  }

  @Nullable Path file() {
    if (file != null) {
      if (file.toString().isEmpty()) {
        throw new BadSettings("--config: expected a file's name, but it is empty");
      }
      return file;
    }
    String named = System.getenv().getOrDefault("INLAY_CONFIG", "");
    if (!named.isEmpty()) {
      return Path.of(named);
    }
    return !overrides.containsKey("origin") && Files.exists(SYSTEM_FILE) ? SYSTEM_FILE : null;
  }
}
