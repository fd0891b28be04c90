package inlay.cli.audit;

import inlay.cli.crawl.ReportText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells what depends on the reader from what changes on every render.
 *
 * <p>It counts lines, words and pairs of words in several renders for each of two readers. One that
 * is always commoner for one reader than it ever is for the other is that reader's. A clock or a
 * random token is in some renders of both, or in one alone, and so drops out, even from a line that
 * also holds a leak. Counting takes linear time, where a shortest diff may take quadratic.
 */
final class ResponseDiff {
  private static final int MOST_LINES = 3;
  private static final int WIDTH = 110;
  private static final int LEAD = 45;

  private ResponseDiff() {}

  /** A few lines of each side that show the difference; empty if there is none. */
  static List<String> between(List<Rendering> first, List<Rendering> second) {
    if (first.stream()
        .map(Rendering::lines)
        .anyMatch(second.stream().map(Rendering::lines).toList()::contains)) {
      return List.of();
    }
    Set<String> steady = steadyLines(Stream.concat(first.stream(), second.stream()).toList());
    List<Rendering> mine = first.stream().map(render -> render.without(steady)).toList();
    List<Rendering> theirs = second.stream().map(render -> render.without(steady)).toList();
    List<String> diff = Stream.concat(own("- ", mine, theirs), own("+ ", theirs, mine)).toList();
    return diff.isEmpty() ? reordered(first, second, steady) : diff;
  }

  /** The lines that every render has equally often. They are most of a page, and are skipped. */
  private static Set<String> steadyLines(List<Rendering> all) {
    Map<String, Integer> counts = all.get(0).lineCounts();
    Set<String> steady = new HashSet<>(counts.keySet());
    for (Rendering other : all) {
      steady.removeIf(line -> !Objects.equals(counts.get(line), other.lineCounts().get(line)));
    }
    return steady;
  }

  private static Stream<String> own(String mark, List<Rendering> mine, List<Rendering> theirs) {
    Set<String> distinctive = new HashSet<>();
    for (String feature : mine.get(0).counts().keySet()) {
      if (isCommoner(feature, mine, theirs)) {
        distinctive.add(feature);
      }
    }
    if (distinctive.isEmpty()) {
      return Stream.empty();
    }
    Set<String> shown = new HashSet<>();
    List<String> lines = new ArrayList<>();
    for (String line : mine.get(0).lines()) {
      String whole = Rendering.asFeature(line);
      boolean alsoTheirs = theirs.stream().anyMatch(other -> other.count(whole) > 0);
      int at = alsoTheirs ? -1 : firstDistinctive(line, distinctive, theirs.get(0));
      if ((at >= 0 || distinctive.contains(whole)) && shown.add(line)) {
        lines.add(mark + excerpt(line, at));
      }
    }
    return lines.size() <= MOST_LINES
        ? lines.stream()
        : Stream.concat(
            lines.stream().limit(MOST_LINES),
            Stream.of(
                mark + "(and " + ReportText.count(lines.size() - MOST_LINES, "more line") + ")"));
  }

  private static boolean isCommoner(String feature, List<Rendering> mine, List<Rendering> theirs) {
    int most = theirs.stream().mapToInt(other -> other.count(feature)).max().orElse(0);
    return mine.stream().allMatch(own -> own.count(feature) > most);
  }

  /** Prefers what the other reader lacks altogether, since a common word may stand anywhere. */
  private static int firstDistinctive(String line, Set<String> distinctive, Rendering other) {
    int[] first = {-1, -1};
    Rendering.words(
        line,
        (word, at) -> {
          if (distinctive.contains(word)) {
            int rank = other.count(word) == 0 ? 0 : 1;
            first[rank] = first[rank] < 0 ? at : first[rank];
          }
        });
    return first[0] >= 0 ? first[0] : first[1];
  }

  /** The same lines, in one order for one reader and in another for the other. */
  private static List<String> reordered(
      List<Rendering> first, List<Rendering> second, Set<String> steady) {
    List<List<String>> mine = orders(first, steady);
    List<List<String>> theirs = orders(second, steady);
    for (int i = 0; mine.size() == 1 && theirs.size() == 1 && i < mine.get(0).size(); i++) {
      if (!mine.get(0).get(i).equals(theirs.get(0).get(i))) {
        return List.of(
            "- " + excerpt(mine.get(0).get(i), 0), "+ " + excerpt(theirs.get(0).get(i), 0));
      }
    }
    return List.of();
  }

  private static List<List<String>> orders(List<Rendering> renders, Set<String> steady) {
    return renders.stream()
        .map(render -> render.lines().stream().filter(steady::contains).toList())
        .distinct()
        .toList();
  }

  private static String excerpt(String line, int at) {
    int start = line.length() <= WIDTH ? 0 : Math.max(0, at - LEAD);
    return (start > 0 ? "..." : "") + ReportText.quote(line.substring(start), WIDTH);
  }
}
