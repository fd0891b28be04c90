package inlay.proxy.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.proxy.http.Content;
import inlay.proxy.http.Response;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins the metrics of the node and of its sites into one scrape. Each site has a registry of its
 * own, which goes when the site does. The label {@code site} is added here, and only on a node with
 * several.
 */
public final class NodeMetrics implements AutoCloseable {
  private static final String LABEL = "site=\"";

  /** Made at the first scrape, because JMX is slow to load. */
  private @Nullable JvmMeters jvm;

  /**
   * {@code sites} gives each site's scrape by its name, which needs no escaping. Hundreds of them
   * make megabytes, so they are read one at a time, and never joined into one text.
   */
  public synchronized Response scrape(Gauges node, Map<String, Supplier<String>> sites) {
    if (jvm == null) {
      jvm = new JvmMeters();
    }
    Stream<? extends CharSequence> ofSites =
        sites.size() == 1 ? sites.values().stream().map(Supplier::get) : labelled(sites).stream();
    List<byte[]> parts =
        Stream.concat(ofSites, Stream.of(node.scrape(), jvm.scrape()))
            .map(part -> part.toString().getBytes(UTF_8))
            .toList();
    return Response.own(200, "text/plain; version=0.0.4; charset=utf-8", new byte[0])
        .with(new Content.Whole(Body.of(Coding.IDENTITY, parts)));
  }

  /** The format wants all series of a metric together, under one HELP line and one TYPE line. */
  private static Collection<StringBuilder> labelled(Map<String, Supplier<String>> sites) {
    Map<String, StringBuilder> byHelp = new LinkedHashMap<>();
    sites.forEach(
        (site, scrape) -> {
          var metric = new StringBuilder();
          boolean first = false;
          for (String line : scrape.get().split("\n", 0)) {
            if (line.startsWith("# HELP ")) {
              first = !byHelp.containsKey(line);
              metric = byHelp.computeIfAbsent(line, help -> new StringBuilder());
            }
            if (!line.startsWith("#")) {
              metric.append(withLabel(line, site)).append('\n');
            } else if (first) {
              metric.append(line).append('\n');
            }
          }
        });
    return byHelp.values();
  }

  private static String withLabel(String series, String site) {
    int brace = series.indexOf('{');
    if (brace < 0) {
      int space = series.indexOf(' ');
      return series.substring(0, space) + "{" + LABEL + site + "\"}" + series.substring(space);
    }
    return series.startsWith(Metric.BUILD_INFO.exposed())
        ? series
        : series.substring(0, brace + 1) + LABEL + site + "\"," + series.substring(brace + 1);
  }

  @Override
  public synchronized void close() {
    if (jvm != null) {
      jvm.close();
    }
  }
}
