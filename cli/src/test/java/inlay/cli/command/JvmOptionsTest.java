package inlay.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JvmOptionsTest {
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          # pages, machine, Java, the operator's flags, expected, not expected
          256,  24000, 17.0.15, '',          -Xmx1536m -XX:+UseSerialGC, UseG1GC
          256,  24000, 25,      '',          -Xmx1536m -XX:+UseG1GC,     UseSerialGC
          8192, 24000, 17.0.15, '',          -Xmx11434m -XX:+UseG1GC,    UseSerialGC
          256,  512,   17.0.15, '',          -Xmx336m -Xms320m,          UseG1GC
          16,   128,   17.0.15, '',          -Xmx64m -Xms64m,            UseG1GC
          1024, 24000, 17.0.15, '',          -Xms1088m -XX:GCTimeRatio=1, MaxNewSize=128m
          8192, 4096,  17.0.15, '',          -Xmx3741m,                  UseSerialGC
          256,  24000, 17.0.15, -Xmx200m,    -XX:+UseSerialGC,           -Xms
          256,  24000, 17.0.15, -XX:MaxRAMPercentage=50, -XX:+UseSerialGC, -Xmx
          256,  24000, 17.0.15, -XX:+UseZGC, -Xmx1536m,                  -XX:+Use
          256,  24000, 17.0.8,  '',          -XX:+UseSerialGC,           TrimNative
          256,  24000, 21,      '',          -XX:+UseSerialGC,           TrimNative
          256,  24000, 17.0.9,  '',          -XX:TrimNativeHeapInterval=5000, UseG1GC
          256,  24000, 21.0.1,  '',          -XX:TrimNativeHeapInterval=5000, UseG1GC
          """)
  void flagsFollowTheCacheTheMemoryLimitTheJavaAndTheOperator(
      long pages, long machine, String java, String operators, String expected, String absent) {
    String flags = new JvmOptions(pages, machine, Runtime.Version.parse(java), operators).flags();

    assertThat(flags.split(" ", -1)).contains(expected.split(" ", -1));
    assertThat(flags).doesNotContain(absent);
  }
}
