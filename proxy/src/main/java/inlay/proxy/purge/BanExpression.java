package inlay.proxy.purge;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Reads the names out of a ban expression. Senders write these as regular expressions for Varnish
 * to run over a header, but nearly all are lists: {@code a|b}, {@code a b}, {@code
 * (^|,)(a|b)(,|$)}. Some escape their names and some do not, so a dot is always a dot.
 */
final class BanExpression {
  private static final String GAP = "(?:,| |\\\\s|\\[(?:,| |\\\\s){1,3}])";
  private static final Pattern BOUNDARY =
      Pattern.compile(
          String.join(
              "|",
              "\\((?:\\?:)?(?:\\^\\|" + GAP + "|" + GAP + "\\|[$^]|\\$\\|" + GAP + ")\\)",
              "\\(,\\.\\+\\)\\?\\$",
              "\\\\[bs]"));

  private BanExpression() {}

  /** The names, or nothing if the expression can match more than a list could. */
  static Optional<List<String>> in(String expression) {
    String text = BOUNDARY.matcher(expression).replaceAll(" ").replace("(?:", "(");
    List<String> names = new ArrayList<>();
    var name = new StringBuilder();
    boolean closed = false;
    int at = 0;
    while (at <= text.length()) {
      char c = at < text.length() ? text.charAt(at) : ' ';
      at++;
      if (c == '|' || c == ',' || c == ' ' || c == '\t') {
        if (!name.isEmpty()) {
          names.add(name.toString());
        }
        name.setLength(0);
        closed = false;
      } else if (c == ')' || c == '$') {
        closed = true;
      } else if (closed || "*+?[]{}".indexOf(c) >= 0) {
        return Optional.empty();
      } else if (c == '(' || c == '^') {
        if (!name.isEmpty()) {
          return Optional.empty();
        }
      } else if (c != '\\') {
        name.append(c);
      } else if (at == text.length() || Character.isLetterOrDigit(text.charAt(at))) {
        return Optional.empty();
      } else {
        name.append(text.charAt(at++));
      }
    }
    return names.contains(".") ? Optional.empty() : Optional.of(names);
  }
}
