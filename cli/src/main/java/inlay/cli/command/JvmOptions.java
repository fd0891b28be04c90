package inlay.cli.command;

import com.sun.management.OperatingSystemMXBean;
import inlay.proxy.config.BadSettings;
import inlay.proxy.config.YamlFile;
import inlay.proxy.site.Settings;
import inlay.proxy.site.StoreSettings;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/**
 * Chooses the server's heap size and collector. The launcher runs {@link #main} in a JVM of its own
 * before it starts the server. docs/install.md gives the reasons for the choices. Sizes are in MB.
 *
 * @param pages the setting {@code pages.memory}
 * @param machine the container's memory limit, or else the machine's memory
 * @param operators the operator's own flags for Java
 */
public record JvmOptions(long pages, long machine, Runtime.Version java, String operators) {
  private static final long MAX_INITIAL_PAGES = 256;
  private static final long MAX_SMALL_CACHE = 512;
  private static final long MAX_CACHE_FOR_LEAST_YOUNG = 2048;

  /** The purge index and the bodies being read, each at its bound. */
  private static final long HEAP_BESIDE_PAGES = 48;

  /** Idle sites, which the heap holds beside their pages. */
  private static final long SITES_PER_MB = 3;

  /** Compiled code, classes, stacks and network buffers. */
  private static final long OUTSIDE_HEAP = 150;

  private static final Pattern COLLECTOR =
      Pattern.compile("-XX:\\+Use(Serial|Parallel|G1|Z|Shenandoah|Epsilon)GC");
  private static final Pattern HEAP_LIMIT = Pattern.compile("-Xmx|MaxHeapSize|MaxRAM");

  /** Prints the flags on one line, given the operator's flags and then the options of serve. */
  public static void main(String[] arguments) {
    String[] options = Arrays.copyOfRange(arguments, 1, arguments.length);
    System.out.println(of(arguments[0], options).flags());
  }

  static JvmOptions of(String operators, String... serveOptions) {
    var system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long machine = system.getTotalMemorySize() >> 20;
    return new JvmOptions(readPages(serveOptions), machine, Runtime.version(), operators);
  }

  private static long readPages(String[] arguments) {
    try {
      Path file =
          SettingsOptions.usual(List.of(arguments)).orElseGet(() -> parse(arguments)).file();
      // A pipe can be read only once, so it is left for the server.
      return pagesIn(file != null && Files.isRegularFile(file) ? file : null);
    } catch (BadSettings reportedByTheServer) {
      return pagesIn(null);
    }
  }

  private static SettingsOptions parse(String[] arguments) {
    var options = new SettingsOptions();
    try {
      new CommandLine(options)
          .setExpandAtFiles(false)
          .setUnmatchedArgumentsAllowed(true)
          .parseArgs(arguments);
    } catch (CommandLine.ParameterException e) {
      throw new BadSettings(String.valueOf(e.getMessage()));
    }
    return options;
  }

  private static long pagesIn(@Nullable Path file) {
    return megabytes(StoreSettings.readMemory(YamlFile.read(file, System.getenv(), Map.of())));
  }

  String flags() {
    // Less inlining reaches the same speed in two thirds of the time.
    String flags = "-XX:+ExitOnOutOfMemoryError -XX:MaxInlineLevel=7 -XX:InlineSmallCode=1000";
    // What survives a few collections is a stored page, and need not be copied fifteen times.
    flags += " -XX:MaxTenuringThreshold=2";
    // At Java's own thresholds, optimising code that runs only at the start slows the start.
    flags +=
        " -XX:Tier4InvocationThreshold=15000 -XX:Tier4MinInvocationThreshold=2000"
            + " -XX:Tier4CompileThreshold=50000 -XX:Tier4BackEdgeThreshold=150000";
    if (java.feature() == 17 ? java.update() >= 9 : isAtLeast("21.0.1")) {
      // Otherwise the C library keeps all that the compilers and compressors have ever used.
      flags += " -XX:+UnlockExperimentalVMOptions -XX:TrimNativeHeapInterval=5000";
    }
    if (!HEAP_LIMIT.matcher(operators).find()) {
      long limit =
          Math.min(wantedHeap(pages), Math.max(machine / 2, machine * 19 / 20 - OUTSIDE_HEAP));
      // Unused heap is not resident. Each time that G1 enlarges it, it touches more than it needs.
      long initial = (pages > MAX_SMALL_CACHE ? pages : Math.min(pages, MAX_INITIAL_PAGES)) + 64;
      flags += " -Xmx" + limit + "m -Xms" + Math.min(limit, initial) + "m";
    }
    return COLLECTOR.matcher(operators).find() ? flags : flags + " " + collector();
  }

  private String collector() {
    if (pages > MAX_SMALL_CACHE) {
      // Regions are large because a body over half a region takes whole regions. Without a cap,
      // the young generation grows until it doubles the process. So does the heap, if a burst of
      // misses is let count as too much time spent collecting.
      return "-XX:+UseG1GC -XX:G1HeapRegionSize=32m -XX:MaxGCPauseMillis=10 -XX:MaxNewSize="
          + (pages > MAX_CACHE_FOR_LEAST_YOUNG ? 128 : 64)
          + "m -XX:GCTimeRatio=1";
    }
    // Both of these collect before they grow the heap, and so keep it near what is live.
    return "-Xmn32m -XX:MinHeapFreeRatio=15 -XX:MaxHeapFreeRatio=30 "
        + (isAtLeast("22")
            ? "-XX:+UseG1GC -XX:G1HeapRegionSize=8m -XX:GCTimeRatio=1 -XX:-G1UseAdaptiveIHOP"
                + " -XX:InitiatingHeapOccupancyPercent=70"
            : "-XX:+UseSerialGC -XX:MarkSweepDeadRatio=0");
  }

  private boolean isAtLeast(String version) {
    return java.compareToIgnoreOptional(Runtime.Version.parse(version)) >= 0;
  }

  /** A small cache's limit is generous, so that a few huge pages can be parsed at once. */
  private static long wantedHeap(long pages) {
    return pages > MAX_SMALL_CACHE ? pages * 4 / 3 + 512 : pages + 1280;
  }

  /** Refuses at the start a heap that would run out once the cache is full. */
  static Settings requireRoom(Settings settings) {
    long pages = megabytes(settings.store().memory());
    long heap = Runtime.getRuntime().maxMemory() >> 20;
    long sites = settings.sites().size() / SITES_PER_MB;
    if (heap < pages + sites + HEAP_BESIDE_PAGES) {
      throw new BadSettings(
          ("pages.memory is %dMB, but Java's heap is only %dMB. Lower pages.memory, give the"
                  + " machine or container more memory, or restart with a larger heap, as in"
                  + " INLAY_JAVA_OPTS=-Xmx%dm")
              .formatted(pages, heap, pages * 4 / 3 + sites + 2 * HEAP_BESIDE_PAGES));
    }
    return settings;
  }

  private static long megabytes(long bytes) {
    return (bytes + (1 << 20) - 1) >> 20;
  }
}
