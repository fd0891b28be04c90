package inlay.cli.crawl;

import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Url;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a list with one URL a line, as an editor or a spreadsheet saves it.
 *
 * <p>A comma or semicolon may belong to a URL. It therefore ends one only in a table: where the
 * line has as many cells as the heading above the first URL, or where its URL is quoted or comes
 * later.
 */
final class UrlList {
  private static final int MAX_LINE = 65_536;
  private static final int MAX_HEADINGS = 20;
  private static final String SEPARATORS = "\t;|,";
  private static final String BLANK = "[\\s\\p{Z}\\p{Cf}\\x1a]";
  private static final Pattern PADDING =
      Pattern.compile("^" + BLANK + "++|(?<!" + BLANK + ")" + BLANK + "++$");
  private static final Pattern EMPTY_CELLS = Pattern.compile("(?<![\\s,;])[\\s,;]++$");
  private static final Pattern QUOTED = Pattern.compile("([\"'])(.*)\\1");
  private static final Pattern START = Pattern.compile("(?i)[\"']?(https?://|/)");
  private static final Pattern MEANT_AS_URL =
      Pattern.compile(
          "://|(^|[\"'\\s,;|])/\\w|\\w\\.[a-zA-Z]{2,}(:\\d+)?/|^[\\w.-]+\\.[a-zA-Z]{2,}$");
  private static final Pattern SPACE = Pattern.compile("[\\s\\p{Z}\\p{Cc}]");

  private final String name;
  private final Optional<Url> base;
  private final Consumer<String> notes;
  private String heading = "";
  private int headings;
  private boolean begun;

  /** {@code base} is the site of lines that are paths. */
  UrlList(String name, Optional<Url> base, Consumer<String> notes) {
    this.name = name;
    this.base = base;
    this.notes = notes;
  }

  /** Throws {@link BadSettings} at the first line that is no URL. */
  void read(String text, Consumer<Url> found) {
    Iterator<String> lines = text.lines().iterator();
    for (int number = 1; lines.hasNext(); number++) {
      String line = lines.next();
      try {
        line(line, number).ifPresent(found);
      } catch (IllegalArgumentException e) {
        throw new BadSettings(
            name
                + ":"
                + number
                + ": "
                + e.getMessage()
                + ", not \""
                + ReportText.quote(line.strip(), 80)
                + "\"");
      }
    }
  }

  private Optional<Url> line(String raw, int number) {
    if (raw.length() > MAX_LINE) {
      throw new IllegalArgumentException("expected one URL a line");
    }
    String line = trim(raw);
    if (line.startsWith("#")
        || line.startsWith("```")
        || line.chars().allMatch(c -> (SEPARATORS + " \"").indexOf(c) >= 0)) {
      return Optional.empty();
    }
    if (!begun
        && !START.matcher(line).lookingAt()
        && !MEANT_AS_URL.matcher(line).find()
        && ++headings <= MAX_HEADINGS) {
      heading = line;
      notes.accept(
          name + ":" + number + ": taking \"" + ReportText.quote(line, 60) + "\" for a heading");
      return Optional.empty();
    }
    begun = true;
    String url = cell(line);
    if (SPACE.matcher(url).find()) {
      throw new IllegalArgumentException(
          "expected one URL a line, with any space in it written as %20");
    }
    if (url.startsWith("/") && !url.startsWith("//")) {
      return Optional.of(
          Url.parse(
              base.orElseThrow(
                          () ->
                              new IllegalArgumentException(
                                  "expected a whole URL, or --base to say which site paths are on"))
                      .site()
                  + url));
    }
    return Optional.of(Url.parse(url));
  }

  private String cell(String commented) {
    String line = trim(commented.split("\\s#", 2)[0]);
    boolean bareUrlFirst = START.matcher(line).lookingAt() && line.charAt(0) != '"';
    for (int i = 0; i < SEPARATORS.length(); i++) {
      char separator = SEPARATORS.charAt(i);
      List<String> cells = cells(line, separator);
      Optional<String> url =
          cells.stream().filter(cell -> START.matcher(cell).lookingAt()).findFirst();
      boolean table =
          separator == '\t' || !bareUrlFirst || cells.size() == cells(heading, separator).size();
      if (cells.size() > 1 && table && url.isPresent()) {
        return url.get();
      }
    }
    return unquote(EMPTY_CELLS.matcher(line).replaceFirst(""));
  }

  private static List<String> cells(String line, char separator) {
    List<String> cells = new ArrayList<>();
    boolean quoted = false;
    for (int start = 0, at = 0; at <= line.length(); at++) {
      if (at == line.length() || (line.charAt(at) == separator && !quoted)) {
        cells.add(unquote(trim(line.substring(start, at))));
        start = at + 1;
      } else if (line.charAt(at) == '"') {
        quoted = !quoted;
      }
    }
    return cells;
  }

  private static String unquote(String cell) {
    Matcher quoted = QUOTED.matcher(cell);
    return quoted.matches() ? trim(quoted.group(2)) : cell;
  }

  private static String trim(String text) {
    return PADDING.matcher(text).replaceAll("");
  }
}
