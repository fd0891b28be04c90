package inlay.cli.audit;

import inlay.cli.audit.Finding.Level;
import inlay.cli.crawl.ReportText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;

/** Looks in a page for nonces, and at its canonical and robots tags. */
final class PageChecks {
  private static final int MOST_NONCES = 20;

  /**
   * A name that says so and a value with a digit: in a script, an attribute, a URL or a form's
   * field.
   */
  private static final Pattern NONCE =
      Pattern.compile(
          "(?i)(?<![\\w-])((?=[\\w-]{0,40}(?:(?<!an)nonce|csrf|xsrf))[\\w-]{4,60}+)\\\\?[\"']?\\s{0,3}(?:[=:]|(?:value|content)=)\\s{0,3}\\\\?[\"']?((?=[a-z+/_-]{0,200}\\d)[\\w+/=-]{8,200}+)");

  private PageChecks() {}

  /** {@code again} is a second render for the same reader. */
  static List<Finding> nonces(String html, String again) {
    Map<String, String> later = nonces(again);
    return nonces(html).entrySet().stream()
        .map(
            nonce ->
                nonce.getValue().equals(later.get(nonce.getKey()))
                    ? new Finding(
                        Level.NOTE,
                        "nonce",
                        "The nonce \""
                            + nonce.getKey()
                            + "\" is stored with the page, and must stay valid for as long as the page is served.")
                    : new Finding(
                        Level.WARNING,
                        "nonce",
                        "The nonce \""
                            + nonce.getKey()
                            + "\" is new on each render, but all readers of the stored page would get the same one. Fetch it with a script, or bypass the page."))
        .toList();
  }

  private static Map<String, String> nonces(String html) {
    Map<String, String> nonces = new LinkedHashMap<>();
    for (Matcher nonce = NONCE.matcher(html); nonces.size() < MOST_NONCES && nonce.find(); ) {
      nonces.putIfAbsent(nonce.group(1), nonce.group(2));
    }
    return nonces;
  }

  static List<Finding> forSearchEngines(String html, boolean hygiene) {
    Document page = Jsoup.parse(html);
    return Stream.concat(
            once(
                page.select("link[rel~=(?i)(^|\\s)canonical(\\s|$)]").size(),
                "canonical",
                "canonical link",
                hygiene),
            once(page.select("meta[name=robots]").size(), "robots", "robots tag", hygiene))
        .toList();
  }

  private static Stream<Finding> once(int count, String kind, String name, boolean hygiene) {
    String has = "The page has " + (count == 0 ? "no " + name : ReportText.count(count, name));
    if (count == 0) {
      return Stream.of(new Finding(Level.NOTE, kind, has + "."));
    }
    if (count == 1) {
      return Stream.empty();
    }
    return Stream.of(
        hygiene
            ? new Finding(Level.NOTE, kind, has + ", of which pages.hygiene leaves one.")
            : new Finding(
                Level.WARNING, kind, has + ". Remove all but one, or set pages.hygiene."));
  }
}
