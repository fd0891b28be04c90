package inlay.newsroom.bench;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A {@code bin/inlay serve} on free loopback ports. */
final class Server implements AutoCloseable {
  static final String TOKEN = "a-token-for-the-bench-alone";

  final int port = freePort();
  final int adminPort = freePort();
  final Path settings;
  private final Process process;

  /** Its state is kept in {@code directory}. */
  Server(Path directory, String yaml) throws IOException, InterruptedException {
    String own =
        """
        listen: 127.0.0.1:%d
        admin: { listen: "127.0.0.1:%d", token: %s }
        state-dir: "%s"
        trusted-proxies: [127.0.0.1]
        """
            .formatted(port, adminPort, TOKEN, directory);
    settings =
        Files.writeString(Files.createDirectories(directory).resolve("inlay.yaml"), own + yaml);
    Path log = directory.resolve("log");
    process =
        new ProcessBuilder("bin/inlay", "serve", "--config", settings.toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    for (long until = System.nanoTime() + Duration.ofMinutes(2).toNanos(); ; Thread.sleep(50)) {
      try {
        admin("GET", "/stories", "");
        return;
      } catch (IOException notYet) {
        if (!process.isAlive() || System.nanoTime() > until) {
          close();
          throw new IOException("Inlay did not start:\n" + Files.readString(log), notYet);
        }
      }
    }
  }

  String get(String target) throws IOException {
    return call(port, "GET", target, "");
  }

  String admin(String method, String target, String body) throws IOException {
    return call(adminPort, method, target, body);
  }

  ProcessHandle process() {
    return process.toHandle();
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().join();
  }

  /** Runs a program to its end, and gives what it printed. */
  static String run(String... command) throws IOException, InterruptedException {
    Process program = new ProcessBuilder(command).redirectErrorStream(true).start();
    String printed = new String(program.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (program.waitFor() != 0) {
      throw new IOException(List.of(command) + " failed:\n" + printed);
    }
    return printed;
  }

  static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static String call(int port, String method, String target, String body)
      throws IOException {
    var call =
        (HttpURLConnection)
            URI.create("http://127.0.0.1:" + port + target).toURL().openConnection();
    call.setRequestMethod(method);
    if (!method.equals("GET") || target.matches("/(stories|metrics).*")) {
      call.setRequestProperty("Authorization", "Bearer " + TOKEN);
    }
    if (!body.isEmpty()) {
      call.setDoOutput(true);
      call.setRequestProperty(
          "Content-Type", body.startsWith("{") ? "application/json" : "text/html");
      call.getOutputStream().write(body.getBytes(StandardCharsets.UTF_8));
    }
    try (InputStream response = call.getInputStream()) {
      return new String(response.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
