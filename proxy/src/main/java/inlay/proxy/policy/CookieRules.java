package inlay.proxy.policy;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a request's cookies mean for the cache. Reads the header by hand, since decoders
 * drop odd cookies silently.
 */
final class CookieRules {

  private final NamePatterns harmless;
  private final NamePatterns session;
  private final NamePatterns keyed;
  private final boolean ignoreUnknown;

  CookieRules(PolicySettings settings) {
    this.harmless = NamePatterns.shipped("harmless-cookies", settings.harmlessCookies());
    this.session = NamePatterns.shipped("session-cookies", settings.sessionCookies());
    this.keyed = new NamePatterns(settings.keyedCookies());
    this.ignoreUnknown = settings.ignoreUnknownCookies();
  }

  /** Gives a bypass, or else what {@code toKey} makes of the keyed cookies, which may be none. */
  Decision decide(@Nullable String header, Function<String, Decision> toKey) {
    if (header == null) {
      return toKey.apply("");
    }
    List<String> inKey = new ArrayList<>(0);
    String unknown = null;
    for (int start = 0, end; start < header.length(); start = end + 1) {
      int semicolon = header.indexOf(';', start);
      end = semicolon < 0 ? header.length() : semicolon;
      int nameEnd = start;
      while (nameEnd < end && header.charAt(nameEnd) != '=') {
        nameEnd++;
      }
      String name = header.substring(start, nameEnd).strip();
      String folded = name.toLowerCase(Locale.ROOT);
      if (session.contains(folded)) {
        return new Decision.Bypass(Reason.SESSION, name);
      } else if (keyed.contains(folded)) {
        inKey.add(header.substring(start, end).strip());
      } else if (unknown == null
          && !ignoreUnknown
          && !name.isEmpty()
          && !harmless.contains(folded)) {
        unknown = name;
      }
    }
    if (unknown != null) {
      return new Decision.Bypass(Reason.COOKIE, unknown);
    }

    inKey.sort(Comparator.comparing(Targets::name));
    return toKey.apply(String.join("; ", inKey));
  }
}
