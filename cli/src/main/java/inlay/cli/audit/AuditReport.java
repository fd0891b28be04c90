package inlay.cli.audit;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import inlay.cli.audit.Finding.Level;
import inlay.cli.crawl.ReportText;
import inlay.proxy.http.Url;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that an audit found, the gravest first, with each finding once and the pages that have it.
 */
public final class AuditReport {
  private static final Comparator<Finding> GRAVEST_FIRST =
      Comparator.comparing(Finding::level)
          .thenComparing(Finding::kind)
          .thenComparing(Finding::message)
          .thenComparing(finding -> String.join("\n", finding.diff()));

  private final Map<Finding, Set<String>> findings = new TreeMap<>(GRAVEST_FIRST);
  private final Set<Url> compared = new HashSet<>();
  private long tried;
  private long requests;

  synchronized void add(Finding finding, Object... where) {
    findings
        .computeIfAbsent(finding, first -> new TreeSet<>())
        .addAll(Stream.of(where).map(Object::toString).toList());
  }

  synchronized void compared(Url url) {
    compared.add(url);
  }

  /** An audit that could compare nothing has shown nothing, and must not pass. */
  synchronized void finish(long urlsTried, long requestsMade) {
    tried = urlsTried;
    requests = requestsMade;
    if (compared.isEmpty() && passes(Level.ERROR)) {
      add(
          new Finding(
              Level.ERROR,
              "nothing",
              "None of these pages would be stored, so no readers were compared."));
    }
  }

  /** Whether every finding is milder than {@code mildestFailure}. */
  public synchronized boolean passes(Level mildestFailure) {
    return findings.keySet().stream()
        .allMatch(finding -> finding.level().compareTo(mildestFailure) > 0);
  }

  /** Shows at most {@code maxListed} diffs for each message, and as many pages for each diff. */
  public synchronized String text(int maxListed) {
    var text = new StringBuilder();
    Map<String, Integer> shown = new HashMap<>();
    long hidden = 0;
    for (Map.Entry<Finding, Set<String>> entry : findings.entrySet()) {
      Finding finding = entry.getKey();
      if (shown.merge(finding.message(), 1, Integer::sum) > maxListed) {
        hidden++;
        continue;
      }
      text.append("%s (%s) %s\n".formatted(finding.level(), finding.kind(), finding.message()));
      finding.diff().forEach(line -> text.append("  ").append(line).append('\n'));
      text.append(ReportText.list(entry.getValue(), maxListed)).append('\n');
    }
    if (hidden > 0) {
      text.append("Left out: ")
          .append(ReportText.count(hidden, "similar finding"))
          .append(", which --verbose shows.\n\n");
    }
    String counts =
        Stream.of(Level.values())
            .map(
                level ->
                    level == Level.TAILORED
                        ? count(level) + " tailored"
                        : ReportText.count(count(level), level.label()))
            .collect(Collectors.joining(", "));
    return text
        + String.format(
            Locale.ROOT,
            "Compared readers on %,d of %s, in %s: %s",
            compared.size(),
            ReportText.count(tried, "URL"),
            ReportText.count(requests, "request"),
            counts);
  }

  public synchronized String json(Level mildestFailure) {
    ObjectNode root = new ObjectMapper().createObjectNode();
    root.put("passed", passes(mildestFailure))
        .put("urls", tried)
        .put("compared", compared.size())
        .put("requests", requests);
    ArrayNode list = root.putArray("findings");
    findings.forEach(
        (finding, urls) -> {
          ObjectNode entry =
              list.addObject()
                  .put("level", finding.level().label())
                  .put("kind", finding.kind())
                  .put("message", finding.message());
          finding.diff().forEach(entry.putArray("diff")::add);
          urls.forEach(entry.putArray("urls")::add);
        });
    return root.toPrettyString();
  }

  private long count(Level level) {
    return findings.keySet().stream().filter(finding -> finding.level() == level).count();
  }
}
