package inlay.proxy.cdn;

import inlay.proxy.http.Headers;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a stored page's Cache-Control tells browsers. A page leaves for a CDN without Age, which not
 * every CDN subtracts from its lifetime, so its age comes off {@code max-age} instead.
 *
 * @param others the directives but {@code max-age}
 * @param maxAge in seconds; negative for none
 */
record BrowserCaching(String others, long maxAge) {
  private static final Pattern MAX_AGE = Pattern.compile("max-age=\"?(\\d{1,10})\"?");

  /** {@code shared} if the CDN reads the same header, and would obey no-cache. */
  static BrowserCaching of(Headers page, boolean shared) {
    List<String> directives = new ArrayList<>(page.tokens(HeaderDialect.CACHE_CONTROL));
    long maxAge =
        directives.stream()
            .map(MAX_AGE::matcher)
            .filter(Matcher::matches)
            .mapToLong(found -> Long.parseLong(found.group(1)))
            .findFirst()
            .orElse(-1);
    directives.removeIf(each -> each.startsWith("max-age") || each.startsWith("s-maxage"));
    if (shared) {
      directives.removeIf(each -> each.startsWith("stale-while-revalidate"));
      if (directives.remove("no-cache")) {
        directives.remove("must-revalidate");
        directives.add("must-revalidate");
        maxAge = 0;
      }
    }
    return new BrowserCaching(String.join(", ", directives), maxAge);
  }

  String at(long ageSeconds) {
    if (maxAge < 0) {
      return others;
    }
    return (others.isEmpty() ? "max-age=" : others + ", max-age=")
        + Math.max(0, maxAge - ageSeconds);
  }
}
