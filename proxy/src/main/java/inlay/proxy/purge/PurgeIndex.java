package inlay.proxy.purge;

import com.google.re2j.Pattern;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * When each URL, tag, prefix and pattern was last purged. Judging a page costs a few lookups,
 * however many purges there have been.
 *
 * <p>One thread at a time writes; any may read. Whatever is forgotten is first covered by something
 * wider (old entries by the floor, an old pattern by a prefix), and a reader looks at the wider
 * thing last, so a race can only make a verdict harsher.
 */
final class PurgeIndex {
  private static final long BUDGET = 24 << 20;
  private static final int ENTRY_OVERHEAD = 128;
  private static final int MOST_PATTERNS = 16;
  private static final int MOST_INSTRUCTIONS = 2 * Regexes.LARGEST_PROGRAM;

  /**
   * Longer URLs are matched only against a pattern's literal prefix, which bounds the cost of
   * matching.
   */
  private static final int LONGEST_MATCHED = 1_024;

  private final Map<String, PurgeTimes> tags = new ConcurrentHashMap<>();
  private final Map<String, PurgeTimes> urls = new ConcurrentHashMap<>();
  private final ConcurrentNavigableMap<String, PurgeTimes> prefixes = new ConcurrentSkipListMap<>();
  private final List<Map<String, PurgeTimes>> maps = List.of(tags, urls, prefixes);
  private final long budget;
  private long bytes;

  private volatile List<Rule> patterns = List.of();
  private volatile PurgeTimes everything = PurgeTimes.NEVER;
  private volatile long lastTag = Long.MIN_VALUE;
  private volatile long lastPrefix = Long.MIN_VALUE;
  private volatile long floor;

  private record Rule(
      Target.Pattern target, Pattern compiled, String literalPrefix, PurgeTimes times) {
    boolean matches(PurgeSubject subject) {
      String path = subject.target();
      return (target.host().isEmpty() || target.host().equals(subject.host()))
          && path.startsWith(literalPrefix)
          && (path.length() > LONGEST_MATCHED || compiled.matcher(path).find());
    }
  }

  PurgeIndex() {
    this(BUDGET);
  }

  PurgeIndex(long budget) {
    this.budget = budget;
  }

  void add(Purge purge, long mark) {
    PurgeTimes times = PurgeTimes.of(purge, mark);
    for (Target target : purge.targets()) {
      if (target instanceof Target.Tag tag) {
        put(tags, tag.name(), times);
        lastTag = times.latest();
      } else if (target instanceof Target.ExactUrl url) {
        put(urls, key(url.host(), url.path()), times);
      } else if (target instanceof Target.Prefix prefix) {
        addPrefix(prefix.host(), prefix.path(), times);
      } else if (target instanceof Target.Host host) {
        addPrefix(host.name(), "", times);
      } else if (target instanceof Target.Pattern pattern) {
        addPattern(pattern, times);
      } else {
        everything = everything.and(times);
      }
    }
    while (bytes > budget) {
      forgetOldestQuarter();
    }
  }

  /** From now on, whatever is older than this mark is hard-purged. */
  void distrustBefore(long mark) {
    floor = Math.max(floor, mark);
  }

  Verdict since(long mark, PurgeSubject subject) {
    PurgeTimes found = everything.and(ofTags(subject.tags()));
    String path = subject.target();
    if (!path.isEmpty()) {
      for (Rule rule : patterns) {
        if (rule.times().latest() > mark && rule.matches(subject)) {
          found = found.and(rule.times());
        }
      }
      for (String url : List.of(key(subject.host(), path), key("", path))) {
        found = found.and(urls.get(url)).and(lastPrefix > mark ? ofPrefixes(url) : null);
        int query = url.indexOf('?');
        found = found.and(query < 0 ? null : urls.get(url.substring(0, query)));
      }
    }
    return mark < floor ? Verdict.HARD : found.since(mark);
  }

  boolean anyTagSince(long mark) {
    return lastTag > mark;
  }

  boolean tagsSince(long mark, List<String> names) {
    return anyTagSince(mark) && ofTags(names).latest() > mark;
  }

  long bytes() {
    return bytes;
  }

  private PurgeTimes ofTags(List<String> names) {
    PurgeTimes found = PurgeTimes.NEVER;
    for (String name : names) {
      found = found.and(tags.get(name));
    }
    return found;
  }

  /**
   * Walks down the sorted prefixes. The greatest one at or before the URL either starts it, or
   * parts from it somewhere, and then no prefix of the URL that is left is longer than what the two
   * share. So the steps are at most as many as the URL has characters.
   */
  private PurgeTimes ofPrefixes(String url) {
    PurgeTimes found = PurgeTimes.NEVER;
    Map.Entry<String, PurgeTimes> near = prefixes.floorEntry(url);
    while (near != null) {
      String prefix = near.getKey();
      if (url.startsWith(prefix)) {
        found = found.and(near.getValue());
        near = prefixes.lowerEntry(prefix);
      } else {
        int shared = 0;
        while (prefix.charAt(shared) == url.charAt(shared)) {
          shared++;
        }
        near = prefixes.floorEntry(url.substring(0, shared));
      }
    }
    return found;
  }

  private void addPrefix(String host, String path, PurgeTimes times) {
    put(prefixes, key(host, path), times);
    lastPrefix = Math.max(lastPrefix, times.latest());
  }

  private void addPattern(Target.Pattern target, PurgeTimes times) {
    List<Rule> rules = new ArrayList<>();
    PurgeTimes merged = times;
    for (Rule rule : patterns) {
      if (rule.target().equals(target)) {
        merged = merged.and(rule.times());
      } else {
        rules.add(rule);
      }
    }
    String regex = target.regex();
    rules.add(new Rule(target, Regexes.compile(regex), target.literalPrefix(), merged));
    while (rules.size() > MOST_PATTERNS
        || rules.stream().mapToInt(rule -> rule.compiled().programSize()).sum()
            > MOST_INSTRUCTIONS) {
      Rule oldest = rules.remove(0);
      addPrefix(oldest.target().host(), oldest.literalPrefix(), oldest.times());
    }
    patterns = List.copyOf(rules);
  }

  private void put(Map<String, PurgeTimes> map, String key, PurgeTimes times) {
    PurgeTimes before = map.get(key);
    map.put(key, times.and(before));
    if (before == null) {
      bytes += weight(key);
    }
  }

  private void forgetOldestQuarter() {
    long[] marks =
        maps.stream().flatMap(map -> map.values().stream()).mapToLong(PurgeTimes::latest).toArray();
    Arrays.sort(marks);
    long last = marks[marks.length / 4];
    distrustBefore(last);
    for (Map<String, PurgeTimes> map : maps) {
      map.forEach(
          (key, times) -> {
            if (times.latest() <= last) {
              map.remove(key);
              bytes -= weight(key);
            }
          });
    }
  }

  private static int weight(String key) {
    return ENTRY_OVERHEAD + Character.BYTES * key.length();
  }

  private static String key(String host, String path) {
    return host + ' ' + path;
  }
}
