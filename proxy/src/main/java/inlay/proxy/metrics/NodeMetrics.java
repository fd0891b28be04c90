package inlay.proxy.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.proxy.http.Response;
import java.util.LinkedHashMap;
import java.util.Map;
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

  /** {@code sites} has each site's scrape by its name, which needs no escaping. */
  public synchronized Response scrape(Gauges node, Map<String, String> sites) {
    if (jvm == null) {
      jvm = new JvmMeters();
    }
    String ofSites = sites.size() == 1 ? String.join("", sites.values()) : labelled(sites);
    byte[] text = (ofSites + node.scrape() + jvm.scrape()).getBytes(UTF_8);
    return Response.own(200, "text/plain; version=0.0.4; charset=utf-8", text);
  }

  /** The format wants all series of a metric together, under one HELP line and one TYPE line. */
  private static String labelled(Map<String, String> sites) {
    Map<String, StringBuilder> byHelp = new LinkedHashMap<>();
    sites.forEach(
        (site, scrape) -> {
          var metric = new StringBuilder();
          boolean first = false;
          for (String line : scrape.split("\n", 0)) {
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
    return String.join("", byHelp.values());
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
