package inlay.cli.crawl;

import java.util.Collection;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Small pieces of the commands' reports. */
public final class ReportText {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}]");

  private ReportText() {}

  /** Such as "1 page" and "1,200 pages". */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Shortens text from a file or a site, and removes its control characters. */
  public static String quote(String text, int longest) {
    String shown = text.length() > longest ? text.substring(0, longest) + "..." : text;
    return CONTROL.matcher(shown).replaceAll(" ");
  }

  /** The first {@code maxListed} items, each on an indented line, and a count of the rest. */
  public static String list(Collection<?> items, int maxListed) {
    int named = Math.min(items.size(), maxListed);
    return items.stream()
            .limit(named)
            .map(item -> "    " + item + "\n")
            .collect(Collectors.joining())
        + (named == items.size()
            ? ""
            : String.format(Locale.ROOT, "    and %,d more\n", items.size() - named));
  }
}
