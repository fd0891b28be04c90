package inlay.proxy.testing;

import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real varnishd on loopback. */
public final class Varnish implements AutoCloseable {
  private final int port = RedisServer.freePort();
  private final Path directory = Files.createTempDirectory("inlay-varnish");
  private final Thread reaper = new Thread(this::stop);
  private volatile @Nullable Process process;

  /** Takes a port, so that Inlay's settings can name it before Inlay has one. */
  public Varnish() throws IOException {
    Runtime.getRuntime().addShutdownHook(reaper);
  }

  /** Starts with conf/varnish.vcl. */
  public void start(int inlayPort) throws IOException {
    start(
        inlayPort, Files.readString(Path.of(System.getProperty("inlay.root"), "conf/varnish.vcl")));
  }

  /** Inlay's port takes the place of 6081 in the VCL. */
  public void start(int inlayPort, String vcl) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("varnish.vcl"), vcl.replace("\"6081\"", "\"" + inlayPort + "\""));
    Path log = directory.resolve("log");
    Process started =
        new ProcessBuilder(
                "/usr/sbin/varnishd",
                "-F",
                "-j",
                "none",
                "-T",
                "none",
                "-a",
                "127.0.0.1:" + port,
                "-n",
                directory.resolve("work").toString(),
                "-f",
                file.toString(),
                "-s",
                "malloc,16m",
                "-p",
                "vsl_space=1m",
                "-p",
                "thread_pool_min=10")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    process = started;
    eventually().until(() -> Files.readString(log).contains("Child starts") || !started.isAlive());
    assertThat(started.isAlive()).as(Files.readString(log)).isTrue();
  }

  public int port() {
    return port;
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }

  private void stop() {
    Process running = process;
    if (running != null) {
      List<ProcessHandle> children = running.descendants().toList();
      running.destroyForcibly().onExit().join();
      children.forEach(ProcessHandle::destroyForcibly);
    }
  }

  @Override
  public void close() throws IOException {
    Runtime.getRuntime().removeShutdownHook(reaper);
    stop();
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    }
  }
}
