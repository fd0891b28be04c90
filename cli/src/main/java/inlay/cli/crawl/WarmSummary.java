package inlay.cli.crawl;

import inlay.proxy.http.Url;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** What came of warming. A URL may be stored as several copies, one for each class of device. */
public final class WarmSummary {
  private final Map<String, Set<String>> notStored = new TreeMap<>();
  private final Map<String, Set<String>> failed = new TreeMap<>();
  private List<String> unread = List.of();
  private Optional<String> stopped = Optional.empty();
  private long tried;
  private long stored;
  private long present;

  synchronized void tried() {
    tried++;
  }

  synchronized void cached(boolean justNow) {
    stored += justNow ? 1 : 0;
    present += justNow ? 0 : 1;
  }

  synchronized void notStored(Url link, String why) {
    notStored.computeIfAbsent(why, first -> new TreeSet<>()).add(link.toString());
  }

  synchronized void failed(Url link, String why) {
    failed.computeIfAbsent(why, first -> new TreeSet<>()).add(link.toString());
  }

  synchronized void stopped(String why) {
    stopped = Optional.of(why);
  }

  /** Adds the parts of sitemaps that could not be read. */
  public synchronized void unread(List<String> problems) {
    unread = problems;
  }

  /** Why the run ended early, if it did. */
  public synchronized Optional<String> stopped() {
    return stopped;
  }

  /** Whether nothing failed, and something is now cached. */
  public synchronized boolean isSuccess() {
    return failed.isEmpty() && unread.isEmpty() && stopped.isEmpty() && stored + present > 0;
  }

  /** With {@code all}, names every URL, and not just a few for each reason. */
  public synchronized String text(boolean all) {
    var text = new StringBuilder();
    notStored.forEach((why, urls) -> group(text, "Not stored", why, urls, all));
    failed.forEach((why, urls) -> group(text, "Failed", why, urls, all));
    if (!unread.isEmpty()) {
      text.append("Could not read:\n").append(ReportText.some(unread, all));
    }
    return text
        + String.format(
            Locale.ROOT,
            "Warmed %s: %,d %s stored, %,d already cached; %s not stored, %,d failed\n",
            ReportText.count(tried, "URL"),
            stored,
            stored == 1 ? "copy" : "copies",
            present,
            ReportText.count(urls(notStored), "URL"),
            urls(failed));
  }

  private static void group(
      StringBuilder text, String title, String why, Set<String> urls, boolean all) {
    text.append(title)
        .append(", ")
        .append(ReportText.count(urls.size(), "URL"))
        .append(": ")
        .append(why)
        .append('\n')
        .append(ReportText.some(urls, all));
  }

  private static long urls(Map<String, Set<String>> groups) {
    return groups.values().stream().flatMap(Collection::stream).distinct().count();
  }
}
