package inlay.cli.crawl;

import inlay.proxy.http.Url;
import inlay.proxy.policy.Reason;
import inlay.proxy.status.Advice;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The results of warming. A URL may be stored as several copies, one for each class of device. */
public final class WarmSummary {
  private final Map<String, Set<String>> notStored = new TreeMap<>();
  private final Map<String, Set<String>> failed = new TreeMap<>();
  private final Map<String, String> fixes = new HashMap<>();
  private final List<String> unread = new ArrayList<>();
  private long tried;
  private long stored;
  private long present;

  /** Adds the parts of sitemaps that could not be read. */
  public synchronized void unread(List<String> problems) {
    unread.addAll(problems);
  }

  synchronized void tried() {
    tried++;
  }

  synchronized void stored() {
    stored++;
  }

  synchronized void alreadyCached() {
    present++;
  }

  synchronized void notStored(Url url, Reason reason) {
    String why = reason.meaning() + " (" + reason.label() + ")";
    fixes.put(why, "  " + Advice.fix(reason) + "\n");
    notStored(url, why);
  }

  synchronized void notStored(Url url, String why) {
    notStored.computeIfAbsent(why, first -> new TreeSet<>()).add(url.toString());
  }

  synchronized void failed(Url url, String why) {
    failed.computeIfAbsent(why, first -> new TreeSet<>()).add(url.toString());
  }

  /** Whether nothing failed, and something is now cached. */
  public synchronized boolean isSuccess() {
    return failed.isEmpty() && unread.isEmpty() && stored + present > 0;
  }

  public synchronized String text(int maxListed) {
    var text = new StringBuilder();
    notStored.forEach((why, urls) -> group(text, "Not stored", why, urls, maxListed));
    failed.forEach((why, urls) -> group(text, "Failed", why, urls, maxListed));
    if (!unread.isEmpty()) {
      text.append("Could not read:\n").append(ReportText.list(unread, maxListed));
    }
    return text
        + String.format(
            Locale.ROOT,
            "Warmed %s: %,d %s stored, %,d already cached; %s not stored, %,d failed",
            ReportText.count(tried, "URL"),
            stored,
            stored == 1 ? "copy" : "copies",
            present,
            ReportText.count(urls(notStored), "URL"),
            urls(failed));
  }

  private void group(
      StringBuilder text, String title, String why, Set<String> urls, int maxListed) {
    text.append(title + ", " + ReportText.count(urls.size(), "URL") + ": " + why + "\n");
    text.append(ReportText.list(urls, maxListed)).append(fixes.getOrDefault(why, ""));
  }

  private static long urls(Map<String, Set<String>> groups) {
    return groups.values().stream().flatMap(Collection::stream).distinct().count();
  }
}
