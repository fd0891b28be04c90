package inlay.proxy.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Stream;

/** Prometheus's own checker, from the package prometheus. */
public final class Promtool {
  private Promtool() {}

  /** Fails with what it printed, unless it is content. */
  public static void run(byte[] input, String... arguments)
      throws IOException, InterruptedException {
    Process promtool =
        new ProcessBuilder(Stream.concat(Stream.of("promtool"), Stream.of(arguments)).toList())
            .redirectErrorStream(true)
            .start();
    try (var in = promtool.getOutputStream()) {
      in.write(input);
    }
    String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
    assertThat(promtool.waitFor()).as(output).isZero();
  }
}
