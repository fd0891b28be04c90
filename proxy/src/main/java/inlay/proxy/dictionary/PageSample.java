package inlay.proxy.dictionary;

import inlay.blocks.dictionary.SharedText;
import inlay.blocks.page.Markup;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Template;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.Region;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.Freshness;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Distinct pages of one host that anyone may read now, from this node's memory.
 *
 * @param count how many there are, which is more than {@code pages} holds if they are large
 */
record PageSample(String host, List<Page> pages, int count) {
  /** Fewer cannot tell a theme from a story. */
  static final int ENOUGH = 100;

  private static final int MAX_ENTRIES_SCANNED = 20_000;
  private static final int MAX_CANDIDATES = 1_000;
  private static final int MAX_PAGES = 128;
  private static final int MAX_PAGE_BYTES = 2 << 20;
  private static final long MAX_BYTES = 32 << 20;

  /** A page with a lifetime of seconds still shows what is public for this long. */
  private static final long RECENT_MILLIS = Duration.ofMinutes(5).toMillis();

  /** Any other header in a key or variant may be what entitles its reader to the page. */
  private static final Set<String> OPEN_TO_ALL =
      Set.of("accept", "accept-language", "user-agent", "dnt", "save-data");

  private static final Pattern TITLE = Pattern.compile("(?i)<title[^<>]{0,200}>([^<]{0,500})");

  /** Marks the plugin's lists of stories and comments. A menu is a list of pages. */
  private static final Pattern LIST_TAG = Pattern.compile("list-(?!page).*|any-list.*|comments.*");

  /**
   * A page's text without its blocks, and with only the markup of lists that change by the hour.
   */
  record Page(CacheEntry entry) implements Supplier<byte[]> {
    @Override
    public byte[] get() {
      List<byte[]> parts =
          entry.response().template().split().stream()
              .map(Page::text)
              .collect(Collectors.toCollection(ArrayList::new));
      List<Region> regions = entry.response().regions().list();
      for (int i = 0; i < regions.size(); i++) {
        if (regions.get(i).tags().stream().anyMatch(LIST_TAG.asMatchPredicate())) {
          parts.set(2 * i + 1, SharedText.repeatedIn(parts.get(2 * i + 1)));
        }
      }
      return SharedText.join(parts.stream());
    }

    private static byte[] text(Template part) {
      return SharedText.join(part.literals().stream().map(Piece::plain));
    }

    private List<Piece> literals() {
      return entry.response().template().literals();
    }

    private long length() {
      return literals().stream().mapToLong(Piece::length).sum();
    }

    PurgeSubject subject() {
      return CacheEntry.subject(entry.key(), entry.response().tags());
    }

    private Url url() {
      return entry.key().url();
    }

    private boolean hasQuery() {
      return !url().target().equals(url().path());
    }

    /** One story under many queries is one page, or an unlisted one could pass for shared text. */
    private String identity() {
      if (!hasQuery()) {
        return url().path();
      }
      Matcher title = TITLE.matcher(Markup.ofBytes(literals().get(0).plain()));
      return url().path() + (title.find() ? " " + title.group(1) : "");
    }
  }

  /** Of the {@code preferred} host, unless it has too few and another has more. */
  static PageSample of(PageCache cache, String preferred, long now) {
    Map<String, List<Page>> byHost =
        cache
            .entries()
            .limit(MAX_ENTRIES_SCANNED)
            .filter(entry -> isPublic(entry) && isCurrent(entry, now) && !cache.isPurged(entry))
            .map(Page::new)
            .filter(page -> page.length() <= MAX_PAGE_BYTES)
            .limit(MAX_CANDIDATES)
            .collect(Collectors.groupingBy(page -> page.url().hostWithoutPort()));
    String host =
        byHost.keySet().stream()
            .filter(name -> byHost.getOrDefault(name, List.of()).size() >= ENOUGH)
            .max(
                Comparator.comparing((String name) -> name.equals(preferred))
                    .thenComparing(name -> byHost.getOrDefault(name, List.of()).size()))
            .orElse(preferred);
    Set<String> seen = new HashSet<>();
    List<Page> distinct =
        byHost.getOrDefault(host, List.of()).stream()
            .sorted(Comparator.comparing(Page::hasQuery))
            .filter(page -> seen.add(page.identity()))
            .limit(MAX_PAGES)
            .toList();
    var bytes = new AtomicLong();
    return new PageSample(
        host,
        distinct.stream().takeWhile(page -> bytes.addAndGet(page.length()) <= MAX_BYTES).toList(),
        distinct.size());
  }

  private static boolean isPublic(CacheEntry entry) {
    Headers ofReader = entry.key().headers().plus(entry.response().variant().values());
    return entry.isCompressedHtml()
        && entry.response().status() == 200
        && entry.key().device().takesCommonPage()
        && ofReader.keep(name -> !OPEN_TO_ALL.contains(name.toLowerCase(Locale.ROOT))).isEmpty();
  }

  private static boolean isCurrent(CacheEntry entry, long now) {
    Freshness freshness = entry.freshness();
    return now < Math.max(freshness.expiresAt(), freshness.fetchedAt() + RECENT_MILLIS);
  }
}
