package inlay.cli.crawl;

import java.util.Collection;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Small pieces of the commands' reports. */
public final class ReportText {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}]");
  private static final int MOST_NAMED = 5;

  private ReportText() {}

  /** Such as "1 page" and "1,200 pages". */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Text from a file or a site, cut short and with nothing that a terminal would obey. */
  public static String quote(String text, int longest) {
    String shown = text.length() > longest ? text.substring(0, longest) + "..." : text;
    return CONTROL.matcher(shown).replaceAll(" ");
  }

  /** The first few, or all, each on an indented line. */
  public static String some(Collection<?> items, boolean all) {
    int named = all ? items.size() : Math.min(items.size(), MOST_NAMED);
    return items.stream()
            .limit(named)
            .map(item -> "    " + item + "\n")
            .collect(Collectors.joining())
        + (named == items.size()
            ? ""
            : String.format(Locale.ROOT, "    and %,d more\n", items.size() - named));
  }
}
