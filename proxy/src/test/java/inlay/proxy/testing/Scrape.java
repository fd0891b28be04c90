package inlay.proxy.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** What a node's {@code /metrics} said. */
public record Scrape(String text) {
  /** As it would be without a {@link BusySite}. */
  public static Scrape of(TestNode node) {
    return new Scrape(
        node.admin("GET", "/metrics", null)
            .text()
            .replaceAll("(?m)^.*site=\"" + BusySite.NAME + "\".*\n", "")
            .replaceAll("(?<!build_info)\\{site=\"inlay\",?", "{")
            .replace("{} ", " "));
  }

  /** Of the one series with this name and these labels, which are in order of name. */
  public double value(String series) {
    String start = series.replace('\'', '"') + " ";
    List<String> lines = text.lines().filter(line -> line.startsWith(start)).toList();
    assertThat(lines).as(series).hasSize(1);
    return Double.parseDouble(lines.get(0).substring(start.length()));
  }
}
