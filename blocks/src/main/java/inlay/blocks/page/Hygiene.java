package inlay.blocks.page;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jsoup.nodes.Entities;

/**
 * Leaves one canonical link and one robots tag in a page where themes and plugins wrote several.
 *
 * <p>A page that streams is held from its first robots tag to the end of its head. A robots tag
 * that comes after that has been sent stays only if it adds a restriction.
 */
final class Hygiene implements CutFinder {
  private static final Set<String> PERMISSIONS = Set.of("", "all", "index", "follow", "archive");
  private static final Map<String, Long> PREVIEWS = Map.of("none", 0L, "standard", 1L, "large", 2L);
  private static final Pattern CANONICAL = Pattern.compile("(?i)(^|\\s)canonical(\\s|$)");

  private final List<Cut> extraLinks = new ArrayList<>();
  private final List<HtmlTag> robots = new ArrayList<>();
  private final Map<String, String> sent = new HashMap<>();
  private boolean hasCanonical;
  private boolean hasSentRobots;
  private boolean headEnded;

  @Override
  public void accept(HtmlTag tag) {
    if (tag.opens("link") && CANONICAL.matcher(tag.attribute("rel")).find()) {
      if (hasCanonical) {
        extraLinks.add(replace(tag, ""));
      }
      hasCanonical = true;
    } else if (tag.opens("meta") && tag.attribute("name").strip().equalsIgnoreCase("robots")) {
      robots.add(tag);
    }
    headEnded |= tag.endsHead();
  }

  @Override
  public int advance(int tokenized, List<Cut> cuts) {
    if (!headEnded && !robots.isEmpty()) {
      takeLinks(cuts);
      return robots.get(0).start();
    }
    finish(cuts);
    return NOTHING_PENDING;
  }

  @Override
  public void finish(List<Cut> cuts) {
    takeLinks(cuts);
    if (robots.isEmpty()) {
      return;
    }
    Map<String, String> strictest = restrictions(robots);
    if (!hasSentRobots) {
      merge(strictest, cuts);
      sent.putAll(strictest);
      hasSentRobots = true;
    } else if (sent.entrySet().containsAll(strictest.entrySet())) {
      robots.forEach(tag -> cuts.add(replace(tag, "")));
    } else {
      merge(strictest, cuts);
    }
    robots.clear();
  }

  private void takeLinks(List<Cut> cuts) {
    cuts.addAll(extraLinks);
    extraLinks.clear();
  }

  /** Where no single tag holds every restriction, the first is rewritten so that none is lost. */
  private void merge(Map<String, String> strictest, List<Cut> cuts) {
    HtmlTag kept =
        robots.stream()
            .filter(tag -> restrictions(List.of(tag)).equals(strictest))
            .findFirst()
            .orElse(null);
    if (kept == null) {
      kept = robots.get(0);
      String content = Entities.escape(String.join(", ", strictest.values()));
      cuts.add(replace(kept, "<meta name=\"robots\" content=\"" + content + "\" />"));
    }
    for (HtmlTag tag : robots) {
      if (!tag.equals(kept)) {
        cuts.add(replace(tag, ""));
      }
    }
  }

  private static Cut replace(HtmlTag tag, String text) {
    return new Cut(tag.start(), tag.end(), null, text);
  }

  /** By name, the strictest form of each directive that forbids or limits something. */
  private static Map<String, String> restrictions(List<HtmlTag> tags) {
    Map<String, String> strictest =
        tags.stream()
            .flatMap(tag -> Arrays.stream(tag.attribute("content").split(",", -1)))
            .map(directive -> directive.strip().toLowerCase(Locale.ROOT))
            .flatMap(d -> d.equals("none") ? Stream.of("noindex", "nofollow") : Stream.of(d))
            .filter(directive -> !PERMISSIONS.contains(directive))
            .collect(
                Collectors.toMap(
                    directive -> directive.split(":", 2)[0].strip(),
                    directive -> directive,
                    (a, b) -> allowance(b) < allowance(a) ? b : a,
                    LinkedHashMap::new));
    if (strictest.containsKey("noindex")) {
      strictest.keySet().removeIf(name -> name.startsWith("max-"));
    }
    return strictest;
  }

  private static long allowance(String directive) {
    String value = directive.substring(directive.indexOf(':') + 1).strip();
    return value.matches("\\d{1,9}")
        ? Long.parseLong(value)
        : PREVIEWS.getOrDefault(value, Long.MAX_VALUE);
  }
}
