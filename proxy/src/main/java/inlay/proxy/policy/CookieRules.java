package inlay.proxy.policy;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Sorts a request's cookies. Reads the header by hand, since decoders drop odd cookies silently.
 */
final class CookieRules {
  /**
   * What a Cookie header means for the cache.
   *
   * @param keyed the cookies that are part of the key, and that the origin therefore gets
   */
  record Sorted(Decision.@Nullable Bypass bypass, String keyed) {
    static final Sorted HARMLESS = new Sorted(null, "");
  }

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

  Sorted sort(@Nullable String header) {
    if (header == null) {
      return Sorted.HARMLESS;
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
        return new Sorted(new Decision.Bypass(Reason.SESSION, name), "");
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
      return new Sorted(new Decision.Bypass(Reason.COOKIE, unknown), "");
    }
    if (inKey.isEmpty()) {
      return Sorted.HARMLESS;
    }
    inKey.sort(Comparator.comparing(Targets::name));
    return new Sorted(null, String.join("; ", inKey));
  }
}
