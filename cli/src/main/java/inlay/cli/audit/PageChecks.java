package inlay.cli.audit;

import inlay.cli.audit.Finding.Level;
import inlay.cli.crawl.ReportText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;

/**
 * Looks in a page for nonces, and at its canonical and robots tags.
 *
 * @param hygiene the setting {@code pages.hygiene}
 */
public record PageChecks(boolean hygiene) {
  private static final int MOST_NONCES = 20;
  private static final String STEADY_NONCE =
      "is stored with the page, and must stay valid for as long as the page is served.";
  private static final String CHANGING_NONCE =
      "is new on each render, but all readers of the stored page would get the same one. Fetch it with a script, or bypass the page.";

  /**
   * A name such as nonce or csrf, and a value with a digit, in a script, attribute, URL or form.
   */
  private static final Pattern NONCE =
      Pattern.compile(
          "(?i)(?<![\\w-])((?=[\\w-]{0,40}(?:(?<!an)nonce|csrf|xsrf))[\\w-]{4,60}+)\\\\?[\"']?\\s{0,3}(?:[=:]|(?:value|content)=)\\s{0,3}\\\\?[\"']?((?=[a-z+/_-]{0,200}\\d)[\\w+/=-]{8,200}+)");

  /** {@code again} is a second render for the same reader. */
  static List<Finding> nonces(String html, String again) {
    Map<String, String> later = nonces(again);
    List<Finding> findings = new ArrayList<>();
    nonces(html)
        .forEach(
            (name, value) -> {
              boolean steady = value.equals(later.get(name));
              String message =
                  "The nonce \"" + name + "\" " + (steady ? STEADY_NONCE : CHANGING_NONCE);
              findings.add(new Finding(steady ? Level.NOTE : Level.WARNING, "nonce", message));
            });
    return findings;
  }

  private static Map<String, String> nonces(String html) {
    Map<String, String> nonces = new LinkedHashMap<>();
    for (Matcher nonce = NONCE.matcher(html); nonces.size() < MOST_NONCES && nonce.find(); ) {
      nonces.putIfAbsent(nonce.group(1), nonce.group(2));
    }
    return nonces;
  }

  List<Finding> forSearchEngines(String html) {
    Document page = Jsoup.parse(html);
    int canonicals = page.select("link[rel~=(?i)(^|\\s)canonical(\\s|$)]").size();
    return Stream.concat(
            expectOne(canonicals, "canonical", "canonical link"),
            expectOne(page.select("meta[name=robots]").size(), "robots", "robots tag"))
        .toList();
  }

  private Stream<Finding> expectOne(int count, String kind, String name) {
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
